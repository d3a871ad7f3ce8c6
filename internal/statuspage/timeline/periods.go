package timeline

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"
)

// Forever is later than any time.
const Forever = math.MaxInt64

// Period is the time after From, up to and including To.
type Period struct{ From, To int64 }

// Always returns the period that holds every other.
func Always() Period { return Period{To: Forever} }

// MonthOf returns the calendar month in UTC in which a time lies.
func MonthOf(at int64) Period {
	year, month, _ := time.Unix(at, 0).UTC().Date()
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return Period{first.Unix(), first.AddDate(0, 1, 0).Unix()}
}

// Secs returns the length of the period.
func (p Period) Secs() int64 { return p.To - p.From }

// Intersect returns the time that two periods share. If there is none, its length is 0 or less.
func (p Period) Intersect(other Period) Period {
	return Period{max(p.From, other.From), min(p.To, other.To)}
}

// Overlaps reports whether two periods share any time.
func (p Period) Overlaps(other Period) bool { return p.Intersect(other).Secs() > 0 }

// Contains reports whether all of another period lies in this one.
func (p Period) Contains(other Period) bool { return p.Intersect(other) == other }

// Periods is some periods in order of time, of which no two touch.
type Periods []Period

// Union returns the time that any of some periods covers. It sorts them in place.
func Union(all []Period) (union Periods) {
	slices.SortFunc(all, func(a, b Period) int { return cmp.Compare(a.From, b.From) })
	for _, p := range all {
		union = union.Extend(p)
	}
	return union
}

// Extend adds a period that begins no earlier than the last, in place.
func (all Periods) Extend(p Period) Periods {
	last := len(all) - 1
	switch {
	case p.Secs() <= 0:
	case last >= 0 && p.From <= all[last].To:
		all[last].To = max(all[last].To, p.To)
	default:
		all = append(all, p)
	}
	return all
}

// With returns the time that these periods or some others cover.
func (all Periods) With(others ...Period) Periods {
	if len(others) == 0 {
		return all
	}
	return Union(slices.Concat(all, others))
}

// Without returns the time that these periods cover outside another.
func (all Periods) Without(p Period) Periods {
	return slices.AppendSeq(slices.Collect(all.Within(Period{0, p.From})), all.Within(Period{p.To, Forever}))
}

// End returns the end of the last period, or 0.
func (all Periods) End() int64 {
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].To
}

// Within yields the parts of the periods that lie in another.
func (all Periods) Within(p Period) iter.Seq[Period] {
	return func(yield func(Period) bool) {
		first := sort.Search(len(all), func(i int) bool { return all[i].To > p.From })
		for _, one := range all[first:] {
			if !one.Overlaps(p) || !yield(one.Intersect(p)) {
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

// Overlaps reports whether they cover any of another period.
func (all Periods) Overlaps(p Period) bool { return all.SecsWithin(p) > 0 }

// Gaps returns the parts of another period that they leave out.
func (all Periods) Gaps(p Period) (gaps Periods) {
	for part := range all.Within(p) {
		gaps = gaps.Extend(Period{p.From, part.From})
		p.From = part.To
	}
	return gaps.Extend(p)
}
