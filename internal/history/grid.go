// Package history validates daily query results, places them on a grid of UTC days, and defines
// the snapshot and its wire format. It does no I/O and reads no clock.
package history

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/series"
)

// Day is the length of a UTC day in Unix time, which has no leap seconds.
const Day = 24 * time.Hour

const daySecs = int64(Day / time.Second)

// Midnight returns the start of the UTC day of t.
func Midnight(t time.Time) time.Time {
	return t.UTC().Truncate(Day)
}

// Grid is the consecutive, completed UTC days that a snapshot covers.
type Grid struct {
	Start int64 // when the oldest day begins, in Unix seconds
	Days  int
}

// GridAt returns the given number of days, up to the last one that is complete at now.
func GridAt(now time.Time, days int) Grid {
	return Grid{Start: Midnight(now).Unix() - int64(days)*daySecs, Days: days}
}

// Range returns the times at which the store must evaluate a daily query.
func (g Grid) Range() series.Range {
	// A daily result describes the day before its timestamp, so the first one is due a day after Start.
	return series.Range{Start: g.Start + daySecs, End: g.Start + int64(g.Days)*daySecs, Step: daySecs}
}

// AppendRow validates a series and appends its row, unless it has no data on any day.
func (g Grid) AppendRow(rows []Row, s series.Series) ([]Row, error) {
	name, err := RowName(s)
	if err != nil {
		return nil, err
	}
	row := Row{Name: name, Values: slices.Repeat([]float64{math.NaN()}, g.Days)}
	seen := make([]bool, g.Days) // Values cannot tell, because a point may itself be NaN.
	hasData := false
	for _, point := range s.Points {
		day, err := g.dayEndingAt(point.Time)
		if err == nil && seen[day] {
			err = errors.New("comes twice")
		}
		if err != nil {
			return nil, fmt.Errorf("series %s: timestamp %s %w; "+
				"check that no proxy or cache in front of the store changes a query's start, end or step",
				safetext.Quote(row.Name), strconv.FormatFloat(point.Time, 'f', -1, 64), err)
		}
		seen[day] = true
		row.Values[day] = point.Value
		hasData = hasData || !math.IsNaN(point.Value)
	}
	if !hasData {
		return rows, nil
	}
	return append(rows, row), nil
}

// dayEndingAt returns the index of the day that a point describes.
func (g Grid) dayEndingAt(timestamp float64) (int, error) {
	r := g.Range()
	if timestamp < float64(r.Start) || timestamp > float64(r.End) {
		return 0, fmt.Errorf("is outside the window %d to %d", r.Start, r.End)
	}
	day := (int64(timestamp) - r.Start) / r.Step
	if float64(r.Start+day*r.Step) != timestamp {
		return 0, errors.New("is off the grid of UTC midnights")
	}
	return int(day), nil
}

// RowName returns the value of the one label that a series must have.
func RowName(s series.Series) (string, error) {
	if len(s.Labels) != 1 {
		return "", labelCountError(s.Labels)
	}
	return s.Labels[0].Value, nil
}

func labelCountError(labels []series.Label) error {
	if len(labels) == 0 {
		return errors.New("a series has no label and needs exactly one; the label in by (...) is probably " +
			"absent from the data, so name one that the data has, as in: avg by (instance) (...); " +
			"a query with no by (...), or with \"or vector(0)\", gives such a series too")
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	return fmt.Errorf("a series has %d labels (%s) and needs exactly one; wrap the query, as in: avg by (%s) (...)",
		len(names), safetext.Excerpt(strings.Join(names, ", ")), safetext.Excerpt(rowLabel(names)))
}

// rowLabel guesses which label should name the rows, for the advice in an error.
// It prefers labels that tell series apart, since a shared one such as zone would merge their rows.
func rowLabel(names []string) string {
	for _, name := range slices.Concat([]string{"node", "instance", "service"}, names) {
		if slices.Contains(names, name) && name != "__name__" && name != "job" {
			return name
		}
	}
	return "job"
}
