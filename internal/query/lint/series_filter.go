package lint

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// seriesFilter finds an "and" or "unless" in a subquery that leaves no point for a time that was down.
func seriesFilter(q Query) *Finding {
	const message = "a condition drops the series that fail it and does not make them 0, so the time in which a row was down is left out"
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		e := syntax.Operator(node, "and", "unless")
		if e == nil || !at.InSubquery || at.IsDivisor || at.HasFallback || !judgesHealth(e) {
			return nil
		}
		left := e.Left
		if filter := meaning.ValueFilter(left); filter != nil { // up == 1 and latency < 0.5
			left = asBool(filter)
		}
		return query.OrElse(syntax.WithSides(e, left, e.Right), syntax.Build("0 * A", left))
	})
}

// judgesHealth reports whether the right side of an "and" or "unless" tells up from down. One may also leave out maintenance, or idle time.
func judgesHealth(e *metricsql.BinaryOpExpr) bool {
	if e.Op == "and" { // up and latency < 0.5
		return syntax.Operator(e.Right, "<", "<=") != nil
	}
	isOverLimit := syntax.Operator(e.Right, ">") != nil && syntax.ZeroGuard(e.Right) == nil // up unless latency > 0.5
	isOther := func(filter metricsql.LabelFilter) bool { return !slices.Contains(syntax.Filters(e.Left), filter) }
	isItself := !slices.ContainsFunc(syntax.Filters(e.Right), isOther) // up{job="a"} unless up == 0
	return isOverLimit || isItself && meaning.IsHealth(e.Left) || syntax.Has(e.Right, meaning.IsAlerts)
}
