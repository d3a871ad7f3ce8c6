package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// ratioOfSeries finds an average of the ratios of single counters.
func ratioOfSeries(q Query) *Finding {
	const message = "the query divides single series before it adds them up, " +
		"so a pod with few requests counts as much as one with many, and a series with no partner is left out"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		aggregate := syntax.Aggregate(node, "avg", "sum")
		if aggregate == nil {
			return nil
		}
		ratio := syntax.Operator(aggregate.Args[0], "/")
		if ratio == nil || !meaning.IsCounterCall(ratio.Left) || !meaning.IsCounterCall(ratio.Right) {
			return nil
		}
		return syntax.Build("A / B", syntax.Regrouped(aggregate, "sum", ratio.Left), syntax.Regrouped(aggregate, "sum", ratio.Right))
	})
}
