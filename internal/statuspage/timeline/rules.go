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

	// SampleStep is the step at which the times of samples are read, to measure the gaps in an outage.
	SampleStep = 15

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

// Rules says how the rows of a group are read and judged. Its lengths are in seconds.
type Rules struct {
	Window      int64   // an outage needs a window this long that is below target. It divides a day.
	Target      float64 // the lowest share that is on target
	RetireAfter int64   // a row with no data for this long is retired
	// IsRough means that each reading is a whole window, so that its times are right only to a window.
	IsRough bool
}

// Step returns the time that one reading covers. It divides the window, and is at most a minute unless the rules are rough.
func (r Rules) Step() int64 {
	if r.IsRough {
		return r.Window
	}
	step := min(r.Window, minute)
	for r.Window%step != 0 {
		step--
	}
	return step
}

// LongestInterval returns the longest time between two samples that is not a gap, with a minute for jitter.
func (r Rules) LongestInterval() int64 { return max(r.Window, slowSamples) + minute }

// UsesSamples reports whether Points.Samples can make the downtime more exact.
func (r Rules) UsesSamples() bool {
	return !r.IsRough && r.Step() > SampleStep && r.Step()%SampleStep == 0
}

// Recent returns the period that a round reads. It goes back far enough for a window to be judged again with its late samples.
func (r Rules) Recent(now int64) Period {
	tick := r.Step()
	if r.IsRough {
		tick = minute // Between two of its steps, a rough group gets one more reading.
	}
	now -= now % tick
	return Period{now - max(r.Window, slowSamples) - lateSamples, now}
}

// Range returns the times at which to ask for a period: the multiples of step in it and around it, up to limit.
// The margins let Read judge the period's edges. Some frontends move a range that is not on multiples of its step.
func (r Rules) Range(p Period, step, limit int64) series.Range {
	start := p.From - r.LongestInterval()
	end := min(p.To+r.LongestInterval(), limit)
	return series.Range{Start: start - start%step, End: end - end%step, Step: step}
}

// IsBelowTarget reports whether a value is a share, and below the target.
func (r Rules) IsBelowTarget(value float64) bool { return Share(value) < r.Target-series.Epsilon }

// firstWindow returns the end of whichever of two bad windows gives an outage its id; 0 stands for none.
// Subscribers hold ids that come from the first bad window on a multiple of its length, so such a one wins.
func (r Rules) firstWindow(earlier, later int64) int64 {
	if earlier == 0 || earlier%r.Window != 0 && later != 0 && later%r.Window == 0 {
		return later
	}
	return earlier
}
