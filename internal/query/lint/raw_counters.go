package lint

import (
	"regexp"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var counterMetric = regexp.MustCompile(`^\w+_(?:total|bucket|requests|rq_xx|(?:seconds|duration|latency|requests)_count)$`)

// rawCounters finds a ratio of counters with no increase or rate around them.
func rawCounters(q Query) *Finding {
	const message = "the query divides counters as they stand, so it gives the share since each process started, and not that of a day"
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil || !readsRawCounters(ratio.Left) || !readsRawCounters(ratio.Right) {
			return nil
		}
		return syntax.MapReads(ratio, func(r syntax.Rollup) syntax.Expr {
			r.Function = "increase"
			if at.InSubquery {
				return r.Over(step)
			}
			return r.Over(day)
		})
	})
}

func readsRawCounters(expr syntax.Expr) bool {
	return syntax.ValueHas(expr, syntax.IsSelector) && !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		r, isRollup := syntax.AsRollup(node)
		keepsValue := !r.IsSubquery() && syntax.IsOneOf(r.Function, "avg_over_time", "sum_over_time", "max_over_time", "last_over_time")
		return isRollup && !keepsValue || isShifted(node) || syntax.IsSelector(node) && !counterMetric.MatchString(syntax.MetricName(node))
	})
}

// isShifted reports whether node is an earlier value, as in x - x offset 1d. A window in its place would not mean the same.
func isShifted(node syntax.Expr) bool {
	shifted, ok := node.(*metricsql.RollupExpr)
	return ok && shifted.Window == nil && shifted.Offset != nil
}
