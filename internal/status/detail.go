package status

import (
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/timeline"
)

// This file answers closer questions about a row or a group. They are worked out when asked, since for most rows nobody does.

// Totals is a row's figures for some whole days.
type Totals struct {
	Availability      Availability // without maintenance
	Raw               Availability // with it
	Downtime, Planned float64      // the seconds of downtime outside maintenance, and within it
	Outages           int          // one that runs over the edge of the period counts too
}

// Totals returns the row's figures for a period that begins and ends at midnight.
func (r Row) Totals(p timeline.Period) (totals Totals) {
	_, planned := r.view.outagesOf(&r)
	for day := range r.view.dayShares(&r.facts, planned, r.Target) {
		if day.Intersect(p).Secs() > 0 {
			totals.Availability.Add(day.counted)
			totals.Raw.Add(day.raw)
		}
	}
	_, downtime := r.facts.timeline.Totals(p)
	_, totals.Planned = r.facts.timeline.TotalsWithin(p, planned)
	totals.Downtime, totals.Outages = max(downtime-totals.Planned, 0), r.view.settings.CountOutages(r.facts.timeline, p)
	totals.Availability, totals.Raw = totals.Availability.beside(totals.Downtime), totals.Raw.beside(downtime)
	return totals
}

// Timeline returns what is known of the row's minutes.
func (r Row) Timeline() timeline.Timeline { return r.facts.timeline }

// HasTimeline reports whether the row's minutes can be known. If not, it has only its days.
func (r Row) HasTimeline() bool {
	return !r.SharesName && (r.view == nil || !r.view.settings.HistoryOnly)
}

// Maintenance returns the time in which the row is in maintenance.
func (r Row) Maintenance() timeline.Periods { return r.view.planned.For(r.Name) }

// Outages returns the row's own outages, newest first.
func (r Row) Outages() Outages {
	all, _ := r.view.outagesOf(&r)
	all = slices.DeleteFunc(all, func(o Outage) bool { return !o.isListed() })
	slices.Reverse(all)
	return Outages{List: all, Cut: r.facts.timeline.IsTrimmed(), Incomplete: r.view.mayLackOutages()}
}

// Value returns the row's value on a day of the grid, with today after the last.
func (r Row) Value(day int) float64 {
	if day == r.Values.Len() {
		return r.Today
	}
	return r.Values.At(day)
}

// Row returns the first of the group's rows with a name, or nil.
func (g Group) Row(name string) *Row {
	for i := range g.Rows {
		if g.Rows[i].Name == name {
			return &g.Rows[i]
		}
	}
	return nil
}

// ReadUntil returns the time up to which the store has been asked about the group's minutes.
func (g Group) ReadUntil() int64 { return g.view.latest.To }

// ShortestGap returns the seconds from which a gap in a row's data is sure to be seen, on a day with no outage.
// It must span two checks, since some stores count the one at midnight for both days.
func (g Group) ShortestGap() int64 { return 2*g.view.checkSecs + g.view.settings.LongestInterval() }

// HasFetched reports whether the store has answered for a period of whole days, as far as that is over.
// It says nothing of the time before the history.
func (g Group) HasFetched(p timeline.Period) bool {
	v := g.view
	if v == nil || v.historyAt.IsZero() || slices.ContainsFunc(v.unreadParts, func(part timeline.Period) bool { return part.Intersect(p).Secs() > 0 }) {
		return false
	}
	if g.HistoryOnly {
		return v.grid.End() >= min(p.To, v.now-v.now%daySecs)
	}
	return v.latest.To >= p.To || v.hasStates
}

// HasDataOn reports whether any of the group's rows has a value for the day of the grid that begins at start.
func (g Group) HasDataOn(start int64) bool {
	counts, day := g.view.rowsByDay(), int((start-g.view.grid.Start)/daySecs)
	return day >= 0 && day < len(counts) && counts[day] > 0
}

// HasDataAt reports whether any of the group's rows has data in the first hour of a day, or that day's value and no more to tell by.
func (g Group) HasDataAt(midnight int64) bool {
	return slices.ContainsFunc(g.Rows, func(r Row) bool {
		observed, _ := r.facts.timeline.Totals(timeline.Period{From: midnight, To: midnight + 3600})
		return observed > 0 || !r.HasTimeline() && !math.IsNaN(g.view.value(&r.facts, midnight))
	})
}
