package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// ratioOfAverages finds the daily average of some series of a metric, divided by that of all of them.
func ratioOfAverages(q Query) *Finding {
	const message = "the query divides daily averages, so a series that lived for an hour, as one for errors may, weighs as much as one that lived all day"
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		if at.InSubquery || !meaning.IsPartOfWhole(node) || !isTotal(syntax.Operator(node, "/").Right) {
			return nil
		}
		areAverages := true
		sums := syntax.MapReads(node, func(r syntax.Rollup) syntax.Expr {
			areAverages = areAverages && r.Function == "avg_over_time"
			r.Function = "sum_over_time"
			return r.Call()
		})
		if !areAverages {
			return nil
		}
		return sums
	})
}
