package timeline

import (
	"math"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

const (
	minute = 60
	// slowSamples is the longest time between samples that needs no longer window.
	slowSamples = 5 * minute
	// lateSamples is how long a sample may take to reach the store and still be seen by the next round.
	lateSamples = 5 * minute
	// maxSteps is the most readings in a window. Each round reads a few windows of every row.
	maxSteps = 60

	// maxShare is the highest value that counts as 1. A ratio of counters can be a little over, when they are scraped apart.
	maxShare = 1.01
)

// Share returns a value as a share from 0 to 1, or NaN if it is too far outside that.
func Share(value float64) float64 {
	if value < -series.Epsilon || value > maxShare+series.Epsilon {
		return math.NaN()
	}
	return min(max(value, 0), 1)
}

// IsIdle reports whether a reading says that there were no requests.
// That is NaN, as 0/0 is, or −Inf, which the query for readings gives in its place, since VictoriaMetrics drops NaN.
func IsIdle(value float64) bool { return math.IsNaN(value) || math.IsInf(value, -1) }

// Rules says how the rows of a group are read and judged. Its lengths are in seconds.
type Rules struct {
	Window      int64   // an outage needs a window this long that is below target. It divides a day.
	Target      float64 // the lowest share that is on target
	RetireAfter int64   // a row with no data for this long is retired
	// ReadsWindows means that each reading is the share in a whole window, as that of the operator's own query is.
	ReadsWindows bool
	// FillsGaps means that the query may give 0 for a time with no samples.
	FillsGaps bool
}

// Step returns the time between two readings. It divides the window, and is a minute for the usual ones.
func (r Rules) Step() int64 {
	step := min(r.Window, max(minute, r.Window/maxSteps))
	for r.Window%step != 0 {
		step--
	}
	return step
}

// IsRough reports whether the times of outages are not right to a minute.
func (r Rules) IsRough() bool { return r.ReadsWindows || r.Step() > minute }

// LongestInterval returns the longest time between two readings that is not a gap, with some room for jitter.
func (r Rules) LongestInterval() int64 { return max(r.Window, slowSamples) + max(r.Step(), minute) }

// Margin returns how far before and after a period the readings go that decide about it.
func (r Rules) Margin() int64 { return r.Window + r.LongestInterval() }

// Recent returns the time before now about which the store may still change its answer, as when samples come late.
func (r Rules) Recent(now int64) Period {
	now -= now % r.Step()
	return Period{now - max(r.Window, slowSamples) - lateSamples, now}
}

// Range returns the times at which to ask for a period, with its margins, up to limit.
// They are multiples of the step, since some frontends move a range that is not.
func (r Rules) Range(p Period, limit int64) series.Range {
	step := r.Step()
	start := p.From - r.Margin()
	end := min(p.To+r.Margin(), limit)
	return series.Range{Start: start - start%step, End: end - end%step, Step: step}
}
