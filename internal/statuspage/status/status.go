// Package status keeps what the store has said about each group, decides what to ask next, and works out what the
// status page shows. It does no I/O and reads no clock.
//
// A Record holds a group's daily results and a timeline for each row. States, outages and availability are all
// read from those timelines, so they cannot disagree.
package status

import (
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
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

// Group is a header and its rows: the listed ones, then those of the history in the store's order, then those first seen today.
type Group struct {
	Header      string
	Display     Display
	Listings    Listings // of the Display
	Target      float64
	HistoryOnly bool      // the group has no query for states and outages
	Stale       bool      // its daily query has failed
	HistoryAt   time.Time // when its daily query last succeeded, or zero
	LacksStates bool      // its states could not be fetched, or not in time
	Rows        []Row
	Summary     Summary
	WithData    timeline.Periods // the time in which any row had data
	Outages     Outages
	// Announcements is the outages that subscribers hear of. Many that began together are one.
	Announcements Outages

	view *view // nil if the store has never answered
}

// Live returns how many of the group's rows are not retired.
func (g Group) Live() int { return len(g.Rows) - g.Summary.Retired }

// Row is one named row of the page. A value that is missing is NaN.
type Row struct {
	Name         string
	Target       float64
	Values       snapshot.Values // of the completed days
	Today, Now   float64
	State        State // as measured
	Availability Availability
	Planned      []PlannedDay // the days with downtime in maintenance, oldest first
	Since        int64        // the start of its open outage, or 0
	BeganEarlier bool         // than Since, as in Outage
	Retired      bool         // it has had no data for so long that it no longer counts
	// SharesName means that another row has this name, so its today, state and outages are unknown.
	SharesName    bool
	InMaintenance bool
	IsExcused     bool // its open outage is: see Outage.IsExcused

	facts facts
	view  *view
}

// PlannedDay is a day on which a row was down in maintenance.
type PlannedDay struct {
	Day      int     // its place on the grid, with today after the last
	Downtime float64 // the seconds that were planned
	Rest     float64 // the row's share outside maintenance, or NaN if it had no such time
}

// IsTroubled reports whether the row has an open outage, and is not in maintenance.
func (r Row) IsTroubled() bool { return !r.InMaintenance && (r.State >= Degraded || r.Since != 0) }

// Shown returns the state that the row reads.
func (r Row) Shown() State {
	if r.InMaintenance {
		return Maintenance
	}
	return r.State
}

// HasValue reports whether match holds for any of the row's values.
func (r Row) HasValue(match func(float64) bool) bool {
	_, found := r.Values.Find(match)
	return found || match(r.Today) || match(r.Now)
}

// Uptime returns the plain mean of the row's completed days, and how many there are. Values outside 0 to 1 are left out.
func (r Row) Uptime() (mean float64, days int) {
	for _, value := range r.Values.WithData() {
		if !series.OutOfRange(value) {
			mean += value
			days++
		}
	}
	return min(max(mean/float64(days), 0), 1), days
}
