package advice

import (
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// These are the remedies that change how a query weighs and samples its day.

// OfItsSamples replaces a sum of samples with a fixed divisor by their average.
func (d Draft) OfItsSamples() Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		if withoutFixedDivisor(node) == nil {
			return nil
		}
		sum := syntax.Operator(node, "/").Left.(*metricsql.AggrFuncExpr)
		r, _ := syntax.AsRollup(sum.Args[0])
		if r.Function != "sum_over_time" {
			return nil
		}
		r.Function = "avg_over_time"
		return &metricsql.AggrFuncExpr{Name: "avg", Args: []syntax.Expr{r.Call()}, Modifier: sum.Modifier}
	})
}

// BySamples replaces an average of averages by the average of all their samples.
func (d Draft) BySamples() Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		average, ok := node.(*metricsql.AggrFuncExpr)
		if !ok || average.Name != "avg" || len(average.Args) != 1 || at.inSubquery {
			return nil
		}
		sum, ok := syntax.AsRollup(average.Args[0])
		if !ok || sum.Function != "avg_over_time" {
			return nil
		}
		count := sum
		sum.Function = "sum_over_time"
		count.Function = "count_over_time"
		return syntax.Build("A / B", sumLike(average, sum.Call()), sumLike(average, count.Call()))
	})
}

// ByTime works out the whole query for every few minutes, and averages those, so that each counts the same.
func (d Draft) ByTime() Draft { return d.with(syntax.Build("avg_over_time(A[1d:5m])", d.everyStep())) }

// CappedByTime is ByTime with no step below 0 or above 1.
func (d Draft) CappedByTime() Draft {
	return d.with(syntax.Build("avg_over_time((clamp(A, 0, 1) >= 0)[1d:5m])", d.everyStep()))
}

func (d Draft) everyStep() syntax.Expr {
	return mapRollups(d.expr, func(r syntax.Rollup) syntax.Expr {
		if r.IsSubquery() && r.Function == "avg_over_time" {
			return r.Expr
		}
		return r.Over(step)
	})
}

// ByTotals replaces a ratio of daily averages by that of the same amounts, added up every few minutes.
func (d Draft) ByTotals() Draft {
	isAverages := func(side syntax.Expr) bool {
		return isTotal(side) && syntax.ValueHas(side, func(node syntax.Expr) bool {
			r, ok := syntax.AsRollup(node)
			return ok && r.Function == "avg_over_time"
		})
	}
	total := func(side syntax.Expr) syntax.Expr {
		return syntax.Build("sum_over_time(A[1d:5m])", d.with(side).everyStep())
	}
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio != nil && !at.inSubquery && isAverages(ratio.Left) && isAverages(ratio.Right) {
			return withSides(ratio, total(ratio.Left), total(ratio.Right))
		}
		return nil
	})
}

// EveryMinute gives a step of a minute to each subquery that skips samples.
func (d Draft) EveryMinute() Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !r.IsSubquery() || syntax.Length(r.Step) <= max(time.Minute, spanRead(r.Expr)) {
			return nil
		}
		r.Step = syntax.Duration(time.Minute)
		return r.Call()
	})
}

// WithStepOfAtLeast lengthens the step of each subquery, and the windows in it that would then skip samples.
func (d Draft) WithStepOfAtLeast(least time.Duration) Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !r.IsSubquery() || syntax.Length(r.Step) >= least {
			return nil
		}
		r.Step = syntax.Duration(least)
		r.Expr = mapRollups(r.Expr, func(inner syntax.Rollup) syntax.Expr {
			return inner.Over(max(syntax.Length(inner.Window), least))
		})
		return r.Call()
	})
}
