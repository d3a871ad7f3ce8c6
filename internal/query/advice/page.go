package advice

import (
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// shortenable takes a query that is right for whole days one step towards one that holds for a part of a day too.
// It returns nil if it knows no such step.
func shortenable(expr syntax.Expr) syntax.Expr {
	for _, replace := range []func(syntax.Expr) syntax.Expr{withoutFixedDivisor, withoutDailyJudgement, infoAsJoin} {
		if mended := rewrite(expr, func(node syntax.Expr, at place) syntax.Expr {
			if at.inSubquery {
				return nil
			}
			return replace(node)
		}); mended != nil {
			return mended
		}
	}
	mended := mapReads(expr, asDailyAverage, func(selector syntax.Expr) syntax.Expr {
		rollup, _ := syntax.AsRollup(syntax.Build("last_over_time(A)", selector))
		return asDailyAverage(rollup)
	})
	if isSame(mended, expr) || !isShare(expr) {
		return nil
	}
	return mended
}

// asDailyAverage returns the call that reads all of the day that r is about, and no other time.
func asDailyAverage(r syntax.Rollup) syntax.Expr {
	if query.RecordedOver(r.Expr) > query.LongestLookback {
		short := shortRule(r.Expr)
		if short == nil {
			return r.Call()
		}
		r.Expr = short
	}
	if syntax.IsOneOf(r.Function, "min_over_time", "max_over_time") {
		r.Function = "avg_over_time"
	}
	r.Offset = nil
	r.At = nil
	if r.IsSubquery() {
		r.Expr = rewriteOrKeep(r.Expr, func(node syntax.Expr, _ place) syntax.Expr {
			inner, ok := syntax.AsRollup(node)
			if ok && inner.Window != nil && syntax.Length(inner.Window) > query.LongestLookback {
				return inner.Over(step)
			}
			return nil
		})
	}
	return overADay(r)
}

// withoutDailyJudgement removes what picks, rounds or judges whole days. For other nodes it returns nil.
func withoutDailyJudgement(node syntax.Expr) syntax.Expr {
	switch e := node.(type) {
	case *metricsql.AggrFuncExpr:
		if syntax.HasPrefix(e.Name, "topk", "bottomk", "limit") && len(e.Args) == 2 {
			return e.Args[1]
		}
	case *metricsql.FuncExpr:
		if syntax.IsOneOf(e.Name, "round") && len(e.Args) > 0 {
			return e.Args[0]
		}
	case *metricsql.BinaryOpExpr:
		if e.Bool {
			return sampled(e)
		}
		if e.Op == "default" && syntax.IsScalar(e.Right) || e.Op == "<=" && syntax.IsNumber(e.Right, 1) {
			return e.Left
		}
	}
	shifted, ok := node.(*metricsql.RollupExpr)
	if ok && shifted.Window == nil && !shifted.ForSubquery() {
		return shifted.Expr
	}
	return nil
}

// withoutFixedDivisor replaces a sum that is divided by what a whole day should have. For other nodes it returns nil.
func withoutFixedDivisor(node syntax.Expr) syntax.Expr {
	ratio := syntax.Operator(node, "/")
	if ratio == nil {
		return nil
	}
	perDay, isFixed := ratio.Right.(*metricsql.NumberExpr)
	aggregate, isAggregate := ratio.Left.(*metricsql.AggrFuncExpr)
	if !isFixed || !isAggregate || len(aggregate.Args) != 1 || perDay.N < 24 {
		return nil
	}
	r, isRollup := syntax.AsRollup(aggregate.Args[0])
	if !isRollup {
		return nil
	}
	by := func(function string, arg syntax.Expr) syntax.Expr {
		return &metricsql.AggrFuncExpr{Name: function, Args: []syntax.Expr{arg}, Modifier: aggregate.Modifier}
	}
	// A sample is overdue after twice its interval.
	overdue := max(2*time.Minute, time.Duration(2*float64(day)/perDay.N).Round(time.Minute))
	switch {
	case r.Function == "increase" && perDay.N == day.Seconds(): // It counts seconds.
		r.Function = "rate"
		return sampled(by(aggregate.Name, r.Call()))
	case r.Function == "sum_over_time" && r.IsSubquery():
		return syntax.Build("avg_over_time(A[1d:5m])", query.Filled(by("avg", r.Expr), syntax.Build("0"), day))
	case r.IsSubquery() || overdue > query.LongestLookback:
		return nil
	case r.Function == "sum_over_time":
		r.Function = "avg_over_time"
		return silenceAsDowntime(by("avg", r.Over(overdue)), by("avg", r.Over(day)))
	case r.Function == "count_over_time":
		r.Function = "present_over_time"
		return silenceAsDowntime(by("max", r.Over(overdue)), by("max", r.Over(day)))
	}
	return nil
}

// silenceAsDowntime returns the average over a day of a row's recent value, which is 0 while it has samples only in the longer time.
func silenceAsDowntime(recent, longer syntax.Expr) syntax.Expr {
	return syntax.Build("avg_over_time((A or 0 * B)[1d:5m])", recent, longer)
}

// infoAsJoin writes out the join that Prometheus's info(x, {label=~".+"}) stands for. For other nodes it returns nil.
func infoAsJoin(node syntax.Expr) syntax.Expr {
	call, ok := node.(*metricsql.FuncExpr)
	if !ok || call.Name != "info" || len(call.Args) != 2 {
		return nil
	}
	join := syntax.Operator(syntax.Build("A * on (instance, job) group_left () B", call.Args[0], call.Args[1]), "*")
	join.Right = syntax.MapFilters(join.Right, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		if syntax.MetricName(call.Args[1]) == "" {
			filters = slices.Insert(filters, 0, metricsql.LabelFilter{Label: "__name__", Value: "target_info"})
		}
		for _, filter := range filters[1:] {
			join.JoinModifier.Args = append(join.JoinModifier.Args, filter.Label)
		}
		return filters
	})
	return join
}
