// Package timeline holds the minutes of one row, and works out its totals and its outages from them.
// It does no I/O and reads no clock. All times are Unix seconds.
//
// Reader.Read turns the store's readings for a period into a Timeline, and Rules.Update joins such parts.
// A part depends only on the readings in and around its period, so the order of reading does not matter.
package timeline

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
)

// Kind says what the readings of a span show.
type Kind uint8

// The kinds of span, from the one that says least to the worst. The database has their numbers.
const (
	noData Kind = iota
	Idle        // no requests. It loses nothing, and neither begins an outage nor ends one.
	Slight      // below target, but by too little to put a window there. It neither begins an outage nor ends one.
	Good        // on target
	Bad         // below target, in a window that is too
	Onset       // a bad reading that follows none. It keeps a span of its own, so that its time is known.
)

// Loss is the share of some time that was not available, in billionths.
// It is a whole number, so that a span can be cut anywhere, and its parts still add up.
type Loss int64

const wholeLoss Loss = 1e9

// LossAt returns the loss of a share from 0 to 1.
func LossAt(share float64) Loss { return Loss(math.Round((1 - share) * float64(wholeLoss))) }

// Span is a period whose readings are alike.
type Span struct {
	Period
	Kind Kind
	Loss Loss
}

func (s Span) isBad() bool { return s.Kind >= Bad }

// lostNanos returns the time that the span has lost.
func (s Span) lostNanos() int64 { return int64(s.Loss) * s.Secs() }

// cut returns the part of the span that lies in a period.
func (s Span) cut(p Period) Span {
	s.Period = s.Intersect(p)
	return s
}

// Timeline is the spans of one row, in order of time. Between them the row has no data.
// It never changes, so copies can share it.
type Timeline struct{ chunks []chunk }

// Of returns the timeline of some spans, which must be in order.
func Of(spans ...Span) Timeline {
	var b builder
	b.addAll(slices.Values(spans))
	return b.timeline()
}

// Extent returns the time from the start of the first span to the end of the last. It is zero if there is none.
func (t Timeline) Extent() Period {
	if len(t.chunks) == 0 {
		return Period{}
	}
	return Period{t.chunks[0].From, t.chunks[len(t.chunks)-1].To}
}

// Spans yields the spans of a period, cut to fit it.
func (t Timeline) Spans(p Period) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, c := range t.chunks[t.chunkAfter(p.From):] {
			for s := range c.spans {
				if s.From >= p.To {
					return
				}
				if s.Overlaps(p) && !yield(s.cut(p)) {
					return
				}
			}
		}
	}
}

// Within returns the timeline of a period alone.
func (t Timeline) Within(p Period) Timeline {
	var b builder
	b.addAll(t.Spans(p))
	return b.timeline()
}

// chunkAfter returns the place of the first chunk that ends after a time.
func (t Timeline) chunkAfter(at int64) int {
	return sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].To > at })
}

// LastShare returns the latest span that is not idle. It is zero if there is none.
func (t Timeline) LastShare() (last Span) {
	for _, c := range slices.Backward(t.chunks) {
		for s := range c.spans {
			if s.Kind != Idle {
				last = s
			}
		}
		if last.Kind != noData {
			break
		}
	}
	return last
}

// HasBad reports whether a period has any bad reading.
func (t Timeline) HasBad(p Period) bool {
	for s := range t.Spans(p) {
		if s.isBad() {
			return true
		}
	}
	return false
}

// WithData returns the parts of a period in which the row has data.
func (t Timeline) WithData(p Period) (parts Periods) {
	for s := range t.Spans(p) {
		parts = parts.Extend(s.Period)
	}
	return parts
}

// Update returns a timeline with a period taken from a newer one, unless that has less of it.
// A store that has lost its data, or has not loaded it yet, would otherwise erase what is known.
func (r Rules) Update(known Timeline, p Period, newer Timeline) (_ Timeline, hasLess bool) {
	hasLess = r.IsLess(newer, known, p)
	if hasLess || newer.Totals(p, nil).Measured == 0 {
		return known, hasLess
	}
	return known.Replace(p, newer), false
}

// IsLess reports whether a newer timeline of a period rests on fewer samples than the one that is known.
// A query that fills gaps never gives less time. It gives downtime where the row is known to have been up.
func (r Rules) IsLess(newer, known Timeline, p Period) bool {
	var erased float64
	if r.FillsGaps {
		for s := range newer.Spans(p) {
			if s.Loss == wholeLoss {
				totals := known.Totals(s.Period, nil)
				erased += float64(totals.Measured) - totals.Lost
			}
		}
	}
	// Late samples can rightly change as much as a margin.
	return newer.Totals(p, nil).Measured < known.Totals(p, nil).Measured || erased > float64(r.Margin())
}

// Replace returns the timeline with a period taken from another one.
func (t Timeline) Replace(p Period, other Timeline) Timeline {
	isAllOfOther := p.Contains(other.Extent())
	if isAllOfOther && len(t.chunks) == 0 {
		return other
	}
	if isAllOfOther && t.Extent().To <= p.From && t.chunks[len(t.chunks)-1].isFull() { // as when busy days are restored in order
		return Timeline{slices.Concat(t.chunks, other.chunks)}
	}
	// The chunks on both sides are written anew too, since a span may now go on into one of them.
	first := max(t.chunkAfter(p.From)-1, 0)
	end := min(t.chunkAfter(p.To)+1, len(t.chunks))
	around := Timeline{t.chunks[first:end]}

	var b builder
	b.addAll(around.Spans(Period{0, p.From}))
	b.addAll(other.Spans(p))
	b.addAll(around.Spans(Period{p.To, Forever}))
	return Timeline{slices.Concat(t.chunks[:first], b.timeline().chunks, t.chunks[end:])}
}

// Worst returns the timeline that is at each time as bad as the worse of two.
func Worst(a, b Timeline) Timeline {
	both := func(p Period) []Span { return slices.AppendSeq(slices.Collect(a.Spans(p)), b.Spans(p)) }
	bySeverity := func(x, y Span) int { return cmp.Or(cmp.Compare(x.Loss, y.Loss), cmp.Compare(x.Kind, y.Kind)) }
	var edges []int64
	for _, s := range both(Always()) {
		edges = append(edges, s.From, s.To)
	}
	slices.Sort(edges)

	var worst builder
	for i := 1; i < len(edges); i++ {
		spans := both(Period{edges[i-1], edges[i]})
		if len(spans) > 0 {
			worst.add(slices.MaxFunc(spans, bySeverity))
		}
	}
	return worst.timeline()
}
