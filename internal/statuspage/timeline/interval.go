package timeline

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// spacing tells the gaps in a row's points from the time between its samples. No setting gives that time,
// and it differs from row to row, so it is judged from the points nearby.
type spacing struct {
	points  []series.Point
	step    int64 // of the points
	longest int64 // the longest interval that is not a gap
}

func (r Rules) spacing(points []series.Point, step int64) spacing {
	return spacing{points: points, step: step, longest: r.LongestInterval()}
}

// covers returns the time for which a point stands: since the one before, or the median interval if it follows a gap.
func (s spacing) covers(i int) Period {
	at := int64(s.points[i].Time)
	if i > 0 && s.before(i) <= s.step {
		return Period{at - s.before(i), at}
	}
	others := s.nearby(i)
	if i > 0 && s.before(i) <= s.longestRegular(others) {
		return Period{at - s.before(i), at}
	}
	return Period{at - others[(len(others)-1)/2], at}
}

// patience returns how long after a point the next one is overdue.
func (s spacing) patience(i int) int64 { return s.longestRegular(s.nearby(i + 1)) }

func (s spacing) before(i int) int64 { return int64(s.points[i].Time - s.points[i-1].Time) }

// nearby returns the intervals around a point that may be no gaps, shortest first. With none, it returns one step.
func (s spacing) nearby(i int) []int64 {
	const neighbours = 5
	intervals := make([]int64, 0, 2*neighbours)
	for j := max(i-neighbours, 1); j <= min(i+neighbours, len(s.points)-1); j++ {
		if interval := s.before(j); j != i && interval <= s.longest {
			intervals = append(intervals, max(interval, s.step))
		}
	}
	if len(intervals) == 0 {
		return []int64{s.step}
	}
	slices.Sort(intervals)
	return intervals
}

// longestRegular returns the longest interval that is no gap among some others. It starts from the one in which they spend
// most of their time, since several series in one row give short intervals between the true ones.
func (s spacing) longestRegular(intervals []int64) int64 {
	var total, sum, usual int64
	for _, interval := range intervals {
		total += interval
	}
	for _, usual = range intervals {
		sum += usual
		if 2*sum >= total {
			break
		}
	}
	return usual + max(s.step, usual/2) // With jitter, a sample near the edge of a step falls on either side of it.
}

// IsSlow reports whether a row's samples, as in Points.Samples, are so far apart that each has a reading of its own.
func (r Rules) IsSlow(samples []series.Point) bool {
	for i := 1; i < len(samples); i++ {
		if int64(samples[i].Time-samples[i-1].Time) < r.Step()-SampleStep {
			return false
		}
	}
	return len(samples) > 0
}
