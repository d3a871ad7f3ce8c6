package advice

import (
	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// noConstantFallback finds "or vector(1)" and its like. It passes one that fills a gap in a series that has no label either.
func noConstantFallback(expr syntax.Expr) finding {
	return mendedBy(expr, `"or vector(...)" fills no gap in a row: it gives a series with no label, `+
		"or a value for a time about which nothing is known", func(node syntax.Expr, at place) syntax.Expr {
		if ratio := syntax.Operator(node, "/"); ratio != nil { // (bad or vector(0)) / all
			if part, value := constantFallback(ratio.Left); value != nil && syntax.IsNumber(value, 0) && !labelsOf(part).isNone() {
				if filled := orZero(part, ratio.Right, ratio); filled != nil {
					return withSides(ratio, filled, ratio.Right)
				}
			}
		}
		series, value := constantFallback(node)
		if value == nil {
			return nil
		}
		isRatio := canBeNaN(series)
		isEmptySum := syntax.IsNumber(value, 0) && !isRatio && (at.isDividend || at.isDivisor)
		switch {
		case (at.isMerged || labelsOf(series).isNone()) && (at.inSubquery || isEmptySum): // (sum(bad) or vector(0)) / sum(all)
			return nil
		case isAbsent(series): // absent(x{a="b"}) has a label, which the fallback has not.
			return syntax.Build("sum(A) or vector(B)", series, value)
		case syntax.ValueHas(series, isAlerts): // No fallback can know the rows that are quiet.
			return series
		case at.inSubquery && !isRatio && valueFilter(series) == nil && !syntax.Has(series, isCounterCall): // (max by (n) (up) or vector(0))[1d:5m]
			return query.Filled(series, value, day)
		}
		return series
	})
}

// constantFallback returns x and c if node is "x or vector(c)", or else nils.
func constantFallback(node syntax.Expr) (series, value syntax.Expr) {
	if or := syntax.Operator(node, "or"); or != nil {
		call, ok := or.Right.(*metricsql.FuncExpr)
		if ok && syntax.IsOneOf(call.Name, "vector") && len(call.Args) == 1 {
			return or.Left, call.Args[0]
		}
	}
	return nil, nil
}
