// Package notices holds what the operator tells the readers of the status page: incidents and planned maintenance.
// It does no I/O and reads no clock. All times are Unix seconds.
//
// A Notice is what the file says, and a List is the last good form of each. BoardAt works out how each stands at one time,
// and the page shows that Board.
package notices

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Notice is an incident, or planned maintenance if it has a Schedule.
type Notice struct {
	ID, Title string
	Text      Text
	Impact    Impact   // of an incident
	Affects   []Target // see IsPageWide
	Updates   []Update // in any order. An incident has at least one.
	Schedule  *Schedule
	Line      int // where it starts in its file

	affectsHidden bool // Board.Public has taken rows out of Affects
}

// IsPageWide reports whether the notice affects the whole page.
func (n Notice) IsPageWide() bool { return len(n.Affects) == 0 && !n.affectsHidden }

// IsMaintenance reports whether the notice is about planned work.
func (n Notice) IsMaintenance() bool { return n.Schedule != nil }

// ImpactName returns the impact as the APIs write it.
func (n Notice) ImpactName() string {
	if n.IsMaintenance() {
		return "maintenance"
	}
	return n.Impact.String()
}

// Concerns reports whether the notice affects a row.
func (n Notice) Concerns(group, name string) bool {
	return n.IsPageWide() ||
		slices.Contains(n.Affects, Target{Group: group}) ||
		slices.Contains(n.Affects, Target{group, name})
}

// Target is a row, or a whole group if it has no name.
type Target struct{ Group, Name string }

// Update is one message about a notice.
type Update struct {
	At     int64
	Status Status
	Text   Text
}

// updatesUntil returns the updates whose time has come, oldest first. Of two with one time, the later stage is the newer.
func (n Notice) updatesUntil(now int64) []Update {
	due := slices.DeleteFunc(slices.Clone(n.Updates), func(u Update) bool { return u.At > now })
	slices.SortStableFunc(due, func(a, b Update) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Status, b.Status))
	})
	return due
}

// closedAt returns the time of the update that has closed a notice, unless a later one has opened it again.
func closedAt(updates []Update) (at int64, isClosed bool) {
	for _, update := range slices.Backward(updates) {
		if update.Status.IsOver() {
			at = update.At
			isClosed = true
		} else if update.Status != Note {
			break
		}
	}
	return at, isClosed
}

// Status is the stage that an incident or a period of maintenance has reached.
type Status int

// The operator gives the stages up to Postmortem, in updates. Those of maintenance follow from the clock.
const (
	Investigating Status = iota
	Identified
	Monitoring
	Resolved
	Postmortem

	Scheduled
	InProgress
	Completed

	// Note is the status of an update on maintenance that only adds a message.
	Note
)

func (s Status) String() string {
	return [...]string{"investigating", "identified", "monitoring", "resolved", "postmortem", "scheduled", "in_progress", "completed", "note"}[s]
}

// Label returns the status as a heading.
func (s Status) Label() string {
	return [...]string{"Investigating", "Identified", "Monitoring", "Resolved", "Postmortem", "Scheduled", "In progress", "Completed", "Note"}[s]
}

// IsOver reports whether the incident or the work has ended.
func (s Status) IsOver() bool { return s == Resolved || s == Postmortem || s == Completed }

// IsOpen reports whether the incident or the work has begun, and has not ended.
func (s Status) IsOpen() bool { return s != Scheduled && !s.IsOver() }

// Impact is how bad an incident is. The greater is the worse.
type Impact int

// The impacts, as Atlassian Statuspage has them.
const (
	None Impact = iota
	Minor
	Major
	Critical
)

func (i Impact) String() string { return [...]string{"none", "minor", "major", "critical"}[i] }

// Choice is a Status or an Impact.
type Choice interface {
	~int
	fmt.Stringer
}

// Named returns the value, from 0 up to last, that has a name.
func Named[T Choice](name string, last T) (T, error) {
	var names []string
	for value := range last + 1 {
		if value.String() == name {
			return value, nil
		}
		names = append(names, value.String())
	}
	return 0, errors.New("is not known; write one of " + strings.Join(names, ", "))
}
