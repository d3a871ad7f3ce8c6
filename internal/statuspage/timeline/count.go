package timeline

// tally counts the outages in some adjacent spans. It knows how they begin and end, since an outage may run on into a neighbour.
// The zero value is that of a good span.
type tally struct {
	outages     uint16
	first, last kind // idle only if all of the spans are
}

func (s span) tally() tally {
	switch s.kind {
	case bad:
		return tally{outages: 1, first: bad, last: bad}
	case idle:
		return tally{first: idle, last: idle}
	}
	return s.forgotten
}

// then returns the tally of these spans and the next, which begin some seconds later.
func (r Rules) then(t, next tally, pause int64) tally {
	switch {
	case next.first == idle:
		return t
	case t.first == idle:
		return next
	case t.last == bad && next.first == bad && pause < r.RetireAfter:
		next.outages--
	}
	return tally{outages: t.outages + next.outages, first: t.first, last: next.last}
}

// CountOutages returns how many outages have a bad reading in a period of whole days. It counts those that Trim has forgotten too.
func (r Rules) CountOutages(t Timeline, p Period) (count int) {
	var before span
	for _, s := range t.within(p) {
		if next := s.tally(); next.first != idle {
			count += int(r.then(tally{last: before.tally().last}, next, s.From-before.To).outages)
			before = s
		}
	}
	return count
}
