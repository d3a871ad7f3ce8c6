// Package status keeps what the store has said about each group, decides what to ask next, and works out what the
// status page shows. It does no I/O and reads no clock.
//
// A Record holds a timeline for each row of a group. States, outages and every figure of availability are
// read from those timelines, so they cannot disagree. The daily values only say which days to read again.
package status

import (
	"cmp"
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// State is how a row is doing. Of two known states, the greater is the worse.
type State int

// The states of a row. Unknown is neither healthy nor an outage.
const (
	Unknown State = iota
	Operational
	Maintenance // is shown in place of the state that was measured, which is never this one
	Degraded
	Down
)

func (s State) String() string {
	return [...]string{
		Unknown:     "unknown",
		Operational: "operational",
		Maintenance: "maintenance",
		Degraded:    "degraded",
		Down:        "down",
	}[s]
}

// Word returns the state as a reader sees it.
func (s State) Word(l locale.Locale) string {
	return [...]string{
		Unknown:     l.Say("unknown"),
		Operational: l.Say("operational"),
		Maintenance: l.Say("maintenance"),
		Degraded:    l.Say("degraded"),
		Down:        l.Say("down"),
	}[s]
}

const downBelow = 0.5

// StateOf returns the state of a value. NaN, and any other value that is no share, is Unknown.
func StateOf(value, target float64) State {
	share := timeline.Share(value)
	switch {
	case math.IsNaN(share):
		return Unknown
	case share >= target-series.Epsilon:
		return Operational
	case share < downBelow-series.Epsilon:
		return Down
	}
	return Degraded
}

// StateFor returns the state that an open incident stands for, or Unknown if it stands for none.
func StateFor(impact notices.Impact) State {
	return [...]State{
		notices.None:     Unknown,
		notices.Minor:    Degraded,
		notices.Major:    Down,
		notices.Critical: Down,
	}[impact]
}

// IsOdd reports whether a value is so far outside 0 to 1 that the page can make nothing of it.
func IsOdd(value float64) bool { return !math.IsNaN(value) && math.IsNaN(timeline.Share(value)) }

// Group is a header and its rows.
type Group struct {
	Header      string
	Display     Display
	Listings    Listings // of the Display
	Target      float64
	HistoryOnly bool      // the group has no query for readings
	Stale       bool      // its daily query has failed
	HistoryAt   time.Time // when its daily query last succeeded, or zero
	LacksStates bool      // its states could not be fetched, or not in time

	Rows    []Row // the listed ones, then those of the history in the store's order, then the others by name
	Former  []Row // those that only a report has, since their data is older than the page's days. They have no state.
	Summary Summary
	// Days returns the totals of all rows together, on each of the page's days and today.
	Days func() []timeline.Totals

	Outages Outages
	// Announcements is the outages that people hear of. A mass failure is one, and so are those of a row that flaps.
	Announcements Outages

	view *view // nil if the store has never answered
}

// Title returns what the page calls the group.
func (g Group) Title() string { return cmp.Or(g.Display.Title, g.Header) }

// Live returns how many of the group's rows are not retired.
func (g Group) Live() int { return len(g.Rows) - g.Summary.Retired }
