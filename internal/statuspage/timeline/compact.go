package timeline

import (
	"iter"
)

const (
	quarter = 15 * minute // Every time zone's midnight falls on a quarter of an hour.

	// A day with more spans than quarters has its time outside outages summed by the quarter.
	maxPlainSpans = 24 * 4
	// If it still has more spans than this, its outages are summed too.
	maxSpans = 300
)

// Compact returns the timeline with a finished day in fewer spans, if that has many. The day keeps its totals and its outages.
// Only maintenance that begins or ends inside a summed quarter of an hour can tell the difference.
func (r Rules) Compact(t Timeline, day Period) Timeline {
	if t.count(day) <= maxPlainSpans {
		return t
	}
	outages := r.lasting(t, day)
	summed := sumByQuarter(t, day, outages, false)
	if summed.count(day) > maxSpans {
		summed = sumByQuarter(t, day, outages, true)
	}
	return t.Replace(day, summed)
}

func (t Timeline) count(p Period) (spans int) {
	for range t.Spans(p) {
		spans++
	}
	return spans
}

// lasting returns the failures of a day that are outages, or may be. The first and the last may go on in another day.
func (r Rules) lasting(t Timeline, day Period) (outages []Outage) {
	all := r.failures(t, day)
	for i, failure := range all {
		if i == 0 || i == len(all)-1 || !failure.isTooSlight() {
			outages = append(outages, failure)
		}
	}
	return outages
}

// sumByQuarter returns a day with one span for those of each quarter that touch and lie outside the outages.
// With outagesToo, it does the same inside each outage, after its first reading.
func sumByQuarter(t Timeline, day Period, outages []Outage, outagesToo bool) Timeline {
	var (
		summed builder
		sum    Span
		lost   int64 // in sum
	)
	for s := range inQuarters(t, day) {
		for len(outages) > 0 && outages[0].To <= s.From {
			outages = outages[1:]
		}
		isInside := len(outages) > 0 && outages[0].From <= s.From
		switch {
		case !isInside:
			s.Kind = min(s.Kind, Good)
		case outagesToo && s.From >= outages[0].SeenAt:
			s.Kind = Bad
		}

		touches := sum.To == s.From && s.From%quarter != 0
		areOutside := !isInside && !sum.isBad()
		areInside := outagesToo && s.Kind == Bad && sum.Kind == Bad
		if touches && (areOutside || areInside) {
			lost += s.lostNanos()
			sum.To = s.To
			sum.Kind = max(sum.Kind, s.Kind)
			sum.Loss = Loss((lost + sum.Secs()/2) / sum.Secs())
			continue
		}
		summed.add(sum)
		sum = s
		lost = s.lostNanos()
	}
	summed.add(sum)
	return summed.timeline()
}

// inQuarters yields the spans of a day, cut at each quarter of an hour.
func inQuarters(t Timeline, day Period) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for s := range t.Spans(day) {
			for from := s.From - s.From%quarter; from < s.To; from += quarter {
				if !yield(s.cut(Period{from, from + quarter})) {
					return
				}
			}
		}
	}
}
