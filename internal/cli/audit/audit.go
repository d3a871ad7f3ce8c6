// Package audit tries a group's query on the store, for the check command. It finds the mistakes that only data can show,
// and looks for a query that the same data finds nothing against.
package audit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
)

// Auditor is safe for concurrent use.
type Auditor struct {
	Client    *promapi.Client
	Grid      snapshot.Grid
	MaxSeries int // applies to each query by itself
}

// finding is what the data says against a query. Its zero value means that it says nothing.
type finding struct {
	problem  string
	remedies []remedy // in the order in which to try them
}

// Audit holds the days that a query has given against its own shorter windows, which are what outages are made of, and against its variants.
// If they disagree it returns a warning, and a query to paste if it has found one.
func (a Auditor) Audit(ctx context.Context, q advice.Query, rows []snapshot.Row) (warning, try string) {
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
// It has at least as many rows as the query has given. The warning is for a metric that does not mean what the rules took it for.
func (a Auditor) Try(ctx context.Context, q advice.Query, rows []snapshot.Row) (warning, try string) {
	draft := advice.NewDraft(q)
	found, _ := a.checkMeaning(ctx, draft, rows)
	if found.problem == "" {
		found.remedies = []remedy{{draft: draft}}
	}
	try, _ = a.firstThatHolds(ctx, found.remedies, len(rows), mostChanges)
	return found.problem, try
}

// HasData reports whether the store has any sample of a query's metrics on the last completed day.
func (a Auditor) HasData(ctx context.Context, q advice.Query) bool {
	return a.hasSamples(ctx, advice.NewDraft(q).Selectors(), "1d", a.Grid.End())
}

// check looks for one kind of mistake in a query that has given some rows.
type check func(context.Context, advice.Draft, []snapshot.Row) (finding, error)

// inTurn returns a check that runs some until one has a finding.
func inTurn(checks ...check) check {
	return func(ctx context.Context, draft advice.Draft, rows []snapshot.Row) (found finding, err error) {
		for _, c := range checks {
			found, err = c(ctx, draft, rows)
			if found.problem != "" || err != nil {
				break
			}
		}
		return found, err
	}
}

// compare returns the first finding against the days that a query has given.
func (a Auditor) compare(ctx context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	if !draft.IsShortenable() || twinWarning(rows) != nil {
		return inTurn(a.checkMeaning, checkDirection)(ctx, draft, rows)
	}
	return inTurn(a.checkMeaning, a.compareWithWindows, a.compareWithVariants, checkDirection)(ctx, draft, rows)
}

// run sends a query past the store's cache.
func (a Auditor) run(ctx context.Context, text string, r series.Range, visit func(series.Series) error) error {
	count := 0
	_, err := a.Client.QueryRange(ctx, promapi.Request{
		Query: text,
		Range: r,
		Visit: func(s series.Series) error {
			count++
			if count > a.MaxSeries {
				return errors.New("there are more series than MAX_SERIES allows; narrow the query, or raise MAX_SERIES")
			}
			if !slices.ContainsFunc(s.Points, func(p series.Point) bool { return !math.IsNaN(p.Value) }) {
				return nil
			}
			return visit(s)
		},
	})
	return err
}
