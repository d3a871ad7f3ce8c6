package timeline

import (
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// Reader turns readings into timelines. It is not safe for concurrent use.
type Reader struct {
	Rules
	readings []Span // kept from row to row, since a day of a fleet would otherwise be gigabytes of garbage
}

// Read returns a row's timeline for a period, from its points over the Range of that period.
func (r *Reader) Read(p Period, points []series.Point) Timeline {
	r.readings = r.appendReadings(r.readings[:0], points)
	r.markBad(r.readings)

	var b builder
	var before Span
	for _, reading := range r.readings {
		goesOn := before.isBad() && before.To == reading.From
		if reading.isBad() && !goesOn {
			reading.Kind = Onset
		}
		b.add(reading.cut(p))
		before = reading
	}
	return b.timeline()
}

// appendReadings gives each point the time since the one before. After a gap it gets one step, and the gap stays unknown.
// A value that is no share is passed over.
func (r Rules) appendReadings(readings []Span, points []series.Point) []Span {
	step := r.Step()
	longest := r.LongestInterval()
	allowed := LossAt(r.Target)
	var before int64
	for _, point := range points {
		reading := Span{Period: Period{before, int64(point.Time)}, Kind: Good}
		if reading.Secs() > longest {
			reading.From = reading.To - step
		}
		share := Share(point.Value)
		switch {
		case IsIdle(point.Value):
			reading.Kind = Idle
		case math.IsNaN(share):
			continue
		default:
			reading.Loss = LossAt(share)
		}
		if reading.Loss > allowed {
			reading.Kind = Slight
		}
		readings = append(readings, reading)
		before = reading.To
	}
	return readings
}

// markBad marks the readings below target that put a window below target: one by itself, or several slighter ones together.
// The two sorts are judged apart, or a background error just before or after an outage would lengthen it.
func (r Rules) markBad(readings []Span) {
	length := r.Window
	if r.ReadsWindows {
		length = r.Step()
	}
	allowed := int64(LossAt(r.Target)+1) * length // with room for the rounding of each loss
	isEnough := func(s Span) bool { return int64(s.Loss)*min(s.Secs(), length) > allowed }

	for i, last := range readings {
		if last.Loss == 0 {
			continue
		}
		if isEnough(last) {
			readings[i].Kind = Bad
			continue
		}
		window := Period{last.To - length, last.To}
		first := i
		var lost int64
		for j, s := range slices.Backward(readings[:i+1]) {
			if !s.Overlaps(window) {
				break
			}
			if !isEnough(s) {
				lost += s.cut(window).lostNanos()
			}
			first = j
		}
		for j := first; j <= i && lost > allowed; j++ {
			if readings[j].Kind == Slight {
				readings[j].Kind = Bad
			}
		}
	}
}
