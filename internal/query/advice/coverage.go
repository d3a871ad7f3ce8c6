package advice

import (
	"fmt"
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

const (
	day = syntax.Day
	// step is that of the subqueries that we write. Every store takes it over 30 days, and it holds two samples of any usual scrape.
	step = 5 * time.Minute
)

// readsOneDay finds a query that reads half of each day or less, and so misses outages, or that reads several days.
func readsOneDay(expr syntax.Expr) finding {
	span := spanRead(expr)
	if span > day+query.LongestLookback {
		return finding{fmt.Sprintf("the query reads %s for each day, so an outage lowers the days after it too; make its windows [1d]",
			syntax.Print(syntax.Duration(span.Truncate(time.Hour)))), daily(expr)}
	}
	if span > day/2 {
		return finding{}
	}
	reads := "isolated moments"
	if span > 0 {
		reads = span.String()
	}
	found := finding{fmt.Sprintf("the query reads only %s of each day, so most of each day is ignored", reads), daily(expr)}
	if found.mended == nil {
		found.problem += "; write the share of a day that was good, as in: avg_over_time(metric[1d]), or avg_over_time((expression < bool limit)[1d:5m])"
	}
	return found
}

// readsItsOwnDay finds a query that is shifted by days. One that is shifted by hours may be meant for a time zone.
func readsItsOwnDay(expr syntax.Expr) finding {
	return mendedBy(expr, "the query has an offset of a day or more, so each day gets the value of another", func(node syntax.Expr, _ place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		offset := time.Duration(r.Offset.Duration(day.Milliseconds())) * time.Millisecond
		if !ok || offset.Abs() < day {
			return nil
		}
		r.Offset = nil
		return r.Call()
	})
}

// daily returns a query for a whole day that means what expr means for its own window or moment, or else nil.
func daily(expr syntax.Expr) syntax.Expr {
	readsMoments := false
	wide := mapReads(expr, func(r syntax.Rollup) syntax.Expr {
		readsMoments = readsMoments || r.PicksOneSample() && !r.ReadsCounter()
		return overADay(r)
	}, func(selector syntax.Expr) syntax.Expr {
		readsMoments = true
		return syntax.Build("avg_over_time(A[1d])", selector)
	})
	// Only sums and averages give the same before and after a day's average. A comparison, max, product or filter needs a subquery.
	needsSubquery := false
	rewrite(wide, func(node syntax.Expr, at place) syntax.Expr {
		aggregate, isAggregate := node.(*metricsql.AggrFuncExpr)
		isUneven := isAggregate && !syntax.IsOneOf(aggregate.Name, "sum", "avg") || isProduct(node) || isSeriesFilter(node)
		needsSubquery = needsSubquery || !at.inSubquery && (isThreshold(node) || readsMoments && isUneven)
		return nil
	})
	switch {
	case !isShare(expr):
		return nil
	case needsSubquery:
		return sampled(expr)
	}
	return wide
}

// isProduct reports whether node multiplies the values of two sets of series.
func isProduct(node syntax.Expr) bool {
	parts := syntax.ValueParts(node)
	return syntax.Operator(node, "*") != nil && len(parts) == 2 && !slices.ContainsFunc(parts, syntax.IsScalar)
}

func isSeriesFilter(node syntax.Expr) bool {
	_, isJoin := syntax.AsInfoJoin(node)
	return syntax.Operator(node, "and", "unless") != nil && !isJoin
}

// overADay returns the call that does for a day what r does for its window.
func overADay(r syntax.Rollup) syntax.Expr {
	switch {
	case syntax.IsOneOf(r.Function, "rate", "irate"):
		r.Function = "increase"
	case r.PicksOneSample():
		r.Function = "avg_over_time"
	}
	if r.IsSubquery() && syntax.Length(r.Step) > query.LongestLookback {
		r.Step = syntax.Duration(step)
	}
	return r.Over(day)
}

// sampled returns the average over a day of what expr says every few minutes.
func sampled(expr syntax.Expr) syntax.Expr {
	return syntax.Build("avg_over_time(A[1d:5m])", mapRollups(expr, func(r syntax.Rollup) syntax.Expr {
		if r.Function == "irate" {
			r.Function = "rate"
		}
		return r.Over(step)
	}))
}

// isShare reports whether expr may be a share, and not a rate or a latency.
func isShare(expr syntax.Expr) bool {
	if rollup, ok := syntax.AsRollup(expr); ok && rollup.ReadsCounter() {
		return false
	}
	call, isCall := expr.(*metricsql.FuncExpr)
	return syntax.Operator(expr, "/") != nil || isThreshold(expr) || isCall && syntax.IsOneOf(call.Name, "histogram_share", "histogram_fraction") ||
		!slices.ContainsFunc(syntax.ValueParts(expr), func(part syntax.Expr) bool { return !isShare(part) })
}

// windowWarning warns about a current query that reads more or less time than the group's window.
func windowWarning(expr syntax.Expr, window time.Duration) string {
	if syntax.ValueHas(expr, func(node syntax.Expr) bool {
		rollup, ok := node.(*metricsql.RollupExpr)
		return ok && rollup.Window.Duration(window.Milliseconds()) > window.Milliseconds()
	}) {
		return fmt.Sprintf("the query looks back further than the group's window of %s, so outages will seem to last longer; "+
			`shorten its windows, or raise "window"`, format.Window(window))
	}
	// Reading only the last sample is fine for a window of up to a minute, which holds little else.
	span := spanRead(expr)
	if span < window && (span > 0 || window > time.Minute) {
		return fmt.Sprintf("the query reads less than the group's window of %s, so short outages will be missed or overstated; "+
			`write [%[1]s] in it, or lower "window"`, format.Window(window))
	}
	return ""
}

// unlimited is the span of what reads no metric.
const unlimited = time.Duration(-1)

// spanRead returns how much time goes into one value of expr. If its parts differ, the shortest counts.
func spanRead(expr syntax.Expr) time.Duration {
	if span := shortestSpan(expr); span != unlimited {
		return span
	}
	return day
}

func shortestSpan(expr syntax.Expr) time.Duration {
	if isSelector(expr) {
		return query.RecordedOver(expr)
	}
	if rollup, ok := syntax.AsRollup(expr); ok && !rollup.PicksOneSample() {
		return rollupSpan(rollup)
	}
	shortest := unlimited
	for _, part := range syntax.ValueParts(expr) { // With no function around it, a window yields its last value.
		span := shortestSpan(part)
		if shortest == unlimited || span != unlimited && span < shortest {
			shortest = span
		}
	}
	return shortest
}

func rollupSpan(r syntax.Rollup) time.Duration {
	window := syntax.Length(r.Window)
	if step := syntax.Length(r.Step); r.IsSubquery() && (step >= window || step > query.LongestLookback) {
		// With so few points, the subquery sees only the time that each point reads by itself.
		return min(window, min(spanRead(r.Expr), day)*max(1, window/step))
	}
	return max(window, shortestSpan(r.Expr))
}
