// Package notices holds what the operator tells the readers of the status page: incidents, planned maintenance,
// and corrections of what was measured. It does no I/O and reads no clock. All times are Unix seconds.
//
// A Draft is a notice as it is written, in the file or on the desk, and Draft.Check makes a Notice of it.
// A List is the last good form of each. BoardAt works out how each stands at one time, and the page shows that Board.
package notices

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Notice is an incident, or planned maintenance if it has a Schedule. With neither that nor updates, it only disregards some time.
type Notice struct {
	ID, Title string
	Text      Text
	Impact    Impact   // of an incident
	Affects   []Target // see IsPageWide
	Updates   []Update // in the order written
	Schedule  *Schedule
	// Downtime is when its rows were down, whatever was measured, or zero. If it lasts as long as the incident, its To is Forever.
	Downtime timeline.Period
	// Disregard is when the measurements say nothing about its rows, or zero.
	Disregard timeline.Period
	IsQuiet   bool // nothing about it is mailed or sent to a webhook

	Line     int // where it starts in the file
	IsOnDesk bool

	affectsHidden bool // Board.Public has taken rows out of Affects
}

// IsPageWide reports whether the notice affects the whole page.
func (n Notice) IsPageWide() bool { return len(n.Affects) == 0 && !n.affectsHidden }

// IsMaintenance reports whether the notice is about planned work.
func (n Notice) IsMaintenance() bool { return n.Schedule != nil }

// IsIncident reports whether the notice is about trouble that was not planned.
func (n Notice) IsIncident() bool { return !n.IsMaintenance() && len(n.Updates) > 0 }

// ImpactName returns the impact as the APIs write it.
func (n Notice) ImpactName() string {
	switch {
	case n.IsMaintenance():
		return "maintenance"
	case n.IsIncident():
		return n.Impact.String()
	}
	return None.String()
}

// Concerns reports whether the notice affects a row.
func (n Notice) Concerns(group, name string) bool {
	return n.IsPageWide() ||
		slices.Contains(n.Affects, Target{Group: group}) ||
		slices.Contains(n.Affects, Target{group, name})
}

// namesIn returns the rows of a group that the notice affects, with "" for all of them.
func (n Notice) namesIn(group string) (names []string) {
	if n.IsPageWide() {
		return []string{""}
	}
	for _, target := range n.Affects {
		if target.Group == group {
			names = append(names, target.Name)
		}
	}
	return names
}

// PathPrefix begins the address of each notice's own page. Links to a Statuspage have the same.
const PathPrefix = "incidents/"

var unsafeInURL = regexp.MustCompile(`[^\w.-]|^\.\.?$`)

// Slug returns the id in a form that no browser or proxy changes.
func (n Notice) Slug() string {
	return unsafeInURL.ReplaceAllStringFunc(n.ID, func(text string) string { return fmt.Sprintf("~%x", text) })
}

// Path returns the address of the notice's own page, from the front page.
func (n Notice) Path() string { return PathPrefix + n.Slug() }

// Anchor returns the id of the notice's element on a page.
func (n Notice) Anchor() string { return "notice-" + n.Slug() }

// PlaceInFile says where a notice is, at the start of a message about it.
func PlaceInFile(id string, line int) string {
	return fmt.Sprintf("NOTICES_FILE, line %d, notice %s", line, safetext.Quote(id))
}

// Place is PlaceInFile for any notice.
func (n Notice) Place() string {
	if n.IsOnDesk {
		return "the desk, notice " + safetext.Quote(n.Title)
	}
	return PlaceInFile(n.ID, n.Line)
}

// Target is a row, or a whole group if it has no name.
type Target struct{ Group, Name string }

// Overlaps reports whether two targets have a row in common.
func (t Target) Overlaps(other Target) bool {
	return t.Group == other.Group && (t.Name == other.Name || t.Name == "" || other.Name == "")
}

// Update is one message about a notice.
type Update struct {
	ID      string // may be empty in the file
	At      int64
	Status  Status
	Text    Text
	IsQuiet bool // as in Notice

	// These are about maintenance, and may be 0.
	Date int64 // the day on which the period that it is about starts, as in Schedule
	End  int64 // the new end of that period
}

// PlaceOf returns the place of the update with an id, or -1.
func (n Notice) PlaceOf(id string) int {
	return slices.IndexFunc(n.Updates, func(u Update) bool { return u.ID == id })
}

// Waiting says of each update whose time has not come when it will show.
func (n Notice) Waiting(now int64) (lines []string) {
	for _, update := range n.Updates {
		if update.At > now {
			lines = append(lines, fmt.Sprintf("an update (%s) waits until %s", update.Status, format.RFC3339(update.At)))
		}
	}
	return lines
}

// updatesUntil returns the updates whose time has come, oldest first. Of two with one time, the later stage is the newer.
// Updates with ids were added one by one, so there the later in the list is.
func (n Notice) updatesUntil(now int64) []Update {
	due := slices.DeleteFunc(slices.Clone(n.Updates), func(u Update) bool { return u.At > now })
	if slices.ContainsFunc(n.Updates, func(u Update) bool { return u.ID == "" }) {
		slices.SortStableFunc(due, func(a, b Update) int { return cmp.Compare(a.Status, b.Status) })
	}
	slices.SortStableFunc(due, func(a, b Update) int { return cmp.Compare(a.At, b.At) })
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
