package audit

import (
	"context"
	"fmt"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/series"
)

// The rules know what a metric means only by its name. These checks hold that against its values.

// checkInfo finds a metric that is joined as if only for its labels, but is 0 at times.
func (a Auditor) checkInfo(ctx context.Context, draft advice.Draft, _ []history.Row) (found finding, _ error) {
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
func checkDirection(_ context.Context, draft advice.Draft, rows []history.Row) (finding, error) {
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
