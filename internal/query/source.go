package query

import (
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Source makes the query for a group's readings.
type Source struct {
	// Text is a daily query that CheckShortenable accepts, or else the operator's own query for one window.
	Text  string
	IsOwn bool // it is the operator's own, so it is sent as it is, and is not parsed
	// LongestInterval is the longest time between two samples that is not a gap.
	LongestInterval time.Duration
}

// onPrometheus has a value only on a store that keeps NaN. VictoriaMetrics does not, and so skips what is
// joined to it with "and". It takes that short cut only if the sum is by some label.
const onPrometheus = "sum by (none) (vector(NaN))"

// Readings returns the query for each row's share in one step, which may be too short to hold a sample.
// A row has a point where it has a sample. The point is NaN or −Inf if its counters stood still.
// So only a ratio of counters tells a time with no requests from one with no data, and not if it drops such a time, as with ">= 0".
// Readings weigh a day by time, where a daily ratio of requests weighs it by traffic, so the two can differ widely.
func (s Source) Readings(step time.Duration) string {
	if s.IsOwn {
		return s.Text
	}
	expr, _ := syntax.Parse(s.Text) // CheckShortenable has had it
	expr = Flattened(expr)
	text := syntax.Print(s.readings(expr, step))
	if len(text) > MaxBytes {
		return syntax.Print(edit{window: step}.apply(expr))
	}
	return text
}

// readings shortens a query, and gives each share of counters in it a point for every step that has a sample.
// Each gets its own, since the value of a gauge beside it would hide that it has none.
func (s Source) readings(expr syntax.Expr, step time.Duration) syntax.Expr {
	share := edit{window: step}.apply(expr)
	_, isAggregate := expr.(*metricsql.AggrFuncExpr)
	hasAlternatives := isAggregate || syntax.IsCall(expr, "label_join", "label_replace") || syntax.Operator(expr, "or") != nil
	switch {
	case !reads(expr, isCounter):
		return share
	case hasAlternatives && reads(expr, isGauge):
		return syntax.MapChildren(expr, func(part syntax.Expr) syntax.Expr { return s.readings(part, step) })
	}
	hasSample := edit{window: step, counterFunction: "count_over_time"}.apply(withoutHistograms(expr))
	// On Prometheus, increase and rate give nothing for a step with one sample.
	lastTwoSamples := edit{window: 2 * s.LongestInterval, counterFunction: "irate"}.apply(expr)
	return syntax.Build("A or (B and C and on () "+onPrometheus+") or (C * 0 - Inf)", share, lastTwoSamples, hasSample)
}

// reads reports whether a query's value comes from a kind of call. It does not look into a subquery.
func reads(expr syntax.Expr, isKind func(syntax.Rollup) bool) bool {
	rollup, ok := syntax.AsRollup(expr)
	if ok {
		return isKind(rollup)
	}
	return slices.ContainsFunc(syntax.ValueParts(expr), func(part syntax.Expr) bool { return reads(part, isKind) })
}

func isCounter(r syntax.Rollup) bool { return r.ReadsCounter() }

func isGauge(r syntax.Rollup) bool { return !r.ReadsCounter() }
