package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// dividesByAll finds errors that are divided by the good requests alone.
func dividesByAll(expr syntax.Expr) finding {
	return mendedBy(expr, "the query divides the requests that failed by the good ones, and a share must be of all of them", func(node syntax.Expr, _ place) syntax.Expr {
		if ratio := syntax.Operator(node, "/"); ratio != nil && countsErrors(ratio.Left) && countsSuccesses(ratio.Right) {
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
		if isPadded := isCall && syntax.IsOneOf(call.Name, "clamp_min") || syntax.Operator(ratio.Right, "+") != nil; !isPadded || len(parts) != 2 ||
			!syntax.IsScalar(parts[1]) || syntax.IsScalar(parts[0]) {
			return nil
		}
		return withSides(ratio, ratio.Left, syntax.Build("A > 0", parts[0]))
	})
}

// errorsMayBeMissing finds a count of errors that takes the whole result away while it has no series.
func errorsMayBeMissing(expr syntax.Expr) finding {
	return mendedBy(expr, "a series for errors may not exist until the first error, and until then the query has no value: "+
		"a service with no errors has no row, and good days are nil", func(node syntax.Expr, at place) syntax.Expr {
		e := syntax.Operator(node, "/", "-", "+")
		if e == nil {
			return nil
		}
		var left, right syntax.Expr
		switch {
		case e.Op == "-":
			right = orZero(e.Right, e.Left, e)
		case e.Op == "+" && !syntax.Has(e, isFallback): // Where the names do not tell, either side may be the errors.
			if !countsErrors(e.Right) || countsErrors(e.Left) {
				left = orZero(e.Left, e.Right, e)
			}
			if !countsErrors(e.Left) || countsErrors(e.Right) {
				right = orZero(e.Right, e.Left, e)
			}
		case e.Op == "/" && !at.hasFallback && (at.isSubtracted || countsErrors(e.Left)):
			if isTotal(e.Right) && errorsMayBeMissing(e.Right).problem == "" { // Otherwise the total is mended first.
				left = orZero(e.Left, e.Right, e)
			}
		}
		if left == nil && right == nil {
			return nil
		}
		return withSides(e, cmp.Or(left, e.Left), cmp.Or(right, e.Right))
	})
}

// orZero returns "part or 0 * whole" for two sides of an operator, if part may have no series where whole has one. Otherwise it returns nil.
func orZero(part, whole syntax.Expr, e *metricsql.BinaryOpExpr) syntax.Expr {
	if guard := syntax.ZeroGuard(whole); guard != nil {
		whole = guard.Left
	}
	partSelectors, wholeSelectors := syntax.Selectors(part), syntax.Selectors(whole)
	if e.JoinModifier.Op != "" || !isTotal(part) || !isTotal(whole) || len(partSelectors) != 1 || len(wholeSelectors) == 0 ||
		syntax.Operator(part, "or") != nil || !slices.ContainsFunc(wholeSelectors, func(other *metricsql.MetricExpr) bool {
		return wholeHistogram(other) != wholeHistogram(partSelectors[0])
	}) {
		return nil
	}
	// An exporter's gauges are always there. A counter, a part of a metric, or a rule made from either, begins with its first event.
	// Pyrra's rule has its own fallback.
	name := syntax.MetricName(partSelectors[0])
	isLazy := syntax.Has(part, isCounterCall) || name == syntax.MetricName(wholeSelectors[0]) || strings.Contains(name, ":")
	if !isLazy || name == "pyrra_errors:rate5m" || syntax.ValueHas(part, isFallback) {
		return nil
	}
	return &metricsql.BinaryOpExpr{Op: "or", GroupModifier: e.GroupModifier, Left: part, Right: syntax.Build("0 * A", whole)}
}

func isFallback(node syntax.Expr) bool { return syntax.Operator(node, "or", "default") != nil }

// isTotal reports whether expr only adds up samples or events.
func isTotal(expr syntax.Expr) bool {
	return !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		rollup, isRollup := syntax.AsRollup(node)
		aggregate, isAggregate := node.(*metricsql.AggrFuncExpr)
		return isRollup && rollup.IsSubquery() || isAggregate && !syntax.IsOneOf(aggregate.Name, "sum", "max") || isThreshold(node) || syntax.Operator(node, "/") != nil
	})
}
