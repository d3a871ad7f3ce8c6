package lint

import (
	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// vectorFallback finds "or vector(1)" and its like. It passes one that fills a gap in a series that has no label either.
func vectorFallback(q Query) *Finding {
	const message = `"or vector(...)" fills no gap in a row: it gives a series with no label, or a value for a time about which nothing is known`
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio != nil {
			return withZeroDividend(ratio)
		}
		series, value := orVector(node)
		if value == nil {
			return nil
		}
		isEmptySum := syntax.IsNumber(value, 0) && (at.IsDividend || at.IsDivisor) && !syntax.ValueHas(series, meaning.MakesNaN)
		hasNoLabel := at.IsMerged || labelsOf(series).isNone()
		if hasNoLabel && (at.InSubquery || isEmptySum) { // (sum(bad) or vector(0)) / sum(all)
			return nil
		}
		return series
	})
}

// withZeroDividend writes (part or vector(0)) / whole as it was meant. For other ratios it returns nil.
func withZeroDividend(ratio *metricsql.BinaryOpExpr) syntax.Expr {
	part, value := orVector(ratio.Left)
	if !syntax.IsNumber(value, 0) || labelsOf(part).isNone() {
		return nil
	}
	filled := OrZero(part, ratio.Right, ratio)
	if filled == nil {
		return nil
	}
	return syntax.WithSides(ratio, filled, ratio.Right)
}

// orVector returns x and c if node is "x or vector(c)", or else nils.
func orVector(node syntax.Expr) (series, value syntax.Expr) {
	or := syntax.Operator(node, "or")
	if or == nil || !syntax.IsCall(or.Right, "vector") || len(syntax.ValueParts(or.Right)) != 1 {
		return nil, nil
	}
	return or.Left, syntax.ValueParts(or.Right)[0]
}
