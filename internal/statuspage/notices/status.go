package notices

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/locale"
)

// Status is the stage that an incident or a period of maintenance has reached.
type Status int

// The stages of an incident, and then those of maintenance, each in the order in which they come.
const (
	Investigating Status = iota
	Identified
	Monitoring
	Resolved
	Postmortem

	Scheduled
	InProgress
	Verifying
	Completed
	Cancelled

	// Note is the status of an update on maintenance that only adds a message.
	Note
	// Disregarded is that of a notice which only disregards some time.
	Disregarded
)

// IncidentStatuses returns those that an update on an incident may have.
func IncidentStatuses() []Status {
	return []Status{Investigating, Identified, Monitoring, Resolved, Postmortem}
}

// MaintenanceStatuses returns those that an update on maintenance may have. It takes an incident's too, as notes or as its end.
func MaintenanceStatuses() []Status {
	return slices.Concat([]Status{Scheduled, InProgress, Verifying, Completed, Cancelled, Note}, IncidentStatuses())
}

func (s Status) String() string {
	return [...]string{
		Scheduled:     "scheduled",
		InProgress:    "in_progress",
		Verifying:     "verifying",
		Investigating: "investigating",
		Identified:    "identified",
		Monitoring:    "monitoring",
		Resolved:      "resolved",
		Postmortem:    "postmortem",
		Completed:     "completed",
		Cancelled:     "cancelled",
		Note:          "note",
		Disregarded:   "disregarded",
	}[s]
}

// Label returns the status as a heading.
func (s Status) Label(l locale.Locale) string {
	return [...]string{
		Scheduled:     l.Say("Scheduled"),
		InProgress:    l.Say("In progress"),
		Verifying:     l.Say("Verifying"),
		Investigating: l.Say("Investigating"),
		Identified:    l.Say("Identified"),
		Monitoring:    l.Say("Monitoring"),
		Resolved:      l.Say("Resolved"),
		Postmortem:    l.Say("Postmortem"),
		Completed:     l.Say("Completed"),
		Cancelled:     l.Say("Called off"),
		Note:          l.Say("Note"),
		Disregarded:   l.Say("Measurements disregarded"),
	}[s]
}

// IsOver reports whether the incident or the work has ended.
func (s Status) IsOver() bool {
	return s == Resolved || s == Postmortem || s == Completed || s == Cancelled || s == Disregarded
}

// IsOpen reports whether the incident or the work has begun, and has not ended.
func (s Status) IsOpen() bool { return s != Scheduled && !s.IsOver() }

// isAtWork reports whether an update says that maintenance is going on.
func (s Status) isAtWork() bool { return s == InProgress || s == Verifying }

// Impact is how bad an incident is. The greater is the worse.
type Impact int

// The impacts, as Atlassian Statuspage has them.
const (
	None Impact = iota
	Minor
	Major
	Critical
)

// Impacts returns them all.
func Impacts() []Impact { return []Impact{None, Minor, Major, Critical} }

func (i Impact) String() string { return [...]string{"none", "minor", "major", "critical"}[i] }

// Named returns the one of some choices that has a name, in any letter case.
func Named[T fmt.Stringer](name string, choices []T) (found T, err error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(choice.String(), strings.TrimSpace(name)) {
			return choice, nil
		}
		names = append(names, choice.String())
	}
	return found, errors.New("is not known; write one of " + strings.Join(names, ", "))
}
