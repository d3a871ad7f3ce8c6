package timeline

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Periods is some periods in order of time, of which no two touch.
type Periods []Period

// Union returns the time that any of some periods covers. It sorts them in place.
func Union(all []Period) (union Periods) {
	slices.SortFunc(all, func(a, b Period) int { return cmp.Compare(a.From, b.From) })
	for _, p := range all {
		if last := len(union) - 1; last >= 0 && p.From <= union[last].To {
			union[last].To = max(union[last].To, p.To)
		} else if p.Secs() > 0 {
			union = append(union, p)
		}
	}
	return union
}

// Within yields the parts of the periods that lie in another.
func (all Periods) Within(p Period) iter.Seq[Period] {
	return func(yield func(Period) bool) {
		for _, one := range all[sort.Search(len(all), func(i int) bool { return all[i].To > p.From }):] {
			if one.From >= p.To || !yield(one.Intersect(p)) {
				return
			}
		}
	}
}

// SecsWithin returns how much of another period they cover.
func (all Periods) SecsWithin(p Period) (secs int64) {
	for part := range all.Within(p) {
		secs += part.Secs()
	}
	return secs
}

// Gaps returns the parts of another period that they leave out.
func (all Periods) Gaps(p Period) Periods {
	var gaps []Period
	for part := range all.Within(p) {
		gaps = append(gaps, Period{p.From, part.From})
		p.From = part.To
	}
	return Union(append(gaps, p))
}

// WithLeadIns returns the periods, lengthened to the start of each outage whose bad readings all lie in one of them.
// With samples minutes apart, work that begins on time would otherwise seem to have begun too early.
func (all Periods) WithLeadIns(outages []Outage) Periods {
	var leadIns []Period
	for _, outage := range outages {
		for part := range all.Within(Period{outage.From, outage.To + 1}) {
			if outage.From < part.From && part.From <= outage.SeenAt && outage.To <= part.To {
				leadIns = append(leadIns, outage.Period)
			}
		}
	}
	if leadIns == nil {
		return all
	}
	return Union(append(leadIns, all...))
}

// TotalsWithin is Totals for the part of a period that some others cover.
func (t Timeline) TotalsWithin(p Period, others Periods) (observed int64, downtime float64) {
	for part := range others.Within(p) {
		secs, lost := t.Totals(part)
		observed += secs
		downtime += lost
	}
	return observed, downtime
}
