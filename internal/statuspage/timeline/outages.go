package timeline

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// Outage is the time from a row's first bad reading to its last one before a good reading.
type Outage struct {
	Period
	Downtime float64 // in seconds. A gap inside the outage adds none.
	Open     bool    // no good reading has followed
	// Window is the start of its first bad window, on a multiple of the window's length.
	// It does not move when the start is placed more exactly, so ids are made from it.
	Window int64
	// SeenAt is the time of its first bad reading. From is that of the reading before, so it began between the two.
	SeenAt int64
	// SilentUntil is when the row next had samples. It is To if there was no gap, and 0 if there have been none.
	SilentUntil int64
	// After is the earliest time at which a bad reading that has not been fetched yet would belong to it.
	After int64
}

// Outages returns the outages of a timeline, oldest first. A silence that retires the row ends an outage, as a good reading does.
func (r Rules) Outages(t Timeline) (all []Outage) {
	var lastGood, judgedAt int64
	for _, s := range t.spans {
		last := len(all) - 1
		if last >= 0 && (s.kind == good || s.From-all[last].To >= r.RetireAfter) {
			all[last].Open = false
		}
		if last := len(all) - 1; last >= 0 && all[last].SilentUntil == 0 {
			all[last].SilentUntil = s.From
		}
		if s.kind == good {
			lastGood = s.To
		}
		if s.kind != bad {
			continue
		}
		if len(all) == 0 || !all[len(all)-1].Open {
			all = append(all, Outage{
				Period: s.Period,
				Open:   true,
				SeenAt: s.From + int64(s.firstSecs),
				After:  max(lastGood, s.From-r.RetireAfter),
			})
			judgedAt = 0
		}
		judgedAt = r.firstWindow(judgedAt, s.judgedAt)
		outage := &all[len(all)-1]
		outage.To = s.To
		outage.Downtime += s.downtime
		outage.Window = (judgedAt - 1) / r.Window * r.Window
		outage.SilentUntil = 0
	}
	return all
}

// Compact joins the readings of each outage within each day. The result can be cut exactly only at a midnight,
// and at the given edges, which must be in order. So use it for periods that are read again a whole day at a time.
func (r Rules) Compact(t Timeline, edges ...int64) Timeline {
	return r.join(t.spans, edges, func(a, b span) bool { return a.kind == bad && b.kind == bad && a.To == b.From })
}

// Trim keeps the newest spans, and reduces the older ones to one or two for each day, or for each part of it between edges.
// Each part keeps its totals, and an outage that is kept keeps its start. The older outages are forgotten, but for their count.
func (r Rules) Trim(t Timeline, keep int, edges ...int64) Timeline {
	if len(t.spans) <= keep {
		return t
	}
	old := slices.Clone(t.spans[:len(t.spans)-keep])
	kept := t.spans[len(t.spans)-keep:]
	edge := kept[0].From
	across := Period{edge, edge} // the outage that runs on into the kept spans, if any
	for _, outage := range r.Outages(t) {
		if outage.From < edge && (outage.To > edge || outage.Open) {
			across = outage.Period
		}
	}
	for i, s := range old {
		switch {
		case s.To <= across.From:
			old[i].kind = good
			old[i].forgotten = s.tally()
		case s.To <= across.To:
			old[i].kind = bad
		}
	}
	return Timeline{slices.Concat(r.join(old, edges, func(a, b span) bool { return a.kind == b.kind }).spans, kept)}
}

// Forgotten returns the parts of a period in which Trim has forgotten outages.
func (t Timeline) Forgotten(p Period) Periods { return t.partsWhere(p, span.hasForgotten) }

// IsTrimmed reports whether Trim has forgotten any outages.
func (t Timeline) IsTrimmed() bool { return slices.ContainsFunc(t.spans, span.hasForgotten) }

func (s span) hasForgotten() bool { return s.kind == good && s.downtime > 0 }

// join makes one span of each run of spans that match and lie within one day, with no edge among them.
func (r Rules) join(spans []span, edges []int64, match func(a, b span) bool) Timeline {
	isDivided := func(p Period) bool {
		next, _ := slices.BinarySearch(edges, p.From+1)
		return p.From/snapshot.DaySecs != (p.To-1)/snapshot.DaySecs || next < len(edges) && edges[next] < p.To
	}
	var joined []span
	for _, next := range spans {
		last := len(joined) - 1
		if last < 0 || !match(joined[last], next) || isDivided(Period{joined[last].From, next.To}) {
			joined = append(joined, next)
			continue
		}
		s := &joined[last]
		s.forgotten = r.then(s.forgotten, next.forgotten, next.From-s.To)
		s.gaps += next.gaps + int32(next.From-s.To)
		s.To = next.To
		s.downtime += next.downtime
		s.judgedAt = r.firstWindow(s.judgedAt, next.judgedAt)
	}
	return Timeline{joined}
}
