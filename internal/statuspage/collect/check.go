package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Checker tries the page's queries, for the check command. It is safe for concurrent use.
type Checker struct {
	Client    *promapi.Client
	Grid      snapshot.Grid // today is the day that follows it
	Now       time.Time
	MaxSeries int                                          // applies to each query by itself
	OnName    func(snapshot.GroupID, string, series.Label) // as in Options
}

// Checked is what trying the page's queries has shown.
type Checked struct {
	Summary  string   // a phrase that says what the page would show
	Names    []string // of the rows that have recent readings
	Warnings []string
}

// Check tries the page's queries for a group whose daily results are given.
// A failed query is only a warning, since /health does not depend on it.
func (c *Checker) Check(ctx context.Context, group Group, daily snapshot.Group) (result Checked) {
	if group.IsHistoryOnly() {
		return Checked{Summary: "history alone"}
	}
	var fault error // the latest that a query has gone on after
	q := querier{
		client:    c.Client,
		maxSeries: func() int { return c.MaxSeries },
		onName:    func(name series.Label) { c.OnName(group.GroupID, group.Query, name) },
		warn:      func(err error) { fault = err },
	}
	rules := group.rules()
	recent := rules.Recent(c.Now.Unix())
	reader := newMinuteReader(group, q)
	answer, err := reader.read(ctx, recent, len(daily.Rows), recent.To)
	if err == nil && answer.IsBlank {
		err = errors.Unwrap(fault) // if no series could be named
	}
	if err != nil {
		result.Summary = "now is unknown"
		result.Warnings = []string{fmt.Sprintf("the status page's query for now fails: %v", err)}
		return result
	}
	result.Names = slices.Sorted(maps.Keys(answer.Rows))
	var current []status.Reading
	for _, name := range result.Names {
		value := cmp.Or(answer.Odd[name], rules.ShareNow(answer.Rows[name], recent.To))
		if !math.IsNaN(value) {
			current = append(current, status.Reading{Name: name, Value: value})
		}
	}
	result.Summary = format.PlainCount(len(current), "value") + " for now"
	if len(current)+len(daily.Rows) == 0 {
		return result
	}
	if fault != nil {
		result.Warnings = append(result.Warnings, fault.Error())
	}
	result.Warnings = append(result.Warnings, status.CurrentWarnings(daily, current)...)
	return result
}

// Minutes is what the page would know of a group's rows for a period.
type Minutes struct {
	timeline.Rules
	timeline.Period
	Rows map[string]timeline.Timeline // nil if they were not read
}

// Minutes reads the minutes of some rows from a time until now, as the page does. observe is shown the readings that they are made of.
func (c *Checker) Minutes(ctx context.Context, group Group, from int64, rows int, observe func(string, []series.Point)) (Minutes, error) {
	hasUnnamed := false // Check tells of that
	q := querier{
		client:    c.Client,
		maxSeries: func() int { return c.MaxSeries },
		onName:    func(series.Label) {},
		warn:      func(error) { hasUnnamed = true },
	}
	rules := group.rules()
	period := timeline.Period{From: from, To: rules.Recent(c.Now.Unix()).To}
	reader := newMinuteReader(group, q)
	reader.observe = observe
	answer, err := reader.read(ctx, period, rows, period.To)
	if err != nil || hasUnnamed && len(answer.Rows) == 0 {
		return Minutes{}, err
	}
	return Minutes{Rules: rules, Period: period, Rows: answer.Rows}, nil
}
