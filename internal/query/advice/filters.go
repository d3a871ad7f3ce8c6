package advice

import (
	"math"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// noValueFilter finds a comparison with no "bool". It drops the values that fail it, where it was meant to make them 0.
func noValueFilter(expr syntax.Expr) finding {
	return mendedBy(expr, "a condition drops the values that fail it and does not make them 0, "+
		"so the time in which a row was down is left out", func(node syntax.Expr, at place) syntax.Expr {
		if at.isDivisor || at.hasFallback {
			return nil
		}
		if summed := countAsSum(node); summed != nil {
			return summed
		}
		filter, and, unless := valueFilter(node), syntax.Operator(node, "and"), syntax.Operator(node, "unless")
		switch {
		case at.inSubquery && unless != nil && syntax.Has(unless.Right, isAlerts):
			return syntax.Build("A or 0 * B", node, unless.Left)
		case at.inSubquery && and != nil && valueFilter(and.Left) != nil && valueFilter(and.Right) != nil && len(syntax.Selectors(and.Right)) > 0:
			return &metricsql.BinaryOpExpr{Op: "*", GroupModifier: and.GroupModifier, Left: asBool(valueFilter(and.Left)), Right: asBool(valueFilter(and.Right))}
		case isAbsent(node) && at.inSubquery && !at.isCompared:
			return syntax.Build("sum(A) or vector(0)", node)
		case filter == nil || at.isCompared:
			return nil
		case syntax.ZeroGuard(filter) != nil && !isShare(filter.Left): // It drops idle counters.
			if at.isDividend {
				return filter.Left
			}
			return nil
		case syntax.ZeroGuard(filter) != nil && at.inSubquery && canBeNaN(filter.Left):
			return syntax.Build("A >= 0", filter.Left)
		case at.inSubquery:
			return asBool(filter)
		case query.CheckShortenable(filter.Left) == nil:
			return filter.Left
		}
		return sampled(filter)
	})
}

// countAsSum turns count(x == 1), which has no series when nothing passes, into sum(x == bool 1). For other nodes it returns nil.
func countAsSum(node syntax.Expr) syntax.Expr {
	if r, ok := syntax.AsRollup(node); ok && r.Function == "count_over_time" && valueFilter(r.Expr) != nil {
		r.Function, r.Expr = "sum_over_time", asBool(valueFilter(r.Expr))
		return r.Call()
	}
	if count, ok := node.(*metricsql.AggrFuncExpr); ok && count.Name == "count" && len(count.Args) == 1 && valueFilter(count.Args[0]) != nil {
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
		return ratio != nil && !syntax.IsScalar(ratio.Right) || isQuantile(node) || errorRatio.MatchString(syntax.MetricName(node))
	})
}

func isAbsent(node syntax.Expr) bool {
	call, ok := node.(*metricsql.FuncExpr)
	return ok && syntax.HasPrefix(call.Name, "absent")
}

// noConstantFallback finds "or vector(1)" and its like. It passes one that fills a gap in a series that has no label either.
func noConstantFallback(expr syntax.Expr) finding {
	return mendedBy(expr, `"or vector(...)" fills no gap in a row: it gives a series with no label, `+
		"or a value for a time about which nothing is known", func(node syntax.Expr, at place) syntax.Expr {
		if ratio := syntax.Operator(node, "/"); ratio != nil {
			if part, value := constantFallback(ratio.Left); value != nil && syntax.IsNumber(value, 0) && !labelsOf(part).isNone() {
				if filled := orZero(part, ratio.Right, ratio); filled != nil {
					return withSides(ratio, filled, ratio.Right)
				}
			}
		}
		series, value := constantFallback(node)
		switch isRatio := value != nil && canBeNaN(series); {
		case value == nil:
			return nil
		case (at.isMerged || labelsOf(series).isNone()) && (at.inSubquery || syntax.IsNumber(value, 0) && !isRatio && (at.isDividend || at.isDivisor)):
			return nil
		case isAbsent(series):
			return syntax.Build("sum(A) or vector(B)", series, value)
		case at.inSubquery && !isRatio && valueFilter(series) == nil && !syntax.Has(series, isCounterCall):
			return query.Filled(series, value, day)
		}
		return series
	})
}

// constantFallback returns x and c if node is "x or vector(c)", or else nils.
func constantFallback(node syntax.Expr) (series, value syntax.Expr) {
	if or := syntax.Operator(node, "or"); or != nil {
		if call, ok := or.Right.(*metricsql.FuncExpr); ok && syntax.IsOneOf(call.Name, "vector") && len(call.Args) == 1 {
			return or.Left, call.Args[0]
		}
	}
	return nil, nil
}
