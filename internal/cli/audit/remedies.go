package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
)

// remedy is a query that has no such problem if the cause is the one named.
type remedy struct {
	cause string // a sentence for the warning, or ""
	draft advice.Draft
}

// changes returns the remedies that change a draft.
func changes(draft advice.Draft, remedies ...remedy) []remedy {
	return slices.DeleteFunc(remedies, func(r remedy) bool { return r.draft.Text() == draft.Text() })
}

// mostChanges is how many remedies may be applied one after another, as for names, then a range, then weights.
const mostChanges = 3

// firstThatHolds returns the first remedy against which neither the rules nor the data say anything, after any further changes.
func (a Auditor) firstThatHolds(ctx context.Context, remedies []remedy, leastRows, changes int) (try, cause string) {
	for _, r := range remedies {
		draft, try := r.draft.Mended()
		rows, found, err := a.examine(ctx, draft)
		keepsRows := rows >= leastRows || r.cause == idleTimeFails // A row that never had a request has no data.
		switch {
		case err != nil:
		case found.problem == "" && try != "" && rows > 0 && keepsRows:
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
		rows   []snapshot.Row
		labels [][]series.Label
	)
	err = a.run(ctx, draft.Text(), a.Grid.Range(), func(s series.Series) (err error) {
		labels = append(labels, slices.Clone(s.Labels))
		if len(s.Labels) == 1 {
			rows, err = a.Grid.AppendRow(rows, s)
		}
		return err
	})
	switch {
	case IsOverLimit(err):
		return 0, finding{err.Error(), longerSteps(draft)}, nil
	case err != nil:
		return 0, finding{}, err
	}
	if found := a.unnamed(ctx, draft, labels); found.problem != "" {
		return 0, found, nil
	}
	found, err := a.compare(ctx, draft, rows)
	warnings := slices.Concat(rangeWarning(rows), twinWarning(rows))
	if found.problem == "" && warnings != nil {
		found.problem = warnings[0]
	}
	return len(rows), found, err
}

// IsOverLimit reports whether a store has refused a query for its number of points. Both kinds of store say "too many".
func IsOverLimit(err error) bool {
	return err != nil && !promapi.IsUnavailable(err) && strings.Contains(err.Error(), "too many")
}

func longerSteps(draft advice.Draft) (remedies []remedy) {
	for _, minutes := range []time.Duration{2, 5, 10, 15, 30, 60} {
		remedies = append(remedies, remedy{"its subquery has too many points", draft.WithStepOfAtLeast(minutes * time.Minute)})
	}
	return changes(draft, remedies...)
}
