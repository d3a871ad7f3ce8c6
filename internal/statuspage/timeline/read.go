package timeline

import (
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// Points is what the store has said about one row, over the Rules.Range of a period. Each list is in order of time.
type Points struct {
	Readings []series.Point // the share in each step that has a sample
	Windows  BadWindows
	Samples  []series.Point // optional: a point at each SampleStep that has a sample
}

// reading is one step of a row, stretched back over the time since the one before.
type reading struct {
	span
	value float64
}

// stretch is a run of readings below target, with no good one and no long gap among them.
// Either each of them would put a window below target by itself, or none would.
type stretch struct {
	Period
	first, last int // its readings
	downtime    float64
	isStray     bool  // it is so short and so slight that it may be a background error
	judgedAt    int64 // 0 while no window has made it an outage
}

// Read returns a row's timeline for a period of the past.
func (r Rules) Read(p Period, points Points) Timeline {
	readings, _ := r.classify(points)
	return r.assemble(p, readings, points.Samples)
}

// ReadRecent is Read for a period that ends now. It also returns the row's value now, or NaN if it has fallen silent.
func (r Rules) ReadRecent(p Period, points Points) (_ Timeline, now float64) {
	readings, failures := r.classify(points)
	now = r.latest(readings, r.spacing(points.Readings, r.Step()), p.To)
	// A row that keeps failing has not recovered until a whole window is good. Nor does one reading say how bad it is.
	window := points.Windows.last
	if int64(window.Time) == p.To && r.isFlapping(failures, p.To) && !math.IsNaN(now) {
		last := failures[len(failures)-1]
		markAsOutage(readings[last.last:], last.judgedAt)
		now = window.Value
	}
	return r.assemble(p, readings, points.Samples), now
}

// classify gives each reading its time and its kind, and returns the stretches that belong to outages.
// The windows decide whether there is an outage, so that errors within target make none. The readings then place it.
func (r Rules) classify(points Points) (readings []reading, failures []stretch) {
	intervals := r.spacing(points.Readings, r.Step())
	readings = make([]reading, len(points.Readings))
	for i, point := range points.Readings {
		readings[i] = reading{span{Period: intervals.covers(i), kind: good}, point.Value}
		if math.IsNaN(Share(point.Value)) {
			readings[i].kind = idle
		}
	}
	failures = r.judge(r.stretches(readings), points.Windows)
	for i, s := range failures {
		if i+1 < len(failures) && r.isPause(s, failures[i+1]) {
			s.last = failures[i+1].first - 1
		}
		markAsOutage(readings[s.first:s.last+1], s.judgedAt)
	}
	return readings, failures
}

func (r Rules) assemble(p Period, readings []reading, samples []series.Point) Timeline {
	r.weighBySamples(readings, samples)
	var spans []span
	for _, reading := range readings {
		spans = extend(spans, reading.cut(p))
	}
	return Timeline{spans}
}

func (r Rules) stretches(readings []reading) (all []stretch) {
	isOpen := false
	for i, reading := range readings {
		if !r.IsBelowTarget(reading.value) {
			isOpen = isOpen && reading.kind == idle
			continue
		}
		if isOpen {
			before := readings[all[len(all)-1].last]
			isOpen = reading.From-before.To < r.Window && r.isEnough(reading.lost()) == r.isEnough(before.lost())
		}
		if !isOpen {
			all = append(all, stretch{Period: reading.Period, first: i})
			isOpen = true
		}
		s := &all[len(all)-1]
		s.To = reading.To
		s.last = i
		s.downtime += reading.lost()
	}
	for i, s := range all {
		// A rough reading is a whole window. And where an outage has only eased, no good reading has come yet.
		goesOn := i > 0 && all[i-1].last+1 == s.first && s.last == len(readings)-1
		all[i].isStray = !r.IsRough && !goesOn && s.last-s.first < 2 && !r.isEnough(s.downtime)
	}
	return all
}

// lost returns the seconds of the reading that the row was not up.
func (r reading) lost() float64 { return (1 - Share(r.value)) * float64(r.Secs()) }

// isEnough reports whether some downtime would put a window below target by itself.
func (r Rules) isEnough(downtime float64) bool { return downtime > (1-r.Target)*float64(r.Window) }

// judge returns the stretches that have put a window below target. Stray ones count only in a window that has no other,
// or a background error just before or after an outage would lengthen it.
func (r Rules) judge(stretches []stretch, windows BadWindows) []stretch {
	rest := stretches
	for end := range windows.ends(r.Step()) {
		for len(rest) > 0 && rest[0].To <= end-r.Window {
			rest = rest[1:]
		}
		within := rest
		if after := slices.IndexFunc(rest, func(s stretch) bool { return s.From >= end }); after >= 0 {
			within = rest[:after]
		}
		hasCulprit := slices.ContainsFunc(within, func(s stretch) bool { return !s.isStray })
		for i, s := range within {
			if !s.isStray || !hasCulprit {
				within[i].judgedAt = r.firstWindow(s.judgedAt, end)
			}
		}
	}
	return slices.DeleteFunc(stretches, func(s stretch) bool { return s.judgedAt == 0 })
}

// isPause reports whether two failures are less than a window apart, and so belong to one outage.
func (r Rules) isPause(earlier, later stretch) bool { return later.From-earlier.To < r.Window }

// isFlapping reports whether the row has failed three times with only pauses between, the last within a window of now.
func (r Rules) isFlapping(failures []stretch, now int64) bool {
	n := len(failures)
	return n >= 3 && r.isPause(failures[n-3], failures[n-2]) && r.isPause(failures[n-2], failures[n-1]) && now-failures[n-1].To < r.Window
}

func markAsOutage(readings []reading, judgedAt int64) {
	for i, reading := range readings {
		if reading.kind != idle {
			readings[i].kind = bad
			readings[i].downtime = reading.lost()
			readings[i].judgedAt = judgedAt
			readings[i].firstSecs = uint16(min(reading.Secs(), math.MaxUint16))
		}
	}
}

// weighBySamples corrects the downtime of readings that samples fill only in part, as at the edges of a gap.
func (r Rules) weighBySamples(readings []reading, samples []series.Point) {
	intervals := r.spacing(samples, SampleStep)
	step := r.Step()
	next := 0
	for i, reading := range readings {
		secs := int64(0)
		for ; next < len(samples) && int64(samples[next].Time) <= reading.To; next++ {
			if int64(samples[next].Time) > reading.To-step {
				secs += intervals.covers(next).Secs()
			}
		}
		if secs > 0 {
			readings[i].downtime *= float64(secs) / float64(reading.Secs())
		}
	}
}

// latest returns the last share that is still fresh at now. With none, it returns any fresh value out of range, or else NaN.
func (r Rules) latest(readings []reading, intervals spacing, now int64) float64 {
	value := math.NaN()
	for i, reading := range slices.Backward(readings) {
		age := now - reading.To
		switch {
		case r.IsRough && age > 0, age >= max(r.Window, intervals.patience(i)): // A rough reading has looked back a window already.
			return value
		case reading.kind != idle:
			return reading.value
		case math.IsNaN(value) && !math.IsInf(reading.value, 0):
			value = reading.value
		}
	}
	return value
}
