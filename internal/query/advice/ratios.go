package advice

import (
	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// dividesByAll finds errors that are divided by the good requests alone.
func dividesByAll(expr syntax.Expr) finding {
	return mendedBy(expr, "the query divides the requests that failed by the good ones, and a share must be of all of them", func(node syntax.Expr, _ place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio != nil && countsErrors(ratio.Left) && countsSuccesses(ratio.Right) {
			return withSides(ratio, ratio.Left, syntax.Build("A + B", ratio.Left, ratio.Right))
		}
		return nil
	})
}

// sumsBeforeDividing finds an average of the ratios of single counters.
func sumsBeforeDividing(expr syntax.Expr) finding {
	return mendedBy(expr, "the query divides single series before it adds them up, "+
		"so a pod with few requests counts as much as one with many, and a series with no partner is left out", func(node syntax.Expr, _ place) syntax.Expr {
		aggregate, ok := node.(*metricsql.AggrFuncExpr)
		if !ok || !syntax.IsOneOf(aggregate.Name, "avg", "sum") || len(aggregate.Args) != 1 {
			return nil
		}
		ratio := syntax.Operator(aggregate.Args[0], "/")
		if ratio == nil || !isCounterCall(ratio.Left) || !isCounterCall(ratio.Right) {
			return nil
		}
		return syntax.Build("A / B", sumLike(aggregate, ratio.Left), sumLike(aggregate, ratio.Right))
	})
}

func isCounterCall(node syntax.Expr) bool {
	rollup, ok := syntax.AsRollup(node)
	return ok && rollup.ReadsCounter()
}

// sumLike returns the sum of arg, by the labels of another aggregate.
func sumLike(aggregate *metricsql.AggrFuncExpr, arg syntax.Expr) syntax.Expr {
	return &metricsql.AggrFuncExpr{Name: "sum", Args: []syntax.Expr{arg}, Modifier: aggregate.Modifier}
}

// noPaddedDivisor finds a total that is kept from 0 by clamp_min(total, 1) or total + 1.
func noPaddedDivisor(expr syntax.Expr) finding {
	return mendedBy(expr, "the query raises a total of 0 to divide by it, so a time with few or no requests gets a share that it never had", func(node syntax.Expr, _ place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil {
			return nil
		}
		call, isCall := ratio.Right.(*metricsql.FuncExpr)
		parts := syntax.ValueParts(ratio.Right)
		isPadded := isCall && syntax.IsOneOf(call.Name, "clamp_min") || syntax.Operator(ratio.Right, "+") != nil
		if !isPadded || len(parts) != 2 ||
			!syntax.IsScalar(parts[1]) || syntax.IsScalar(parts[0]) {
			return nil
		}
		return withSides(ratio, ratio.Left, syntax.Build("A > 0", parts[0]))
	})
}
