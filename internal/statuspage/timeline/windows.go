package timeline

import (
	"iter"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// BadWindows is the windows in which a row was below target. One window ends at each step, so they overlap.
// They are held as runs, since a fleet that is down for a day has millions.
type BadWindows struct {
	runs []Period // from the end of a run's first window to the end of its last
	last series.Point
}

// AddWindows returns the bad windows with those among some later points. A point describes the window that ends at its time.
func (r Rules) AddWindows(bad BadWindows, points []series.Point) BadWindows {
	step := r.Step()
	for _, point := range points {
		if !r.IsBelowTarget(point.Value) {
			continue
		}
		end := int64(point.Time)
		last := len(bad.runs) - 1
		if last >= 0 && bad.runs[last].To == end-step {
			bad.runs[last].To = end
		} else {
			bad.runs = append(bad.runs, Period{end, end})
		}
		bad.last = point
	}
	return bad
}

// Extent returns the time from the end of the first window to the end of the last. It is zero if there is none.
func (b BadWindows) Extent() Period {
	if len(b.runs) == 0 {
		return Period{}
	}
	return Period{b.runs[0].From, b.runs[len(b.runs)-1].To}
}

func (b BadWindows) ends(step int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, run := range b.runs {
			for end := run.From; end <= run.To; end += step {
				if !yield(end) {
					return
				}
			}
		}
	}
}
