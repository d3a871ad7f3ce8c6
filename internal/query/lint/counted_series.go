package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// countedSeries finds a query that only counts the series of a gauge such as up.
func countedSeries(q Query) *Finding {
	const message = "the query counts series and ignores their values, so one that is 0 counts as up"
	counted := 0
	found := q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		count := syntax.Aggregate(node, "count", "group")
		if count == nil || at.HasFallback || !meaning.IsHealth(count.Args[0]) {
			return nil
		}
		counted++
		if syntax.IsOneOf(count.Name, "group") {
			return syntax.Regrouped(count, "max", count.Args[0])
		}
		return syntax.Regrouped(count, "sum", count.Args[0])
	})
	if counted < len(syntax.Selectors(q.Expr)) { // The count is then a total, or lists the rows.
		return nil
	}
	return found
}
