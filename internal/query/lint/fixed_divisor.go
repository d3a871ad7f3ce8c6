package lint

import (
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// fixedDivisor finds a sum that is divided by what a whole day should have, such as 1,440 samples.
func fixedDivisor(q Query) *Finding {
	const message = "the query divides by what a whole day should have, so it is wrong for a part of a day, and whenever samples come at another pace"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil {
			return nil
		}
		perDay, isFixed := ratio.Right.(*metricsql.NumberExpr)
		sum := syntax.Aggregate(ratio.Left, "sum", "avg", "max", "min")
		if !isFixed || perDay.N < 48 || sum == nil {
			return nil
		}
		r, _ := syntax.AsRollup(sum.Args[0])
		r.Function = map[string]string{"sum_over_time": "avg_over_time", "count_over_time": "present_over_time"}[r.Function]
		if r.Function == "" || r.IsSubquery() || meaning.IsAlerts(r.Expr) {
			return nil
		}
		// Such a query takes a missing sample for downtime, so the fix does too. A sample is overdue after twice its interval.
		overdue := max(2*time.Minute, time.Duration(2*float64(day)/perDay.N).Round(time.Minute))
		recent := syntax.Regrouped(sum, "avg", r.Over(overdue))
		known := syntax.Regrouped(sum, "avg", r.Over(day))
		return syntax.Build("avg_over_time((A or 0 * B)[1d:2m])", recent, known)
	})
}
