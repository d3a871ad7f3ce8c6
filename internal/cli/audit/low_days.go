package audit

import (
	"context"
	"slices"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// lowDays finds a query whose days are nearly all low. With a metric such as up, that only means that the rows were down.
func lowDays(_ context.Context, t *trial) *lint.Finding {
	var values []float64
	for _, row := range t.rows {
		for _, value := range row.Values.WithData() {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	isMoreBetter := slices.ContainsFunc(t.selectors(), meaning.IsHealth) || slices.ContainsFunc(t.selectors(), meaning.CountsSuccesses)
	if len(values) < 2 || values[0] < 0 || values[len(values)*9/10] >= 0.5 || isMoreBetter {
		return nil
	}
	found := &lint.Finding{Message: "nearly every day of every row reads below 50%; unless they really were down, the query does not give the share that was good: " +
		"it may count failures, average a gauge such as a latency, or lack a filter"}
	// Failures are rare, but they occur. A row that is always 0 may just as well be dead.
	if values[(len(values)-1)/2] < 0.01 && values[len(values)-1] > 0 {
		found.Fix = syntax.Build("1 - A", t.Expr)
	}
	return found
}
