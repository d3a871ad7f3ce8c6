package notices

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Post is a notice as it stands at one time. Its own Updates are those whose time has come, oldest first.
// They are divided among its events.
type Post struct {
	Notice
	// Events is the incident, or the periods of the maintenance, oldest first. There is at least one.
	Events []Event
}

// Event is an incident, or one period of maintenance.
type Event struct {
	timeline.Period       // The To of an open incident is math.MaxInt64.
	PlannedEnd      int64 // of maintenance, which an update may have ended sooner
	Status          Status
	Updates         []Update // oldest first
}

// HasEnd reports whether the event's end is known.
func (e Event) HasEnd() bool { return e.To != math.MaxInt64 }

// AnnouncedAt returns when a period of maintenance is made public.
func (e Event) AnnouncedAt() int64 { return e.From - announceSecs }

// Stages returns an update with no text for each stage that a period of maintenance has reached, oldest first.
func (e Event) Stages() []Update {
	stages := []Update{
		{At: e.AnnouncedAt(), Status: Scheduled},
		{At: e.From, Status: InProgress},
		{At: e.To, Status: Completed},
	}
	if e.IsCalledOff() {
		return stages[:1]
	}
	return stages[:e.Status-Scheduled+1]
}

// IsCalledOff reports whether the event is maintenance that was resolved before it began.
func (e Event) IsCalledOff() bool { return e.Status == Completed && e.Secs() == 0 }

// Label returns the event's status as a heading.
func (e Event) Label() string {
	if e.IsCalledOff() {
		return "Called off"
	}
	return e.Status.Label()
}

// Current returns the event that matters most now: the first that is not over, or else the last.
func (p Post) Current() Event {
	if i := slices.IndexFunc(p.Events, func(e Event) bool { return !e.Status.IsOver() }); i >= 0 {
		return p.Events[i]
	}
	return p.Events[len(p.Events)-1]
}

// Label returns the heading of one of the post's updates.
func (p Post) Label(update Update) string {
	first := p.Events[0]
	if first.IsCalledOff() && update.Status == Resolved && update.At <= first.From {
		return first.Label()
	}
	return update.Status.Label()
}

// EventID returns the id of one of the post's events. That of a single event stays the same if its times are corrected.
func (p Post) EventID(event Event) ids.ID {
	if p.IsMaintenance() && p.Schedule.Repeats() {
		return ids.Of("notice", p.ID, format.RFC3339(event.From))
	}
	return ids.Of("notice", p.ID)
}

// UpdateID returns the id of one of some updates, which are in order. It stays the same if the update's text is corrected.
func (p Post) UpdateID(updates []Update, i int) ids.ID {
	update := updates[i]
	first := slices.IndexFunc(updates, func(u Update) bool { return u.At == update.At && u.Status == update.Status })
	return ids.Of("update", p.ID, format.RFC3339(update.At), update.Status.String(), strconv.Itoa(i-first))
}

// StageID returns the id of one of an event's Stages.
func (p Post) StageID(event Event, stage Update) ids.ID {
	return ids.Of("stage", p.ID, format.RFC3339(event.From), stage.Status.String())
}

// Anchor returns the id of the post's element on the page.
func (p Post) Anchor() string {
	return "notice-" + unsafeInURL.ReplaceAllStringFunc(p.ID, func(r string) string { return fmt.Sprintf("~%x", r) })
}

var unsafeInURL = regexp.MustCompile(`[^\w.-]`)
