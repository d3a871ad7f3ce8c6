package collect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// Checker tries the page's queries, for the check command. It is safe for concurrent use.
type Checker struct {
	Client    *promapi.Client
	Grid      snapshot.Grid                                // today is the day that follows it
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
	if group.isHistoryOnly() {
		return Checked{Summary: "history alone"}
	}
	var fault error // the latest that a query has gone on after
	q := querier{
		client:    c.Client,
		maxSeries: func() int { return c.MaxSeries },
		label:     &rowLabel{},
		onName:    func(name series.Label) { c.OnName(group.GroupID, group.Query, name) },
		warn:      func(err error) { fault = err },
	}
	warn := func(purpose string, err error) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the status page's query for %s fails: %v", purpose, err))
	}
	describe := func(purpose string, count int, err error) string {
		if err == nil && count == 0 {
			err = errors.Unwrap(fault)
			fault = nil // No series could be named.
		}
		if err != nil {
			warn(purpose, err)
			return purpose + " is unknown"
		}
		return format.PlainCount(count, "value") + " for " + purpose
	}

	result.Summary = "today is unknown"
	if group.IsShortenable {
		today, err := q.lastValues(ctx, query.Rows{}, group.todayQuery(clock.Now()), group.todayRange(c.Grid.End()))
		result.Summary = describe("today", len(today), err)
	}
	now := clock.Now()
	warningsBefore := len(result.Warnings)
	_, recent, err := group.readRecent(ctx, q, now)
	result.Names = slices.Sorted(maps.Keys(recent))
	var current []status.Reading
	for _, name := range result.Names {
		if value := recent[name].Now; !math.IsNaN(value) {
			current = append(current, status.Reading{Name: name, Value: value})
		}
	}
	result.Summary += ", " + describe("now", len(current), err)
	if len(result.Warnings) > warningsBefore || len(current)+len(daily.Rows) == 0 {
		return result
	}
	if fault != nil {
		result.Warnings = append(result.Warnings, fault.Error())
	}
	result.Warnings = append(result.Warnings, status.CurrentWarnings(daily, current)...)

	gaps, err := status.GapWarning(daily, c.Grid, now, group.rules(), func(r series.Range, visit visitor) error {
		return q.run(ctx, group.source().Readings(group.Window, query.Rows{}), r, visit)
	})
	if err != nil {
		warn("outages", err)
	} else if gaps != "" {
		result.Warnings = append(result.Warnings, gaps)
	}
	return result
}
