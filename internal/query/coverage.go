package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
)

// day is the step at which every query runs, and so the window of a function that names none.
const day = 24 * time.Hour

// coverageWarning warns about a daily query that reads half of each day or less, and so would miss outages.
func coverageWarning(expr metricsql.Expr) string {
	span := spanRead(expr)
	if span > day/2 {
		return ""
	}
	reads := "isolated moments"
	if span > 0 {
		reads = span.String()
	}
	return fmt.Sprintf("the query reads only %s of each day, so most of each day is ignored; "+
		"cover the whole day, as in: avg_over_time(metric[1d]), or with a short step: avg_over_time((expression)[1d:5m])", reads)
}

// windowWarning warns about a current query that reads more or less time than the group's window.
func windowWarning(expr metricsql.Expr, window time.Duration) (warning string) {
	// Reading only the last sample is fine for a window of up to a minute, which holds little else.
	if span := spanRead(expr); span < window && (span > 0 || window > time.Minute) {
		warning = fmt.Sprintf("the query reads less than the group's window of %s, so short outages will be missed or overstated; "+
			`write [%[1]s] in it, or lower "window"`, format.Window(window))
	}
	metricsql.VisitAll(expr, func(node metricsql.Expr) {
		if rollup, ok := node.(*metricsql.RollupExpr); ok && rollup.Window.Duration(window.Milliseconds()) > window.Milliseconds() {
			warning = fmt.Sprintf("the query looks back further than the group's window of %s, so outages will seem to last longer; "+
				`shorten its windows, or raise "window"`, format.Window(window))
		}
	})
	return warning
}

// spanRead returns how much time goes into one value of expr. If its parts differ, the shortest counts.
func spanRead(expr metricsql.Expr) time.Duration {
	switch e := expr.(type) {
	case *metricsql.MetricExpr:
		return 0
	case *metricsql.RollupExpr:
		return spanRead(e.Expr) // with no function around it, a window yields its last value
	case *metricsql.AggrFuncExpr:
		return shortestSpan(e.Args...)
	case *metricsql.FuncExpr:
		if i := metricsql.GetRollupArgIdx(e); i >= 0 && i < len(e.Args) && !picksOneSample(e.Name) {
			return rollupSpan(e.Args[i])
		}
		return shortestSpan(e.Args...)
	case *metricsql.BinaryOpExpr:
		// Ignore the side of a filter or join that only picks series or lends labels. One moment is enough for that.
		switch {
		case isFilter(e.Op), strings.EqualFold(e.JoinModifier.Op, "group_left"):
			return spanRead(e.Left)
		case strings.EqualFold(e.JoinModifier.Op, "group_right"):
			return spanRead(e.Right)
		}
		return shortestSpan(e.Left, e.Right)
	}
	return day
}

// rollupSpan is spanRead for the argument of a function such as avg_over_time.
func rollupSpan(arg metricsql.Expr) time.Duration {
	rollup := asRollup(arg)
	window := durationOrDay(rollup.Window)
	if _, isSelector := rollup.Expr.(*metricsql.MetricExpr); isSelector && !rollup.ForSubquery() {
		return window
	}
	if step := durationOrDay(rollup.Step); step >= window || step > time.Hour {
		// With so few points, the subquery sees only the time that each point reads by itself.
		return min(day, spanRead(rollup.Expr)*max(1, window/step))
	}
	return window + spanRead(rollup.Expr)
}

func durationOrDay(d *metricsql.DurationExpr) time.Duration {
	if ms := d.Duration(day.Milliseconds()); ms > 0 {
		return min(day, time.Duration(ms)*time.Millisecond)
	}
	return day
}

func shortestSpan(exprs ...metricsql.Expr) time.Duration {
	shortest := day
	for _, expr := range exprs {
		shortest = min(shortest, spanRead(expr))
	}
	return shortest
}

func picksOneSample(function string) bool {
	return isOneOf(function, "last_over_time", "first_over_time", "default_rollup", "irate", "idelta", "ideriv")
}
