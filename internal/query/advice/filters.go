package advice

import (
	"math"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

const dropsValues = "a condition drops the values that fail it and does not make them 0, so the time in which a row was down is left out"

// noValueFilter finds a comparison with no "bool". It drops the values that fail it, where it was meant to make them 0.
func noValueFilter(expr syntax.Expr) finding {
	return mendedBy(expr, dropsValues, func(node syntax.Expr, at place) syntax.Expr {
		if at.isDivisor || at.hasFallback {
			return nil
		}
		if summed := countAsSum(node); summed != nil {
			return summed
		}
		filter := valueFilter(node)
		if filter == nil || at.isCompared {
			return nil
		}
		isGuard := syntax.ZeroGuard(filter) != nil
		switch {
		case isGuard && !isShare(filter.Left) && at.isDividend: // (ok > 0) / all
			return filter.Left
		case isGuard && !isShare(filter.Left): // It drops idle counters.
			return nil
		case isGuard && at.inSubquery && canBeNaN(filter.Left): // (ok / all > 0)[1d:5m] was meant to drop NaN.
			return syntax.Build("A >= 0", filter.Left)
		case at.inSubquery: // (up == 1)[1d:5m]
			return asBool(filter)
		case query.CheckShortenable(filter.Left) == nil && (isGuard || picksDays(filter)): // avg_over_time(up[1d]) < 0.99
			return filter.Left
		}
		return sampled(filter) // avg_over_time(latency[1d]) < 0.5
	})
}

// picksDays reports whether a comparison picks some days of what is an availability already, and is no limit on a measurement.
func picksDays(filter *metricsql.BinaryOpExpr) bool {
	limit, isNumber := filter.Right.(*metricsql.NumberExpr)
	return isHealth(filter.Left) || syntax.ValueHas(filter.Left, isPartOfOneCounter) ||
		isNumber && 0.9 < limit.N && limit.N <= 1 && !syntax.ValueHas(filter.Left, isDuration)
}

// noSeriesFilter finds an "and", "unless" or absent in a subquery that leaves no point for a time that was down.
func noSeriesFilter(expr syntax.Expr) finding {
	return mendedBy(expr, dropsValues, func(node syntax.Expr, at place) syntax.Expr {
		e := syntax.Operator(node, "and", "unless")
		switch {
		case !at.inSubquery || at.isDivisor || at.hasFallback:
		case isAbsent(node) && !at.isCompared:
			return syntax.Build("sum(A) or vector(0)", node)
		case e == nil || len(syntax.Selectors(e.Right)) == 0:
		case e.Op == "and" && valueFilter(e.Left) != nil && valueFilter(e.Right) != nil: // up == 1 and latency < 0.5
			return &metricsql.BinaryOpExpr{
				Op:            "*",
				GroupModifier: e.GroupModifier,
				Left:          asBool(valueFilter(e.Left)),
				Right:         asBool(valueFilter(e.Right)),
			}
		case dropsOutages(e):
			return query.OrElse(e, syntax.Build("0 * A", e.Left))
		}
		return nil
	})
}

// dropsOutages reports whether the right side of an "and" or "unless" judges health. One may also leave out maintenance, or idle time.
func dropsOutages(e *metricsql.BinaryOpExpr) bool {
	filter := valueFilter(e.Right)
	if aggregate, ok := e.Right.(*metricsql.AggrFuncExpr); ok && len(aggregate.Args) == 1 {
		filter = valueFilter(aggregate.Args[0])
	}
	switch {
	case filter == nil:
		return e.Op == "unless" && syntax.Has(e.Right, isAlerts)
	case isHealth(filter.Left) && includes(filter.Left, e.Left): // up{job="a"} unless up == 0
		return true
	case e.Op == "and": // up and latency < 0.5
		return filter.Op == "<" || filter.Op == "<="
	}
	return filter.Op == ">" && syntax.ZeroGuard(filter) == nil || syntax.Has(filter, isAlerts) // up unless latency > 0.5
}

// includes reports whether two expressions have one selector each, and the first has no filter that the second lacks.
func includes(wide, narrow syntax.Expr) bool {
	a := syntax.Selectors(wide)
	b := syntax.Selectors(narrow)
	return len(a) == 1 && len(b) == 1 && !slices.ContainsFunc(slices.Concat(a[0].LabelFilterss...), func(filter metricsql.LabelFilter) bool {
		return !slices.Contains(slices.Concat(b[0].LabelFilterss...), filter)
	})
}

// countAsSum turns count(x == 1), which has no series when nothing passes, into sum(x == bool 1). For other nodes it returns nil.
func countAsSum(node syntax.Expr) syntax.Expr {
	r, ok := syntax.AsRollup(node)
	if ok && r.Function == "count_over_time" && valueFilter(r.Expr) != nil {
		r.Function = "sum_over_time"
		r.Expr = asBool(valueFilter(r.Expr))
		return r.Call()
	}
	count, ok := node.(*metricsql.AggrFuncExpr)
	if ok && count.Name == "count" && len(count.Args) == 1 && valueFilter(count.Args[0]) != nil {
		return sumLike(count, asBool(valueFilter(count.Args[0])))
	}
	return nil
}

// valueFilter returns node if it is a comparison with no "bool" that a share could fail. Otherwise it returns nil.
func valueFilter(node syntax.Expr) *metricsql.BinaryOpExpr {
	e, ok := node.(*metricsql.BinaryOpExpr)
	if !ok || !metricsql.IsBinaryOpCmp(e.Op) || e.Bool || syntax.IsNaNGuard(e) ||
		e.Op == "<=" && syntax.IsNumber(e.Right, 1) && canBeNaN(e.Left) || syntax.IsNumber(e.Right, math.Inf(1)) {
		return nil
	}
	return e
}

// isThreshold reports whether node is a comparison that judges a value, and not one that guards against 0/0.
func isThreshold(node syntax.Expr) bool {
	e, ok := node.(*metricsql.BinaryOpExpr)
	return ok && (e.Bool || valueFilter(e) != nil && (syntax.ZeroGuard(e) == nil || !canBeNaN(e.Left) && !syntax.Has(e.Left, isCounterCall)))
}

func asBool(filter *metricsql.BinaryOpExpr) syntax.Expr {
	comparison := withSides(filter, withoutNaN(filter.Left), filter.Right)
	comparison.Bool = true
	return comparison
}

// withoutNaN drops the NaN that Prometheus gives for a time with no requests. It would fail any comparison, and spoil any average.
func withoutNaN(expr syntax.Expr) syntax.Expr {
	if !canBeNaN(expr) || syntax.IsNaNGuard(expr) {
		return expr
	}
	return syntax.Build("A >= 0", expr)
}

func canBeNaN(expr syntax.Expr) bool {
	return syntax.ValueHas(expr, func(node syntax.Expr) bool {
		ratio := syntax.Operator(node, "/")
		return ratio != nil && !syntax.IsScalar(ratio.Right) || isQuantile(node) || isErrorRatio(node)
	})
}

func isAbsent(node syntax.Expr) bool {
	call, ok := node.(*metricsql.FuncExpr)
	return ok && syntax.HasPrefix(call.Name, "absent")
}
