package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// infoMoment finds a join with an info series that is read at one moment. A host that is down has none.
func infoMoment(q Query) *Finding {
	const message = "the query joins an info metric as of one moment, and a host that is down has none, " +
		"so that time is left out: on Prometheus, the whole of a day that ends so"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		join, ok := syntax.AsInfoJoin(node)
		if !ok || len(join.Labels) == 0 || join.InfoWindow() >= day {
			return nil
		}
		// A day holds two series for a host whenever a label has changed, and a store refuses two.
		return join.WithInfo(join.Highest(join.InfoOver(day)))
	})
}
