package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// checkMeaning holds a query's metrics against their values, since the rules know them only by their names.
func (a Auditor) checkMeaning(ctx context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	return inTurn(a.checkInfo, a.checkStates, checkFixedDivisor)(ctx, draft, rows)
}

// checkStates finds a selector that takes in a series for each state of a thing, of which one is 1 whatever the state is.
func (a Auditor) checkStates(ctx context.Context, draft advice.Draft, _ []snapshot.Row) (found finding, _ error) {
	goodStates := []string{"true", "Ready", "Available", "Running", "active", "running", "ready", "healthy", "up", "UP", "ok"}
	midnight := series.Range{Start: a.Grid.End(), End: a.Grid.End(), Step: snapshot.DaySecs}
	for _, label := range []string{"status", "condition", "state", "phase"} {
		for selector, labelled := range draft.Ignoring(label) {
			states := "last_over_time(" + labelled + "[1h])"
			text := fmt.Sprintf("count by (%s) (%s and ignoring (%[1]s) (count without (%[1]s) (%[2]s) > 1 and sum without (%[1]s) (%[2]s) == 1))", label, states)
			err := a.run(ctx, text, midnight, func(s series.Series) error {
				if len(s.Labels) == 1 && slices.Contains(goodStates, s.Labels[0].Value) {
					found = finding{
						fmt.Sprintf("%s has a series for each %s, and the query reads them all alike", safetext.Excerpt(selector), label),
						[]remedy{{draft: draft.Where(selector, label, s.Labels[0].Value)}},
					}
				}
				return nil
			})
			if found.problem != "" || promapi.IsUnavailable(err) {
				return found, err
			}
		}
	}
	return finding{}, nil
}

// checkFixedDivisor finds a query that expects more or fewer samples a day than a row has. Its good days then agree on a value other than 1.
func checkFixedDivisor(_ context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	if !draft.HasFixedDivisor() {
		return finding{}, nil
	}
	for _, row := range rows {
		days := slices.Sorted(maps.Values(maps.Collect(row.Values.WithData())))
		if len(days) < 2 {
			continue
		}
		second := days[len(days)-2]
		best := days[len(days)-1]
		if second > 0.9*best && (best < 0.8 || best > 1.1) {
			return finding{
				fmt.Sprintf("the best days of row %s read %.2f%%, so the number that the query divides by is likely not what a whole day has", safetext.Quote(row.Name), 100*best),
				changes(draft, remedy{draft: draft.OfItsSamples()}),
			}, nil
		}
	}
	return finding{}, nil
}

// checkInfo finds a metric that is joined as if only for its labels, but is 0 at times.
func (a Auditor) checkInfo(ctx context.Context, draft advice.Draft, _ []snapshot.Row) (found finding, _ error) {
	for _, selector := range draft.PresumedInfo() {
		err := a.run(ctx, fmt.Sprintf("min(min_over_time(%s[1d])) == 0", selector), a.Grid.Range(), func(series.Series) error {
			found = finding{
				safetext.Excerpt(selector) + " is joined like an info metric, which is always 1, but it is 0 at times, and the query misses those",
				[]remedy{{draft: draft.WithInfoAsGauge()}},
			}
			return nil
		})
		if found.problem != "" || promapi.IsUnavailable(err) {
			return found, err
		}
	}
	return finding{}, nil
}

// checkDirection finds a query whose days are nearly all low. With a metric such as up, that only means that the rows were down.
func checkDirection(_ context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	var all, low, nearZero, zero int
	for _, row := range rows {
		for _, value := range row.Values.WithData() {
			all++
			switch {
			case value == 0:
				zero++
			case value < 0.01:
				nearZero++
			case value < 0.5:
				low++
			}
		}
	}
	if all < 2 || 10*(low+nearZero+zero) < 9*all || draft.ReadsSuccesses() {
		return finding{}, nil
	}
	found := finding{problem: "nearly every day of every row reads below 50%; unless they really were down, the query does not give the share that was good: " +
		"it may count failures, average a gauge such as a latency, or lack a filter"}
	// Failures are rare, but they occur. A row that is always 0 may just as well be dead.
	if 2*(nearZero+zero) >= all && zero < all {
		found.remedies = []remedy{{draft: draft.Reversed()}}
	}
	return found, nil
}
