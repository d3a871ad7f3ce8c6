package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Warnings describes days that are valid, but are unlikely to be what the query's author meant. q is nil if the query may not be parsed.
func (a Auditor) Warnings(ctx context.Context, q *advice.Query, rows []snapshot.Row) []string {
	var draft *advice.Draft
	if q != nil {
		draft = new(advice.NewDraft(*q))
	}
	if len(rows) == 0 {
		return []string{"no series has data on a completed day; " + a.whyNoRows(ctx, draft)}
	}
	warnings := slices.Concat(rangeWarning(rows), twinWarning(rows))
	counts := snapshot.Group{Rows: rows}.RowsByDay()
	hasData := func(rows int) bool { return rows > 0 }
	if empty := slices.IndexFunc(counts, hasData); empty > 0 {
		warnings = append(warnings, fmt.Sprintf("every row is empty on the first %d of %d days; %s", empty, len(counts), a.whyEmptyAtFirst(ctx, draft, empty)))
	}
	slices.Reverse(counts)
	if empty := slices.IndexFunc(counts, hasData); empty > 0 {
		warnings = append(warnings, fmt.Sprintf("every row is empty on the last %d of %d days; %s", empty, len(counts),
			cmp.Or(a.blameQuery(ctx, draft, a.Grid.End()), "check that the metric is still collected, under the same name and labels")))
	}
	return warnings
}

func rangeWarning(rows []snapshot.Row) []string {
	for _, row := range rows {
		if value, found := row.Values.Find(series.OutOfRange); found {
			return []string{fmt.Sprintf("values are outside 0 to 1, such as %.12g in row %s; the query must give the share of a day that was good",
				value, safetext.Quote(row.Name))}
		}
	}
	return nil
}

func (a Auditor) whyNoRows(ctx context.Context, draft *advice.Draft) string {
	if cause := a.blameQuery(ctx, draft, a.Grid.End()); cause != "" {
		return cause
	}
	if draft != nil && a.hasSamples(ctx, draft.Selectors(), "1d", a.Grid.End()+snapshot.DaySecs) {
		return "its metric began today, so the first day comes at midnight UTC"
	}
	return "check the metric's name and label filters, or wait until after midnight UTC if the metric is new"
}

// whyEmptyAtFirst tells a query that drops days from a young metric, and both from a store that keeps too little.
func (a Auditor) whyEmptyAtFirst(ctx context.Context, draft *advice.Draft, days int) string {
	end := a.Grid.Start + int64(days)*snapshot.DaySecs
	if cause := a.blameQuery(ctx, draft, end); cause != "" {
		return cause
	}
	// A store that will not list its names still answers for up, which nearly every store has.
	const mostNames = 10
	names, _ := a.Client.MetricNames(ctx, end-3600, end-1, mostNames)
	selectors := []string{"up"}
	for _, name := range names {
		selectors = append(selectors, "{__name__="+strconv.Quote(name)+"}")
	}
	if a.hasSamples(ctx, selectors, "1h", end) {
		return "the store has older data, so the metric is that new, or had other labels before"
	}
	return "the store has no older data at all, so unless it is that new, its retention is shorter than HISTORY_DAYS: raise the one or lower the other"
}

// blameQuery returns why the query itself has no value on the day that ends at a time, or "" if its metrics have no samples then.
func (a Auditor) blameQuery(ctx context.Context, draft *advice.Draft, end int64) string {
	switch {
	case draft == nil:
	case draft.ReadsAlerts():
		return "ALERTS has no series on a day with no alert"
	case a.hasSamples(ctx, draft.Selectors(), "1d", end):
		return "the store has samples of that time, but the query makes no value of them, as with no requests, or with a part that has no series"
	}
	return ""
}

// hasSamples reports whether any of some selectors has a sample in the window that ends at a time. A query that fails counts as none.
func (a Auditor) hasSamples(ctx context.Context, selectors []string, window string, end int64) (found bool) {
	return slices.ContainsFunc(selectors, func(selector string) bool {
		_ = a.run(ctx, fmt.Sprintf("count(last_over_time(%s[%s]))", selector, window), series.Range{Start: end, End: end, Step: snapshot.DaySecs}, func(series.Series) error {
			found = true
			return nil
		})
		return found
	})
}
