package timeline

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/series"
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

// covers returns the time for which a point stands: since the one before, or one usual interval if it follows a gap.
func (s spacing) covers(i int) Period {
	at := int64(s.points[i].Time)
	if i > 0 && (s.before(i) <= s.step || s.before(i) <= s.withJitter(s.usual(i))) {
		return Period{at - s.before(i), at}
	}
	return Period{at - s.usual(i), at}
}

// patience returns how long after a point the next one is overdue.
func (s spacing) patience(i int) int64 { return s.withJitter(s.usual(i + 1)) }

func (s spacing) before(i int) int64 { return int64(s.points[i].Time - s.points[i-1].Time) }

// withJitter returns the longest that an interval can seem. A sample near the edge of a step falls on either side of it.
func (s spacing) withJitter(interval int64) int64 { return interval + max(s.step, interval/2) }

// usual returns the interval in which the points around a point spend most of their time.
// It is a median weighted by length, since several series in one row give short intervals between the true ones.
func (s spacing) usual(i int) int64 {
	const neighbours = 5
	intervals, total := make([]int64, 0, 2*neighbours), int64(0)
	for j := max(i-neighbours, 1); j <= min(i+neighbours, len(s.points)-1); j++ {
		if interval := s.before(j); j != i && interval <= s.longest {
			intervals, total = append(intervals, interval), total+interval
		}
	}
	slices.Sort(intervals)
	sum := int64(0)
	for _, interval := range intervals {
		if sum += interval; 2*sum >= total {
			return max(interval, s.step)
		}
	}
	return s.step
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
