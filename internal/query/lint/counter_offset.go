package lint

import (
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// counterOffset finds a counter's growth that is written as x - x offset 1d.
func counterOffset(q Query) *Finding {
	const message = "the query subtracts an earlier value of a counter, which goes wrong when a process starts or restarts"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		difference := syntax.Operator(node, "-")
		if difference == nil {
			return nil
		}
		var offset *metricsql.DurationExpr
		unshifted := syntax.Rewrite(difference.Right, func(node syntax.Expr) syntax.Expr {
			shifted, ok := node.(*metricsql.RollupExpr)
			if ok && shifted.Window == nil && shifted.Offset != nil {
				offset = shifted.Offset
				return shifted.Expr
			}
			return nil
		})
		if offset == nil || syntax.Print(unshifted) != syntax.Print(difference.Left) {
			return nil
		}
		return increases(unshifted, syntax.Length(offset))
	})
}

// increases returns expr with the growth of each counter in place of its value.
func increases(expr syntax.Expr, window time.Duration) syntax.Expr {
	return syntax.MapReads(expr, func(r syntax.Rollup) syntax.Expr {
		r.Function = "increase"
		return r.Over(window)
	})
}
