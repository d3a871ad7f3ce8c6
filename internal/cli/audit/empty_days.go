package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// emptyDays finds days at either end of the history on which no row has a value.
func emptyDays(ctx context.Context, t *trial) *lint.Finding {
	if len(t.rows) == 0 {
		return &lint.Finding{Message: "no series has data on a completed day; " + t.whyNoRows(ctx)}
	}
	var messages []string
	counts := snapshot.Group{Rows: t.rows}.RowsByDay()
	hasData := func(rows int) bool { return rows > 0 }
	first := slices.IndexFunc(counts, hasData)
	if first > 0 {
		messages = append(messages, fmt.Sprintf("every row is empty on the first %d of %d days; %s", first, len(counts), t.whyEmptyAtFirst(ctx, t.Grid.Day(first))))
	}
	slices.Reverse(counts)
	last := slices.IndexFunc(counts, hasData)
	if last > 0 {
		cause := cmp.Or(t.blameQuery(ctx, t.Grid.End()), "check that the metric is still collected, under the same name and labels")
		messages = append(messages, fmt.Sprintf("every row is empty on the last %d of %d days; %s", last, len(counts), cause))
	}
	if messages == nil {
		return nil
	}
	return &lint.Finding{Message: strings.Join(messages, "; and ")}
}

func (t *trial) whyNoRows(ctx context.Context) string {
	cause := t.blameQuery(ctx, t.Grid.End())
	if cause == "" && t.hasSamples(ctx, t.selectors(), "1d", t.tonight()) {
		return "its metric began today, so the first day comes at midnight UTC"
	}
	return cmp.Or(cause, "check the metric's name and label filters, or wait until after midnight UTC if the metric is new")
}

// whyEmptyAtFirst tells a query that drops the days before a time from a young metric, and both from a store that keeps too little.
func (t *trial) whyEmptyAtFirst(ctx context.Context, end int64) string {
	cause := t.blameQuery(ctx, end)
	if cause != "" {
		return cause
	}
	// A store that will not list its names still answers for up, which nearly every store has.
	const mostNames = 10
	names, _ := t.Client.MetricNames(ctx, end-3600, end-1, mostNames)
	selectors := []syntax.Expr{parse("up")}
	for _, name := range names {
		selectors = append(selectors, parse("{__name__=%q}", name))
	}
	if t.hasSamples(ctx, selectors, "1h", end) {
		return "the store has older data, so the metric is that new, or had other labels before"
	}
	return "the store has no older data at all, so unless it is that new, its retention is shorter than HISTORY_DAYS: raise the one or lower the other"
}

// blameQuery returns why the query itself has no value on the day that ends at a time, or "" if its metrics have no samples then.
func (t *trial) blameQuery(ctx context.Context, end int64) string {
	switch {
	case syntax.ValueHas(t.Expr, meaning.IsAlerts):
		return "ALERTS has no series on a day with no alert"
	case t.hasSamples(ctx, t.selectors(), "1d", end):
		return "the store has samples of that time, but the query makes no value of them, as with no requests, or with a part that has no series"
	}
	return ""
}
