package status

import (
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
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
	planned := r.Maintenance().WithLeadIns(r.view.settings.Outages(r.facts.timeline))
	for day := range r.view.dayShares(&r.facts, planned, r.Target) {
		if day.Intersect(p).Secs() > 0 {
			totals.Availability.Add(day.counted)
			totals.Raw.Add(day.raw)
		}
	}
	_, downtime := r.facts.timeline.Totals(p)
	_, totals.Planned = r.facts.timeline.TotalsWithin(p, planned)
	totals.Downtime = max(downtime-totals.Planned, 0)
	totals.Outages = r.view.settings.CountOutages(r.facts.timeline, p)
	totals.Availability = totals.Availability.beside(totals.Downtime)
	totals.Raw = totals.Raw.beside(downtime)
	return totals
}

// HasValueIn reports whether the row has any value for some whole days, even one that is out of range.
func (r Row) HasValueIn(p timeline.Period) bool {
	for start := p.From; start < p.To; start += snapshot.DaySecs {
		if !math.IsNaN(r.view.value(&r.facts, start)) {
			return true
		}
	}
	return false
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

// HasRead reports whether the store has answered for a period of whole days, up to the latest round that succeeded.
// It says nothing of the time before the history.
func (g Group) HasRead(p timeline.Period) bool {
	return g.view != nil && !g.HistoryAt.IsZero() &&
		!slices.ContainsFunc(g.view.unreadParts, func(part timeline.Period) bool { return part.Intersect(p).Secs() > 0 })
}

// HasFetched is HasRead for all of the period that has passed.
func (g Group) HasFetched(p timeline.Period) bool {
	v := g.view
	switch {
	case !g.HasRead(p):
		return false
	case g.HistoryOnly:
		return v.grid.End() >= min(p.To, v.now-v.now%snapshot.DaySecs)
	default:
		return v.latest.To >= p.To || v.hasStates
	}
}

// timeWithData returns the time in which any of some rows had data. A row with no timeline has it for the whole of each day with a value.
func (v *view) timeWithData(rows []Row) timeline.Periods {
	var all []timeline.Period
	hasValue := make([]bool, v.grid.Days)
	for _, row := range rows {
		if row.HasTimeline() {
			all = append(all, row.facts.timeline.WithData(timeline.Period{To: v.now})...)
			continue
		}
		for day := range row.facts.values.WithData() {
			hasValue[day] = true
		}
	}
	for day, has := range hasValue {
		if start := v.grid.Start + int64(day)*snapshot.DaySecs; has {
			all = append(all, timeline.Period{From: start, To: start + snapshot.DaySecs})
		}
	}
	return timeline.Union(all)
}
