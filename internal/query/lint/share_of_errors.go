package lint

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// shareOfErrors finds a query for the share that failed, such as an error ratio, or the condition of an alert.
func shareOfErrors(q Query) *Finding {
	if !measuresFailure(q.Expr) {
		return nil
	}
	const message = "the query gives the share that failed, and a day's value must be the share that was good"
	return &Finding{Message: message, Fix: syntax.Build("1 - A", q.Expr)}
}

func measuresFailure(expr syntax.Expr) bool {
	e, isOperator := expr.(*metricsql.BinaryOpExpr)
	switch {
	case !isOperator:
	case e.Op == "/":
		dividesErrors := !syntax.IsScalar(e.Right) && meaning.CountsErrors(e.Left) && !meaning.CountsErrors(e.Right)
		return dividesErrors || measuresFailure(e.Left)
	case e.Bool:
		return holdsInOutages(e)
	case e.Op == "-":
		return false
	}
	return meaning.IsErrorRatio(expr) || slices.ContainsFunc(syntax.ValueParts(expr), measuresFailure)
}

// holdsInOutages reports whether a comparison is one that an alert would fire on.
func holdsInOutages(e *metricsql.BinaryOpExpr) bool {
	limit, isNumber := e.Right.(*metricsql.NumberExpr)
	switch e.Op {
	case ">", ">=": // bad / all > 0.01, or p99 > 0.5
		isQuantile := syntax.ValueHas(e.Left, func(node syntax.Expr) bool { return syntax.IsCall(node, "histogram_quantile") })
		return isQuantile || measuresFailure(e.Left)
	case "<", "<=": // up < 1, or ok / all < 0.99
		isGoodShare := syntax.ValueHas(e.Left, meaning.IsPartOfWhole) && !measuresFailure(e.Left)
		return meaning.IsHealth(e.Left) || isGoodShare && isNumber && limit.N >= 0.9
	}
	// up == 0, or up != 1
	return isNumber && meaning.IsHealth(e.Left) && (limit.N == 0) == (e.Op == "==")
}
