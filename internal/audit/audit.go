// Package audit tries a group's query on the store, for the check command. It finds the mistakes that only data can show,
// and looks for a query that the same data finds nothing against.
package audit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/series"
)

// Auditor is safe for concurrent use.
type Auditor struct {
	Client    *promapi.Client
	Grid      history.Grid
	MaxSeries int // applies to each query by itself
}

// finding is what the data says against a query. Its zero value means that it says nothing.
type finding struct {
	problem  string
	remedies []remedy // in the order in which to try them
}

// remedy is a query that has no such problem if the cause is the one named.
type remedy struct {
	cause string // a sentence for the warning, or ""
	draft advice.Draft
}

// Audit holds the days that a query has given against its own shorter windows, which are what outages are made of, and against its variants.
// If they disagree it returns a warning, and a query to paste if it has found one.
func (a Auditor) Audit(ctx context.Context, q advice.Query, rows []history.Row) (warning, try string) {
	draft := advice.NewDraft(q)
	found, err := a.compare(ctx, draft, rows)
	if err != nil {
		return "the days could not be compared with their outages: " + err.Error(), ""
	}
	try, cause := a.firstThatHolds(ctx, found.remedies, len(rows), mostChanges)
	if cause != "" {
		return found.problem + "; " + cause, try
	}
	return found.problem, try
}

// Try returns a query to paste in place of one that has drawn a warning or a fault, or "" if the store bears none out.
// It has at least the given number of rows.
func (a Auditor) Try(ctx context.Context, q advice.Query, rows int) string {
	draft := advice.NewDraft(q)
	remedies := []remedy{{draft: draft}}
	if found, _ := a.checkInfo(ctx, draft, nil); found.problem != "" { // This comes before the rules, which would drop the metric's value.
		remedies = found.remedies
	}
	try, _ := a.firstThatHolds(ctx, remedies, rows, mostChanges)
	return try
}

// compare returns the first finding against the days that a query has given.
func (a Auditor) compare(ctx context.Context, draft advice.Draft, rows []history.Row) (found finding, err error) {
	if !draft.IsShortenable() || twinWarning(rows) != nil {
		return finding{}, nil
	}
	for _, check := range []func(context.Context, advice.Draft, []history.Row) (finding, error){
		a.checkInfo, a.compareWithWindows, a.compareWithVariants, checkDirection,
	} {
		if found, err = check(ctx, draft, rows); found.problem != "" || err != nil {
			break
		}
	}
	return found, err
}

// mostChanges is how many remedies may be applied one after another, as for names, then a range, then weights.
const mostChanges = 3

// firstThatHolds returns the first remedy against which neither the rules nor the data say anything, after any further changes.
func (a Auditor) firstThatHolds(ctx context.Context, remedies []remedy, leastRows, changes int) (try, cause string) {
	for _, r := range remedies {
		draft, try := r.draft.Mended()
		rows, found, err := a.examine(ctx, draft)
		switch {
		case err != nil:
		case found.problem == "" && try != "" && rows >= max(leastRows, 1):
			return try, r.cause
		case changes > 0 && found.problem != "" && (r.cause == "" || len(remedies) == 1):
			// With a choice of causes, one that leaves a problem was the wrong one.
			if try, cause := a.firstThatHolds(ctx, found.remedies, leastRows, changes-1); try != "" {
				return try, cause
			}
		}
	}
	return "", ""
}

// examine runs a query for the days, and returns how many rows it has, and what is wrong with them.
func (a Auditor) examine(ctx context.Context, draft advice.Draft) (count int, _ finding, err error) {
	var (
		rows   []history.Row
		labels [][]series.Label
	)
	err = a.run(ctx, draft.Text(), a.Grid.Range(), func(s series.Series) (err error) {
		if labels = append(labels, slices.Clone(s.Labels)); len(s.Labels) == 1 {
			rows, err = a.Grid.AppendRow(rows, s)
		}
		return err
	})
	if err != nil {
		return 0, finding{}, err
	}
	if found := unnamed(draft, labels); found.problem != "" {
		return 0, found, nil
	}
	found, err := a.compare(ctx, draft, rows)
	if warnings := slices.Concat(rangeWarning(rows), twinWarning(rows)); found.problem == "" && warnings != nil {
		found.problem = warnings[0]
	}
	return len(rows), found, err
}

// run sends a query past the store's cache.
func (a Auditor) run(ctx context.Context, text string, r series.Range, visit func(series.Series) error) error {
	count := 0
	_, err := a.Client.QueryRange(ctx, promapi.Request{Query: text, Range: r, NoCache: true, Visit: func(s series.Series) error {
		if count++; count > a.MaxSeries {
			return errors.New("there are more series than MAX_SERIES allows; narrow the query, or raise MAX_SERIES")
		}
		if !slices.ContainsFunc(s.Points, func(p series.Point) bool { return !math.IsNaN(p.Value) }) {
			return nil
		}
		return visit(s)
	}})
	return err
}

// changes returns the remedies that change a draft.
func changes(draft advice.Draft, remedies ...remedy) []remedy {
	return slices.DeleteFunc(remedies, func(r remedy) bool { return r.draft.Text() == draft.Text() })
}
