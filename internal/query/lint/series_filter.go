package lint

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// seriesFilter finds an "and", "unless" or absent in a subquery that leaves no point for a time that was down.
func seriesFilter(q Query) *Finding {
	const message = "a condition drops the series that fail it and does not make them 0, so the time in which a row was down is left out"
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		e := syntax.Operator(node, "and", "unless")
		switch {
		case !at.InSubquery || at.IsDivisor || at.HasFallback:
		case isAbsent(node) && !at.IsCompared:
			return syntax.Build("sum(A) or vector(0)", node)
		case e == nil || len(syntax.Selectors(e.Right)) == 0:
		case e.Op == "and" && meaning.ValueFilter(e.Left) != nil && meaning.ValueFilter(e.Right) != nil: // up == 1 and latency < 0.5
			product := syntax.WithSides(e, asBool(meaning.ValueFilter(e.Left)), asBool(meaning.ValueFilter(e.Right)))
			product.Op = "*"
			return product
		case judgesHealth(e):
			return query.OrElse(e, syntax.Build("0 * A", e.Left))
		}
		return nil
	})
}

// judgesHealth reports whether the right side of an "and" or "unless" tells up from down. One may also leave out maintenance, or idle time.
func judgesHealth(e *metricsql.BinaryOpExpr) bool {
	filter := meaning.ValueFilter(e.Right)
	aggregate := syntax.Aggregate(e.Right, "sum", "avg", "min", "max", "count", "group")
	if aggregate != nil {
		filter = meaning.ValueFilter(aggregate.Args[0])
	}
	switch {
	case e.Op == "unless" && syntax.Has(e.Right, meaning.IsAlerts):
		return true
	case filter == nil:
		return false
	case meaning.IsHealth(filter.Left) && includes(filter.Left, e.Left): // up{job="a"} unless up == 0
		return true
	case e.Op == "and": // up and latency < 0.5
		return filter.Op == "<" || filter.Op == "<="
	}
	return filter.Op == ">" && syntax.ZeroGuard(filter) == nil // up unless latency > 0.5
}

// includes reports whether the first of two expressions has no filter that the second lacks.
func includes(wide, narrow syntax.Expr) bool {
	return !slices.ContainsFunc(syntax.Filters(wide), func(filter metricsql.LabelFilter) bool {
		return !slices.Contains(syntax.Filters(narrow), filter)
	})
}
