package timeline

import (
	"math"
	"slices"
	"time"
)

// MinDowntime is the seconds that an outage must lose in all. Less than that counts only in the availability.
const MinDowntime = 15

// Outage is the time from a row's first bad reading to its last one before it recovered.
type Outage struct {
	Period
	Downtime float64 // in seconds. A gap inside the outage adds none.
	Open     bool    // the row has not recovered
	// SeenAt is the time of its first bad reading. From is that of the reading before, so it began between the two.
	SeenAt int64
	// SilentUntil is when the row next had data. It is To if there was no gap, and 0 if there has been none.
	SilentUntil int64
	// After is the earliest time at which a bad reading that has not been fetched yet would belong to it.
	After int64
}

func (o Outage) isTooSlight() bool { return o.Downtime < MinDowntime-time.Millisecond.Seconds() }

// Outages returns the outages of a period that ends now, oldest first.
func (r Rules) Outages(t Timeline, p Period) []Outage {
	all := slices.DeleteFunc(r.failures(t, p), Outage.isTooSlight)
	last := len(all) - 1
	if last >= 0 && p.To-all[last].To < r.Window && r.isFlapping(t, p.To) {
		all[last].Open = true
	}
	return all
}

// failures returns the outages of a period, with those that are too slight to be one. Bad readings belong together
// if they are less than a window apart, or if nothing on target lies between them, and no silence that retires the row.
func (r Rules) failures(t Timeline, p Period) (all []Outage) {
	var (
		current  = &Outage{}
		lost     int64 // since the start of the current one
		lastGood int64
	)
	for s := range t.Spans(p) {
		pause := s.From - current.To
		belongs := pause < r.Window || current.Open && pause < r.RetireAfter
		if s.isBad() && !belongs {
			current.Open = false
			all = append(all, Outage{
				Period: s.Period,
				SeenAt: s.firstReading(),
				After:  max(min(lastGood, s.From-r.Window), s.From-max(r.RetireAfter, r.Window)),
			})
			current = &all[len(all)-1]
			lost = 0
		}
		lost += s.lostNanos()
		if current.SilentUntil == 0 {
			current.SilentUntil = s.From
		}
		switch {
		case s.isBad():
			current.To = s.To
			current.Downtime = time.Duration(lost).Seconds()
			current.Open = true
			current.SilentUntil = 0
		case s.Kind == Good:
			current.Open = false
			lastGood = s.To
		}
	}
	return all
}

// firstReading returns the time of a bad span's first reading. If the span has been cut, that is only known to be after its start.
func (s Span) firstReading() int64 {
	if s.Kind == Onset {
		return s.To
	}
	return s.From + 1
}

// isFlapping reports whether a row has failed three times in the last three windows.
// It then needs a whole good window to recover, or a service with few requests and some errors would change state each minute.
func (r Rules) isFlapping(t Timeline, now int64) bool {
	const times = 3
	failures := 0
	for s := range t.Spans(Period{now - times*r.Window, now}) {
		if s.Kind == Onset {
			failures++
		}
	}
	return failures >= times
}

// IsFresh reports whether the next reading after one is not overdue yet.
func (r Rules) IsFresh(at, now int64) bool { return now-at < r.LongestInterval() }

// ShareNow returns a row's latest share, or NaN if that is not fresh. For a row that flaps it is that of the last window.
func (r Rules) ShareNow(t Timeline, now int64) float64 {
	last := t.LastShare()
	switch {
	case !r.IsFresh(last.To, now):
		return math.NaN()
	case r.isFlapping(t, now):
		return t.Totals(Period{last.To - r.Window, last.To}, nil).Availability()
	}
	return 1 - float64(last.Loss)/float64(wholeLoss)
}

// Planned returns a row's maintenance, lengthened to the start of each outage whose bad readings all lie in one period of it.
// With samples minutes apart, work that begins on time would otherwise seem to have begun too early.
func (r Rules) Planned(t Timeline, maintenance Periods) Periods {
	if len(maintenance) == 0 {
		return nil
	}
	var early []Period
	for _, outage := range r.failures(t, Always()) {
		for part := range maintenance.Within(Period{outage.From, outage.To + 1}) {
			beginsWithIt := outage.From < part.From && part.From <= outage.SeenAt
			if beginsWithIt && outage.To <= part.To {
				early = append(early, outage.Period)
			}
		}
	}
	return maintenance.With(early...)
}
