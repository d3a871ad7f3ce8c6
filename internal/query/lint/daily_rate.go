package lint

import (
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// dailyRate finds a ratio of daily rates.
func dailyRate(q Query) *Finding {
	hasRate := false
	fix := syntax.MapRollups(q.Expr, func(r syntax.Rollup) syntax.Expr {
		if r.Function == "rate" {
			r.Function = "increase"
			hasRate = hasRate || syntax.Length(r.Window) > day/2
		}
		return r.Call()
	})
	hasFixedDivisor := syntax.ValueHas(q.Expr, func(node syntax.Expr) bool {
		ratio := syntax.Operator(node, "/")
		return ratio != nil && syntax.IsScalar(ratio.Right)
	})
	needsRate := hasFixedDivisor && query.CheckShortenable(fix) != nil
	if !hasRate || needsRate || !meaning.IsShare(q.Expr) {
		return nil
	}
	const message = "VictoriaMetrics divides a rate by the time for which each series has existed, " +
		"so a daily rate overstates a series that began during the day, as one for errors does"
	return &Finding{Message: message, Fix: fix}
}
