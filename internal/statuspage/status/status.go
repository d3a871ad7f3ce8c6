// Package status keeps what the store has said about each group, decides what to ask next, and works out what the
// status page shows. It does no I/O and reads no clock.
//
// A Record holds a timeline for each row of a group. States, outages and every figure of availability are
// read from those timelines, so they cannot disagree. The daily values only say which days to read again.
package status

import (
	"math"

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
