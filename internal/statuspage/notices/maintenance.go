package notices

import (
	"iter"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// AfterwordSecs is how long after a period's end a plain message is still about that period.
const AfterwordSecs = 3600

// episodes yields every period as it stands, each with its part of some updates, which are in order.
// It holds one period at a time, since a schedule may have begun years ago.
func (s *Schedule) episodes(updates []Update, now int64) iter.Seq[Episode] {
	return func(yield func(Episode) bool) {
		var period timeline.Period // zero before the first
		var own []Update
		rest := updates
		for next := range s.periods() {
			if period.To != 0 {
				own, rest = s.divide(rest, period, next.From)
				if !yield(s.episode(period, own, next.From, now)) {
					return
				}
			}
			period = next
		}
		if period.To != 0 {
			own, _ = s.divide(rest, period, timeline.Forever)
			yield(s.episode(period, own, timeline.Forever, now))
		}
	}
}

// divide takes the updates that are about a period from those about later ones. An update with no date is about the period
// that runs. Between two it is about the next, unless it tells of work that goes on, or that has ended.
func (s *Schedule) divide(updates []Update, period timeline.Period, nextStart int64) (own, rest []Update) {
	lastWord := period.To + AfterwordSecs
	for _, u := range updates {
		if u.Status.IsOver() && u.Status != Cancelled && u.Date == 0 && u.At < nextStart {
			lastWord = max(lastWord, u.At)
		}
	}
	isAtWork := false
	hasNextBegun := false
	for _, u := range updates {
		var isOwn bool
		switch {
		case u.Date != 0:
			isOwn = u.Date == s.dayOf(period.From)
		case u.At < period.To, nextStart == timeline.Forever:
			isOwn = true
		case u.At >= nextStart, hasNextBegun, u.Status == Scheduled, u.Status == Cancelled:
		case u.Status.isAtWork(), u.End != 0:
			isOwn = u.At-period.To < nextStart-u.At || isAtWork && u.End == 0
			hasNextBegun = !isOwn
		default:
			isOwn = isAtWork || u.At <= lastWord
		}
		if !isOwn {
			rest = append(rest, u)
			continue
		}
		own = append(own, u)
		isAtWork = u.Status.isAtWork() || isAtWork && !u.Status.IsOver()
	}
	return own, rest
}

// episode returns one period as it stands. The clock begins and ends it, unless an update has.
// Work that an update has called in progress goes on until another ends it, or the next period begins.
func (s *Schedule) episode(planned timeline.Period, updates []Update, nextStart, now int64) Episode {
	e := Episode{
		Period:      planned,
		Status:      Scheduled,
		Planned:     planned,
		AnnouncedAt: planned.From - s.announce,
		Updates:     updates,
	}
	said := Scheduled
	hasWorked := false
	for _, u := range updates {
		if u.End > planned.From {
			e.Planned.To = u.End
		}
		switch {
		case u.Status == Scheduled:
			e.From = planned.From
			e.AnnouncedAt = min(e.AnnouncedAt, u.At)
			hasWorked = false
		case u.Status.isAtWork():
			e.From = min(e.From, u.At)
			e.AnnouncedAt = min(e.AnnouncedAt, u.At)
			hasWorked = true
		case !u.Status.IsOver():
			continue
		}
		if u.Status != Postmortem || !said.IsOver() {
			said = u.Status
		}
	}

	e.To = e.Planned.To
	closed, isClosed := closedAt(updates)
	switch {
	case isClosed && said == Cancelled:
		e.Status = Cancelled
		e.Period = timeline.Period{From: planned.From, To: planned.From}
	case isClosed && hasWorked:
		e.Status = Completed
		e.To = closed
	case isClosed:
		e.Status = Completed
		e.To = min(max(closed, e.From), e.To)
	case said.isAtWork() && now < e.To:
		e.Status = said
	case said.isAtWork() && now < nextStart:
		e.Status = said
		e.To = timeline.Forever
	case now >= e.To:
		e.Status = Completed
	case now >= e.From:
		e.Status = InProgress
	}
	return e
}

// NextPeriods returns the periods of maintenance that run or are to come, announced or not, up to a count.
func (n Notice) NextPeriods(now int64, count int) (next []Episode) {
	if !n.IsMaintenance() {
		return nil
	}
	for episode := range n.Schedule.episodes(n.updatesUntil(now), now) {
		if len(next) == count {
			break
		}
		if !episode.Status.IsOver() {
			next = append(next, episode)
		}
	}
	return next
}
