package recipes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Finder looks for the recipes' metrics in a store. It asks for each by name and for one moment, so the store's size does not matter.
type Finder struct {
	Client    *promapi.Client
	Now       time.Time
	Days      int // that the queries will be run for
	MaxSeries int
}

// Group is a recipe that has been fitted to a store's data.
type Group struct {
	Header, About, Query string
	Names                []string // of the rows that it has now, in order
}

// Find returns the group for a recipe, or nil if the store has no data for it.
func (f Finder) Find(ctx context.Context, r Recipe) (*Group, error) {
	// The longer window costs nothing where there are no such series, and finds those that are scraped rarely, or have just stopped.
	for _, window := range []string{"15m", "2d"} {
		rows, count, err := f.labelsOf(ctx, r, window)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			return fit(r.within(f.Days, count), rows), nil
		}
	}
	return nil, nil
}

// exported is what a scraper puts before a metric's own label if the target has one of that name, as a ServiceMonitor's targets do.
const exported = "exported_"

// labelsOf returns each set of the labels that could name a recipe's rows, and how many series they have together.
func (f Finder) labelsOf(ctx context.Context, r Recipe, window string) (rows []map[string]string, count int, err error) {
	labels := []string{r.Apart}
	for _, label := range r.Labels {
		labels = append(labels, label, exported+label)
	}
	text := fmt.Sprintf("count by (%s) (last_over_time(%s[%s]))", strings.Join(labels, ", "), r.Selector, window)
	// With a step of under a minute, VictoriaMetrics would hide the last 30 s.
	at := f.Now.Truncate(time.Minute).Add(time.Minute).Unix()
	_, err = f.Client.QueryRange(ctx, promapi.Request{
		Query: text,
		Range: series.Range{Start: at, End: at, Step: 60},
		Visit: func(s series.Series) error {
			if len(rows) == f.MaxSeries {
				return errors.New("it would have more rows than MAX_SERIES allows; narrow its recipe by hand, or raise MAX_SERIES")
			}
			row := map[string]string{}
			for _, label := range s.Labels {
				row[label.Name] = label.Value
			}
			for _, point := range s.Points {
				rows = append(rows, row)
				count += int(point.Value)
			}
			return nil
		},
	})
	return rows, count, err
}

// fit names a recipe's rows by the labels that the data has.
func fit(r Recipe, rows []map[string]string) *Group {
	for _, label := range r.Labels {
		isExported := func(row map[string]string) bool { return row[exported+label] != "" }
		switch {
		case !slices.ContainsFunc(rows, isExported):
		case slices.ContainsFunc(rows, func(row map[string]string) bool { return !isExported(row) }):
			r = r.preferring(exported+label, label)
		default:
			r = r.renamed(label, exported+label)
		}
	}
	if slices.ContainsFunc(rows, func(row map[string]string) bool { return row[r.Apart] != rows[0][r.Apart] }) {
		r = r.withLabel(r.Apart)
	}
	group := &Group{Header: r.Header, About: r.About, Query: r.Query()}
	hasSecret := false
	for _, row := range rows {
		parts := make([]string, len(r.Labels))
		for i, label := range r.Labels {
			parts[i] = cmp.Or(row[exported+label], row[label])
		}
		name := strings.Join(parts, "/")
		if safetext.MaskSecrets(name) != name {
			hasSecret = true
			name = safetext.MaskSecrets(safetext.StripSecrets(name))
		}
		group.Names = append(group.Names, name)
	}
	if hasSecret {
		group.About += " The label_replace removes logins and tokens from the names."
		group.Query = advice.WithoutSecrets(group.Query, r.nameLabel())
	}
	slices.Sort(group.Names)
	group.Names = slices.Compact(group.Names)
	return group
}
