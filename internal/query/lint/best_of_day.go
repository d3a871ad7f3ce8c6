package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// bestOfDay finds a query that takes the best or the typical sample of a day. The worst is a strict measure, but a true one.
func bestOfDay(q Query) *Finding {
	const message = "the query takes one sample for the whole day, so a day with an outage reads 100%"
	hasThreshold := syntax.ValueHas(q.Expr, meaning.IsThreshold)
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		r, _ := syntax.AsRollup(node)
		picksBest := syntax.IsOneOf(r.Function, "max_over_time", "median_over_time", "quantile_over_time", "mode_over_time")
		ignoresValues := r.Function == "present_over_time" && meaning.IsHealth(r.Expr)
		isMeant := at.InSubquery || at.IsSubtracted || at.IsDivisor || hasThreshold && !r.IsSubquery()
		if isMeant || !picksBest && !ignoresValues {
			return nil
		}
		r.Function = "avg_over_time"
		return r.Call()
	})
}
