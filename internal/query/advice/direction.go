package advice

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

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
		return isErrorRatio(expr) || slices.ContainsFunc(syntax.ValueParts(expr), measuresFailure)
	case e.Op == "/":
		return measuresFailure(e.Left) || !syntax.IsScalar(e.Right) && countsErrors(e.Left) && !countsErrors(e.Right)
	case e.Bool:
		return holdsInOutages(e)
	case e.Op == "-":
		return false
	}
	return slices.ContainsFunc(syntax.ValueParts(e), measuresFailure)
}

// holdsInOutages reports whether a comparison is one that an alert would fire on.
func holdsInOutages(e *metricsql.BinaryOpExpr) bool {
	limit, isNumber := e.Right.(*metricsql.NumberExpr)
	switch e.Op {
	case ">", ">=": // bad / all > 0.01, or p99 > 0.5
		return measuresFailure(e.Left) || syntax.ValueHas(e.Left, isQuantile)
	case "<", "<=": // up < 1, or ok / all < 0.99
		return isHealth(e.Left) || isNumber && limit.N >= 0.9 && syntax.ValueHas(e.Left, isPartOfOneCounter) && !measuresFailure(e.Left)
	}
	// up == 0, or up != 1
	return isNumber && isHealth(e.Left) && (limit.N == 0) == (e.Op == "==")
}
