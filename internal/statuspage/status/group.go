package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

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

// Row returns the group's row with a name, or nil.
func (g Group) Row(name string) *Row {
	for i := range g.Rows {
		if g.Rows[i].Name == name {
			return &g.Rows[i]
		}
	}
	return nil
}

// AllRows yields the group's Rows, and then its Former ones.
func (g Group) AllRows(yield func(*Row) bool) {
	for _, rows := range [][]Row{g.Rows, g.Former} {
		for i := range rows {
			if !yield(&rows[i]) {
				return
			}
		}
	}
}

// ReadUntil returns the time up to which the store has been asked about the group.
func (g Group) ReadUntil() int64 { return g.view.until }

// Covered returns the time in which any row had data, or that a notice accounts for.
func (g Group) Covered() timeline.Periods {
	effects := g.view.effects
	return g.view.withData.With(slices.Concat(effects.Maintenance.ForAny(), effects.Downtime.ForAny(), effects.Disregarded.ForAny())...)
}

// HasRead reports whether the store has answered for a period, up to the latest round that succeeded.
func (g Group) HasRead(p timeline.Period) bool { return g.view != nil && !g.view.unread.Overlaps(p) }

// HasMinutes reports whether the outages of a period are known, as far as it has passed.
func (g Group) HasMinutes(p timeline.Period) bool {
	return !g.HistoryOnly && g.HasRead(p) && !g.view.lackMinutes.Overlaps(p)
}

// IsFetching reports whether days that decide about a month are still on their way.
func (g Group) IsFetching(month timeline.Period) bool {
	return g.view != nil && g.view.coming.Overlaps(timeline.Period{From: month.From - g.view.RetireAfter, To: month.To})
}

// HasFetched is HasRead for all of the period that has passed.
func (g Group) HasFetched(p timeline.Period) bool {
	if !g.HasRead(p) {
		return false
	}
	v := g.view
	isUpToDate := v.hasStates || v.HistoryOnly && v.now-v.until < snapshot.DaySecs
	return isUpToDate || v.until >= p.To
}
