// Package timeline holds what is known about one row over time, and reads its outages from that.
// It does no I/O and reads no clock. All times are Unix seconds.
//
// Rules.Read turns the store's readings for a period into a Timeline, and Timeline.Replace joins such parts.
// A part depends only on the samples in and around its period, so the order of reading does not matter.
package timeline

import (
	"slices"
	"sort"
)

// Period is the time after From, up to and including To.
type Period struct{ From, To int64 }

// Secs returns the length of the period.
func (p Period) Secs() int64 { return p.To - p.From }

// Intersect returns the time that two periods share. If there is none, its length is 0 or less.
func (p Period) Intersect(other Period) Period {
	return Period{max(p.From, other.From), min(p.To, other.To)}
}

// kind says what the samples of a span show.
type kind uint8

const (
	good kind = iota // on target, or with errors too few for an outage
	bad              // a part of an outage
	idle             // samples that give no share, as with no requests. They neither begin an outage nor end one.
)

// span is a period with samples of one kind.
type span struct {
	Period
	downtime  float64 // in seconds. A good span has some only if Trim has made it of outages.
	judgedAt  int64   // the end of the window that made it an outage; see Rules.firstWindow
	gaps      int32   // its seconds with no samples, which only Trim lets a span have
	firstSecs uint16  // the uncut length of its first reading, if it is bad
	kind      kind
	forgotten tally // the outages that Trim has made it of
}

// cut returns the part of the span that lies in a period, with its share of the totals.
func (s span) cut(p Period) span {
	part := s.Intersect(p)
	share := float64(part.Secs()) / float64(s.Secs())
	s.Period = part
	s.downtime *= share
	s.gaps = int32(float64(s.gaps) * share)
	return s
}

// isFlawless reports whether the span has neither downtime nor gaps, so that it is the same throughout.
func (s span) isFlawless() bool {
	return s.kind != bad && s.downtime == 0 && s.gaps == 0 && s.forgotten == tally{}
}

// Timeline is the spans of one row, in order of time. Between them the row has no data.
// It never changes, so copies can share it.
type Timeline struct{ spans []span }

// Good returns the timeline of a row that was on target for a whole period.
func Good(p Period) Timeline { return Timeline{[]span{{Period: p, kind: good}}} }

// Len returns the number of spans, which decides how much memory the timeline takes.
func (t Timeline) Len() int { return len(t.spans) }

// End returns the time of the last sample, or 0.
func (t Timeline) End() int64 {
	if len(t.spans) == 0 {
		return 0
	}
	return t.spans[len(t.spans)-1].To
}

// LastReading returns the time of the last sample that gave a share, or 0.
func (t Timeline) LastReading() int64 {
	for _, s := range slices.Backward(t.spans) {
		if s.kind != idle {
			return s.To
		}
	}
	return 0
}

// within returns the spans that overlap a period, uncut.
func (t Timeline) within(p Period) []span {
	rest := t.spans[sort.Search(len(t.spans), func(i int) bool { return t.spans[i].To > p.From }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].From >= p.To })]
}

// Totals returns the seconds of a period in which the row had data, and its downtime in that period.
func (t Timeline) Totals(p Period) (observed int64, downtime float64) {
	for _, s := range t.within(p) {
		s = s.cut(p)
		observed = observed + s.Secs() - int64(s.gaps)
		downtime += s.downtime
	}
	return observed, downtime
}

// WithData returns the parts of a period in which the row had samples. Where Trim has joined spans, it cannot tell their gaps.
func (t Timeline) WithData(p Period) Periods {
	return t.partsWhere(p, func(span) bool { return true })
}

// partsWhere returns the parts of a period that some of the spans cover.
func (t Timeline) partsWhere(p Period, fits func(span) bool) Periods {
	var parts []Period
	for _, s := range t.within(p) {
		if fits(s) {
			parts = append(parts, s.Intersect(p))
		}
	}
	return Union(parts)
}

// Replace returns the timeline with a period taken from another one.
func (t Timeline) Replace(p Period, other Timeline) Timeline {
	before := Period{0, p.From}
	after := Period{p.To, max(p.To, t.End())}
	joined := make([]span, 0, 8) // on the stack, and enough for most rows
	for _, part := range [...]struct {
		Timeline
		Period
	}{{t, before}, {other, p}, {t, after}} {
		for _, s := range part.within(part.Period) {
			joined = extend(joined, s.cut(part.Period))
		}
	}
	return Timeline{append([]span(nil), joined...)}
}

// extend appends a span, or lengthens the last one if that loses nothing that matters.
func extend(spans []span, next span) []span {
	if next.Secs() <= 0 {
		return spans
	}
	follows := func(i int, k kind) bool {
		return i >= 0 && spans[i].kind == k && spans[i].To == next.From && spans[i].isFlawless() && next.isFlawless()
	}
	// A row with few requests would otherwise have two spans for each of them.
	last := len(spans) - 1
	if next.kind == good && follows(last, idle) && last > 0 && spans[last-1].kind == good && spans[last-1].To == spans[last].From {
		spans, next.From = spans[:last], spans[last].From
	}
	if last := len(spans) - 1; follows(last, next.kind) {
		spans[last].To = next.To
		return spans
	}
	return append(spans, next)
}
