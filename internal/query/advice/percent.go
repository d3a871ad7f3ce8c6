package advice

import (
	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// noPercent finds a query that gives a percentage.
func noPercent(expr syntax.Expr) finding {
	if share := withoutPercent(expr); share != nil {
		return finding{"the query gives a percentage, and a day's value must be a share from 0 to 1", share}
	}
	return finding{}
}

// withoutPercent returns a hundredth of expr, if expr has a factor of 100. Otherwise it returns nil.
func withoutPercent(expr syntax.Expr) syntax.Expr {
	if e, ok := expr.(*metricsql.BinaryOpExpr); ok {
		return withoutPercentInOperator(e)
	}
	call, isCall := expr.(*metricsql.FuncExpr)
	found := false
	share := syntax.MapChildren(expr, func(child syntax.Expr) syntax.Expr {
		number, ok := child.(*metricsql.NumberExpr)
		if ok && isCall && syntax.HasPrefix(call.Name, "clamp") {
			return &metricsql.NumberExpr{N: number.N / 100}
		}
		if share := withoutPercent(child); share != nil {
			found = true
			return share
		}
		return child
	})
	switch {
	case !found:
		return nil
	case isCall && syntax.IsOneOf(call.Name, "round", "floor", "ceil"):
		return syntax.ValueParts(share)[0]
	}
	return share
}

func withoutPercentInOperator(e *metricsql.BinaryOpExpr) syntax.Expr {
	switch {
	case e.Op == "*" && syntax.IsNumber(e.Left, 100):
		return e.Right
	case e.Op == "*" && syntax.IsNumber(e.Right, 100):
		return e.Left
	case e.Op == "-" && syntax.IsNumber(e.Left, 100):
		if right := withoutPercent(e.Right); right != nil {
			return syntax.Build("1 - A", right)
		}
	case e.Op == "/" && !syntax.IsNumber(e.Right, 100), e.Op == "*", e.Op == "or", syntax.IsFilter(e.Op), syntax.IsNaNGuard(e), syntax.ZeroGuard(e) != nil:
		left := withoutPercent(e.Left)
		right := withoutPercent(e.Right)
		switch {
		case left != nil && right == nil:
			return withSides(e, left, e.Right)
		case left != nil && e.Op == "or":
			return withSides(e, left, right)
		}
	}
	return nil
}
