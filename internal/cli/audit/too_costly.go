package audit

import (
	"context"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// tooCostly finds a subquery that the store refuses, and takes with fewer points. Stores word their limits in many ways, so it tries.
// Beside its limit on points, VictoriaMetrics refuses a query that reads over 1e9 samples, or that needs too much memory,
// as pods that come and go make it. The fix has the shortest step that runs.
func tooCostly(ctx context.Context, t *trial) *lint.Finding {
	runs := func(expr syntax.Expr) bool {
		_, err := t.Client.Latest(ctx, syntax.Print(expr), t.Grid.Range(), t.MaxSeries)
		return err == nil
	}
	if t.err == nil || t.longestStep() == 0 || runs(t.Expr) { // Then it was its result that was at fault.
		return nil
	}
	var cheaper []syntax.Expr
	for _, step := range recipes.Steps() {
		cheaper = append(cheaper, withStep(t.Expr, step))
	}
	for _, fix := range append(cheaper, bySamples(query.Flattened(t.Expr))) {
		if fix != nil && runs(fix) {
			return &lint.Finding{Message: "its subquery has too many points for this store and HISTORY_DAYS", Fix: fix}
		}
	}
	return nil
}

// withStep lengthens the step of each subquery, and the windows in it that would then skip samples. It returns nil if none is shorter.
func withStep(expr syntax.Expr, step time.Duration) syntax.Expr {
	return syntax.Replace(expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !r.IsSubquery() || syntax.Length(r.Step) >= step {
			return nil
		}
		r.Step = syntax.Duration(step)
		r.Expr = syntax.MapRollups(r.Expr, func(inner syntax.Rollup) syntax.Expr { return inner.Over(max(syntax.Length(inner.Window), step)) })
		return r.Call()
	})
}

// bySamples replaces an average of averages by the average of all their samples. It returns nil if there is none.
func bySamples(expr syntax.Expr) syntax.Expr {
	return syntax.Replace(expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		average := syntax.Aggregate(node, "avg")
		if average == nil || !syntax.IsCall(average.Args[0], "avg_over_time") {
			return nil
		}
		total := func(function string) syntax.Expr {
			r, _ := syntax.AsRollup(average.Args[0])
			r.Function = function
			return syntax.Regrouped(average, "sum", r.Call())
		}
		return syntax.Build("A / B", total("sum_over_time"), total("count_over_time"))
	})
}
