package audit

import (
	"context"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// nan finds the NaN that Prometheus gives for a time with no requests, where it spoils an average or fails a comparison.
func nan(ctx context.Context, t *trial) *lint.Finding {
	guarded := func(operand syntax.Expr, _ syntax.Place) syntax.Expr {
		if !syntax.ValueHas(operand, meaning.MakesNaN) || !t.occurs(ctx, syntax.Build("A != A", brief(operand))) {
			return nil
		}
		return syntax.Build("A >= 0", operand)
	}
	const message = "a time with no requests gives NaN on this store, and one NaN spoils an average, or fails a comparison"
	return t.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		comparison, isOperator := node.(*metricsql.BinaryOpExpr)
		aggregate := syntax.Aggregate(node, "avg", "sum")
		var operand syntax.Expr
		switch {
		case isOperator && comparison.Bool:
			operand = comparison.Left
		case aggregate != nil && meaning.MakesNaN(aggregate.Args[0]):
			operand = aggregate.Args[0]
		default:
			return inSubquery(guarded)(node, at)
		}
		return syntax.Replace(node, func(part syntax.Expr, at syntax.Place) syntax.Expr {
			if part != operand {
				return nil
			}
			return guarded(operand, at)
		})
	})
}
