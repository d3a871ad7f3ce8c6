package timeline

import "slices"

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
	count := 0
	for range t.Spans(day) {
		count++
	}
	if count <= maxPlainSpans {
		return t
	}
	outages := r.lasting(t, day)
	spans := sumByQuarter(t, day, outages, false)
	if len(spans) > maxSpans {
		spans = sumByQuarter(t, day, outages, true)
	}
	return t.Replace(day, Of(spans...))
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

// sumByQuarter returns the spans of a day, with one for those of each quarter that touch and lie outside the outages.
// With outagesToo, it does the same inside each outage, after its first reading.
func sumByQuarter(t Timeline, day Period, outages []Outage, outagesToo bool) (sums []Span) {
	var lost int64 // in the last of the sums
	for _, s := range inQuarters(t, day) {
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

		last := len(sums) - 1
		touches := last >= 0 && sums[last].To == s.From && s.From%quarter != 0
		isOutside := touches && !isInside && !sums[last].isBad()
		isInOutage := touches && outagesToo && s.Kind == Bad && sums[last].Kind == Bad
		if !isOutside && !isInOutage {
			sums = append(sums, s)
			lost = s.lostNanos()
			continue
		}
		sum := &sums[last]
		lost += s.lostNanos()
		sum.To = s.To
		sum.Kind = max(sum.Kind, s.Kind)
		sum.Loss = Loss((lost + sum.Secs()/2) / sum.Secs())
	}
	return slices.Collect(Of(sums...).Spans(day))
}

// inQuarters returns the spans of a day, cut at each quarter of an hour.
func inQuarters(t Timeline, day Period) (parts []Span) {
	for s := range t.Spans(day) {
		for from := s.From - s.From%quarter; from < s.To; from += quarter {
			parts = append(parts, s.cut(Period{from, from + quarter}))
		}
	}
	return parts
}
