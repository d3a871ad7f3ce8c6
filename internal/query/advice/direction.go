package advice

import (
	"regexp"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var (
	errorMetric = regexp.MustCompile(`(?:^|[_:])(?:errors?|fail(?:s|ed|ures?)?)(?:[_:]|$)`)
	errorLabel  = regexp.MustCompile(`code|status|class|result|outcome`)
	errorValue  = regexp.MustCompile(`^\^?\(?(?:5(?:$|[.\d\\\[x])|\[4-?5\]|(?i:err|fail))`)
	errorRatio  = regexp.MustCompile(`sli_error|:burnrate`)
	upMetric    = regexp.MustCompile(`(?:^|_)(?:up|success)$`)
)

// countsErrors reports whether the names and filters of expr show that it counts failures alone.
func countsErrors(expr syntax.Expr) bool {
	isErrors := func(node syntax.Expr) bool {
		selector, ok := node.(*metricsql.MetricExpr)
		return ok && (errorMetric.MatchString(syntax.MetricName(selector)) ||
			slices.ContainsFunc(slices.Concat(selector.LabelFilterss...), func(filter metricsql.LabelFilter) bool {
				return !filter.IsNegative && errorLabel.MatchString(filter.Label) && errorValue.MatchString(filter.Value)
			}))
	}
	return syntax.ValueHas(expr, isErrors) && !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		_, isSelector := node.(*metricsql.MetricExpr)
		return isSelector && !isErrors(node) || syntax.Operator(node, "-") != nil || isThreshold(node)
	})
}

// measuresSuccess finds a query for the share that failed, such as an error ratio, or the condition of an alert.
func measuresSuccess(expr syntax.Expr) finding {
	if !measuresFailure(expr) {
		return finding{}
	}
	return finding{"the query gives the share that failed, and a day's value must be the share that was good", syntax.Build("1 - A", expr)}
}

func measuresFailure(expr syntax.Expr) bool {
	e, isOperator := expr.(*metricsql.BinaryOpExpr)
	switch {
	case !isOperator:
		return errorRatio.MatchString(syntax.MetricName(expr)) || slices.ContainsFunc(syntax.ValueParts(expr), measuresFailure)
	case e.Op == "/":
		return countsErrors(e.Left) && (!countsErrors(e.Right) && !syntax.IsScalar(e.Right) || measuresFailure(e.Left))
	case e.Bool && (e.Op == ">" || e.Op == ">="):
		return measuresFailure(e.Left) || syntax.ValueHas(e.Left, isQuantile)
	case e.Bool && (e.Op == "<" || e.Op == "<="):
		limit, isNumber := e.Right.(*metricsql.NumberExpr)
		return isNumber && limit.N >= 0.9 && !measuresFailure(e.Left) && syntax.ValueHas(e.Left, isPartOfOneCounter)
	case e.Bool && e.Op == "==":
		return syntax.IsNumber(e.Right, 0) && syntax.ValueHas(e.Left, func(node syntax.Expr) bool { return upMetric.MatchString(syntax.MetricName(node)) }) &&
			!syntax.ValueHas(e.Left, func(node syntax.Expr) bool { return isThreshold(node) || syntax.Operator(node, "-") != nil })
	case e.Bool, e.Op == "-":
		return false
	}
	return slices.ContainsFunc(syntax.ValueParts(e), measuresFailure)
}

// isPartOfOneCounter reports whether node divides some series of a counter by others of it.
func isPartOfOneCounter(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	if ratio == nil || !syntax.Has(ratio.Left, isCounterCall) {
		return false
	}
	part, whole := syntax.Selectors(ratio.Left), syntax.Selectors(ratio.Right)
	return len(part) > 0 && len(whole) > 0 && syntax.MetricName(part[0]) == syntax.MetricName(whole[0])
}

func isQuantile(node syntax.Expr) bool {
	call, ok := node.(*metricsql.FuncExpr)
	return ok && syntax.IsOneOf(call.Name, "histogram_quantile")
}
