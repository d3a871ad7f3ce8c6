package lint

import (
	"cmp"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// percentage finds a query with a factor of 100.
func percentage(q Query) *Finding {
	share := hundredth(q.Expr)
	if share == nil || syntax.ValueHas(q.Expr, takesPercent) {
		return nil
	}
	return &Finding{Message: "the query gives a percentage, and a day's value must be a share from 0 to 1", Fix: share}
}

// hundredth returns expr without its factor of 100, or nil if it has none.
func hundredth(expr syntax.Expr) syntax.Expr {
	return syntax.Replace(expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		e, isOperator := node.(*metricsql.BinaryOpExpr)
		parts := syntax.ValueParts(node)
		switch {
		case syntax.IsCall(node, "round", "floor", "ceil", "clamp", "clamp_min", "clamp_max") && len(parts) > 0:
			return hundredth(parts[0]) // Its other arguments are in percent too.
		case !isOperator:
		case e.Op == "*" && syntax.IsNumber(e.Left, 100):
			return e.Right
		case e.Op == "*" && syntax.IsNumber(e.Right, 100):
			return e.Left
		case e.Op == "-" && syntax.IsNumber(e.Left, 100):
			return syntax.Build("1 - A", cmp.Or(hundredth(e.Right), syntax.Build("A / 100", e.Right)))
		}
		return nil
	})
}

// takesPercent reports whether node makes a share of a percentage again, by a comparison or a division.
func takesPercent(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	if ratio != nil {
		return syntax.IsNumber(ratio.Right, 100) || hundredth(ratio.Right) != nil
	}
	return meaning.IsThreshold(node) && hundredth(node) != nil
}
