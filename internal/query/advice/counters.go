package advice

import (
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// increaseNotRate finds a ratio of daily rates.
func increaseNotRate(expr syntax.Expr) finding {
	mended := mapRollups(expr, func(r syntax.Rollup) syntax.Expr {
		if r.Function == "rate" {
			r.Function = "increase"
		}
		return r.Call()
	})
	if isSame(expr, mended) || !isShare(expr) || query.CheckShortenable(mended) != nil && syntax.ValueHas(expr, hasConstantDivisor) {
		return finding{}
	}
	return finding{"VictoriaMetrics divides a rate by the time for which each series has existed, " +
		"so a daily rate overstates a series that began during the day, as one for errors does", mended}
}

func hasConstantDivisor(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	return ratio != nil && syntax.IsScalar(ratio.Right)
}

// readsGrowthOfCounters finds a ratio of counters with no increase or rate around them.
func readsGrowthOfCounters(expr syntax.Expr) finding {
	return mendedBy(expr, "the query divides counters as they stand, so it gives the share since each process started, and not that of a day",
		func(node syntax.Expr, at place) syntax.Expr {
			ratio := syntax.Operator(node, "/")
			if ratio == nil || !readsCountersAsTheyStand(ratio.Left) || !readsCountersAsTheyStand(ratio.Right) {
				return nil
			}
			window := day
			if at.inSubquery {
				window = step
			}
			growth := func(selector syntax.Expr) syntax.Expr { return increase(selector, window) }
			return mapReads(ratio, func(r syntax.Rollup) syntax.Expr { return growth(r.Expr) }, growth)
		})
}

func readsCountersAsTheyStand(expr syntax.Expr) bool {
	return syntax.ValueHas(expr, isSelector) && !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		r, isRollup := syntax.AsRollup(node)
		return isSelector(node) && !counterMetric.MatchString(syntax.MetricName(node)) ||
			isRollup && (r.IsSubquery() || !syntax.IsOneOf(r.Function, "avg_over_time", "sum_over_time", "max_over_time", "last_over_time"))
	})
}

// increaseNotOffset finds a counter's growth that is written as x - x offset 1d.
func increaseNotOffset(expr syntax.Expr) finding {
	return mendedBy(expr, "the query subtracts an earlier value of a counter, which goes wrong when a process starts or restarts", func(node syntax.Expr, _ place) syntax.Expr {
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
		if offset == nil || !isSame(unshifted, difference.Left) {
			return nil
		}
		return mapReads(unshifted, syntax.Rollup.Call, func(selector syntax.Expr) syntax.Expr { return increase(selector, syntax.Length(offset)) })
	})
}

func increase(selector syntax.Expr, window time.Duration) syntax.Expr {
	r, _ := syntax.AsRollup(syntax.Build("increase(A)", selector))
	return r.Over(window)
}
