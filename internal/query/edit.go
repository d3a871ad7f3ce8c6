package query

import (
	"cmp"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Memory is how long a row is remembered once a series that it depends on has gone: its info series, or the one that
// "default" stands in for. Each query reads that far back for such a series, so it is no longer than a bad outage.
const Memory = 7 * syntax.Day

// edit is a change to each one-day window of a shortenable query.
type edit struct {
	window          time.Duration
	counterFunction string // replaces increase and rate, unless it is empty
}

func (e edit) apply(expr syntax.Expr) syntax.Expr {
	return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
		if join, ok := syntax.AsInfoJoin(node); ok {
			return join.With(e.apply(join.Values), lastSeen(join))
		}
		rollup, ok := syntax.AsRollup(node)
		switch {
		case !ok:
			return nil
		case rollup.IsSubquery():
			return e.applyToSubquery(rollup)
		case rollup.ReadsCounter():
			rollup.Function = cmp.Or(e.counterFunction, rollup.Function)
		}
		return rollup.Over(e.window)
	})
}

// applyToSubquery gives each window a point, whatever the step. So readings count a short outage that falls between two of a day's points.
func (e edit) applyToSubquery(r syntax.Rollup) syntax.Expr {
	r.Expr = WithoutDefault(r.Expr, Memory)
	r.Step = syntax.Duration(min(syntax.Length(r.Step), e.window))
	return r.Over(e.window - time.Millisecond) // Prometheus 2 takes in both ends, so a point would count in two windows.
}

// lastSeen returns the series of a join's info side, each with about the time at which it was last seen as its value.
// A host that is down has no info series, and its address may have had another name before.
func lastSeen(join syntax.InfoJoin) syntax.Expr {
	const step = 15 * time.Minute // A shorter one would make the week most of the store's work in each round.
	seenWithin := func(window time.Duration) syntax.Expr { return syntax.Build("A * 0 + time()", join.InfoOver(window)) }
	earlier := lastWithin(seenWithin(step), max(Memory, join.InfoWindow()), step)
	return syntax.Build("A or B - C", seenWithin(coarseStep), earlier, &metricsql.NumberExpr{N: step.Seconds()})
}

// WithoutDefault replaces each "x default 0" by PromQL that fills the gaps of x for some time after its last point.
// VictoriaMetrics fills those series that have a point anywhere in the range, so the result would depend on the range.
func WithoutDefault(expr syntax.Expr, remember time.Duration) syntax.Expr {
	return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
		fill := syntax.Operator(node, "default")
		if fill == nil || !syntax.IsScalar(fill.Right) {
			return nil
		}
		gaps := syntax.Build("0 * A", lastWithin(fill.Left, remember, coarseStep))
		if !syntax.IsNumber(fill.Right, 0) {
			gaps = syntax.Build("A + B", gaps, fill.Right)
		}
		return OrElse(fill.Left, gaps)
	})
}

// OrElse returns "expr or gaps", for gaps that have no __name__. It drops that of expr, which would make two series of one.
func OrElse(expr, gaps syntax.Expr) syntax.Expr {
	source := expr
	if filter := syntax.Operator(expr, "and", "unless"); filter != nil {
		source = filter.Left
	}
	if _, isAggregate := source.(*metricsql.AggrFuncExpr); !isAggregate {
		expr = syntax.Build("1 * A", expr)
	}
	return syntax.Build("A or B", expr, gaps)
}

// coarseStep is the longest step at which a subquery sees every series, since Prometheus looks back that far for a sample.
const coarseStep = 5 * time.Minute

func lastWithin(expr syntax.Expr, window, step time.Duration) syntax.Expr {
	return &metricsql.FuncExpr{
		Name: "last_over_time",
		Args: []syntax.Expr{
			&metricsql.RollupExpr{Expr: expr, Window: syntax.Duration(window), Step: syntax.Duration(step)},
		},
	}
}

// Flattened replaces each avg_over_time(share[1d:5m]) whose share has a short window by that share over a day.
// Such a subquery only weighs the day by time. Without it the share can be read for single minutes.
func Flattened(expr syntax.Expr) syntax.Expr {
	return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
		outer, ok := syntax.AsRollup(node)
		if !ok || !outer.IsSubquery() {
			return nil
		}
		isFlat := outer.Function == "avg_over_time"
		daily := syntax.Rewrite(outer.Expr, func(node syntax.Expr) syntax.Expr {
			inner, ok := syntax.AsRollup(node)
			if !ok {
				return nil
			}
			isFlat = isFlat && !inner.IsSubquery() && inner.Window != nil &&
				syntax.Length(outer.Step) <= syntax.Length(inner.Window) && syntax.Length(inner.Window) <= LongestLookback
			return inner.Over(syntax.Day)
		})
		q, err := quantityOf(daily)
		if !isFlat || err != nil || q != share {
			return node
		}
		return daily
	})
}

// withoutHistograms replaces each function of a histogram by something with the same labels, which takes plain numbers too.
func withoutHistograms(expr syntax.Expr) syntax.Expr {
	return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
		if rollup, ok := syntax.AsRollup(node); ok && rollup.IsSubquery() {
			return node
		}
		call, ok := node.(*metricsql.FuncExpr)
		switch {
		case !ok || len(call.Args) == 0:
		case isHistogramTotal(call.Name):
			return call.Args[0]
		case syntax.IsOneOf(call.Name, "histogram_fraction"):
			return syntax.Build("sum without (le) (A)", call.Args[len(call.Args)-1])
		}
		return nil
	})
}
