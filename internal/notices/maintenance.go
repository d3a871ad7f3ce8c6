package notices

import (
	"github.com/cluster-health/cluster-health/internal/timeline"
)

// maintenance returns the first windows of a schedule as they stand, each with its part of the updates.
func maintenance(windows []timeline.Period, updates []Update, now int64) []Event {
	events := make([]Event, len(windows))
	for i, window := range windows {
		count := len(updates)
		// Between two windows, an update is about the next, unless it closes this one, or comes before one that does.
		for ; i+1 < len(windows) && count > 0; count-- {
			if last := updates[count-1]; last.At < window.To || last.At < windows[i+1].From && last.Status.IsOver() {
				break
			}
		}
		events[i], updates = windowAt(window, updates[:count], now), updates[count:]
	}
	return events
}

// windowAt returns one window as it stands. An update that resolves it ends it early, or calls it off if it has not begun.
func windowAt(window timeline.Period, updates []Update, now int64) Event {
	event := Event{Period: window, PlannedEnd: window.To, Status: InProgress, Updates: updates}
	switch at, isClosed := closedAt(updates); {
	case isClosed:
		event.Status, event.To = Completed, min(max(at, window.From), window.To)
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
	var windows []timeline.Period
	for window := range n.Schedule.windows() {
		// One more than is wanted, since an update may have closed the first.
		if windows = append(windows, window); len(windows) > count && windows[len(windows)-1-count].To > now {
			break
		}
	}
	for _, event := range maintenance(windows, n.updatesUntil(now), now) {
		if !event.Status.IsOver() && len(next) < count {
			next = append(next, event.Period)
		}
	}
	return next
}
