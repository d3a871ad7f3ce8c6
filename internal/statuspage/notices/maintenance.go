package notices

import (
	"iter"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// maintenance yields some windows as they stand, each with its part of the updates.
// It holds one window at a time, since a schedule may have begun years ago.
func maintenance(windows iter.Seq[timeline.Period], updates []Update, now int64) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var window timeline.Period // zero before the first
		rest := updates
		for next := range windows {
			if window.To != 0 {
				count := countAbout(rest, window, next)
				if !yield(windowAt(window, rest[:count], now)) {
					return
				}
				rest = rest[count:]
			}
			window = next
		}
		if window.To != 0 {
			yield(windowAt(window, rest, now))
		}
	}
}

// countAbout returns how many of the first updates are about a window.
// Between two windows, an update is about the next, unless it closes this one, or comes before one that does.
func countAbout(updates []Update, window, next timeline.Period) (count int) {
	for i, update := range updates {
		if update.At >= max(window.To, next.From) {
			break
		}
		if update.At < window.To || update.Status.IsOver() {
			count = i + 1
		}
	}
	return count
}

// windowAt returns one window as it stands. An update that resolves it ends it early, or calls it off if it has not begun.
func windowAt(window timeline.Period, updates []Update, now int64) Event {
	event := Event{Period: window, PlannedEnd: window.To, Status: InProgress, Updates: updates}
	switch at, isClosed := closedAt(updates); {
	case isClosed:
		event.Status = Completed
		event.To = min(max(at, window.From), window.To)
	case now >= window.To:
		event.Status = Completed
	case now < window.From:
		event.Status = Scheduled
	}
	return event
}

// NextWindows returns the windows of maintenance that run or are to come, announced or not, up to a count.
func (n Notice) NextWindows(now int64, count int) (next []timeline.Period) {
	if !n.IsMaintenance() {
		return nil
	}
	for event := range maintenance(n.Schedule.windows(), n.updatesUntil(now), now) {
		if len(next) == count {
			break
		}
		if !event.Status.IsOver() {
			next = append(next, event.Period)
		}
	}
	return next
}
