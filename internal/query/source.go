package query

import (
	"fmt"
	"slices"
	"time"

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
func (s Source) Readings(step time.Duration) string {
	if s.IsOwn {
		return s.Text
	}
	expr, _ := syntax.Parse(s.Text) // CheckShortenable has had it
	expr = flattened(expr)
	share := edit{window: step}.text(expr)
	isShort := len(share) <= MaxBytes/8 // so it can be repeated
	if !readsCounter(expr) || !isShort {
		return share
	}
	hasSample := edit{window: step, counterFunction: "count_over_time"}.text(withoutHistograms(expr))
	// On Prometheus, increase and rate give nothing for a step with one sample.
	lastTwoSamples := edit{window: 2 * s.LongestInterval, counterFunction: "irate"}.text(expr)
	return fmt.Sprintf("%s or (%s and %s and on () %s) or (%[3]s * 0 - Inf)", share, lastTwoSamples, hasSample, onPrometheus)
}

// readsCounter reports whether a query's value comes from increase or rate. It does not look into a subquery.
func readsCounter(expr syntax.Expr) bool {
	rollup, ok := syntax.AsRollup(expr)
	if ok {
		return rollup.ReadsCounter()
	}
	return slices.ContainsFunc(syntax.ValueParts(expr), readsCounter)
}
