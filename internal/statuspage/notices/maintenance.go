package notices

import (
	"iter"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// maintenance yields some periods as they stand, each with its part of the updates.
// It holds one period at a time, since a schedule may have begun years ago.
func maintenance(periods iter.Seq[timeline.Period], updates []Update, now int64) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var period timeline.Period // zero before the first
		rest := updates
		for next := range periods {
			if period.To != 0 {
				count := countAbout(rest, period, next)
				if !yield(periodAt(period, rest[:count], now)) {
					return
				}
				rest = rest[count:]
			}
			period = next
		}
		if period.To != 0 {
			yield(periodAt(period, rest, now))
		}
	}
}

// countAbout returns how many of the first updates are about a period.
// Between two periods, an update is about the next, unless it closes this one, or comes before one that does.
func countAbout(updates []Update, period, next timeline.Period) (count int) {
	for i, update := range updates {
		if update.At >= max(period.To, next.From) {
			break
		}
		if update.At < period.To || update.Status.IsOver() {
			count = i + 1
		}
	}
	return count
}

// periodAt returns one period as it stands. An update that resolves it ends it early, or calls it off if it has not begun.
func periodAt(period timeline.Period, updates []Update, now int64) Event {
	event := Event{Period: period, PlannedEnd: period.To, Status: InProgress, Updates: updates}
	at, isClosed := closedAt(updates)
	switch {
	case isClosed:
		event.Status = Completed
		event.To = min(max(at, period.From), period.To)
	case now >= period.To:
		event.Status = Completed
	case now < period.From:
		event.Status = Scheduled
	}
	return event
}

// NextPeriods returns the periods of maintenance that run or are to come, announced or not, up to a count.
func (n Notice) NextPeriods(now int64, count int) (next []timeline.Period) {
	if !n.IsMaintenance() {
		return nil
	}
	for event := range maintenance(n.Schedule.periods(), n.updatesUntil(now), now) {
		if len(next) == count {
			break
		}
		if !event.Status.IsOver() {
			next = append(next, event.Period)
		}
	}
	return next
}
