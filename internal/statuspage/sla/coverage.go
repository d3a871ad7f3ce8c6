package sla

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// A term is not covered if no row at all has data, or is in maintenance, for one of these times. At its start, the cause is most likely the store's retention.
const (
	longGap        = snapshot.DaySecs
	longGapAtStart = 3600
)

// Uncovered says in a phrase why the figures of some of an overview's groups are not those of the whole term so far, or returns "".
// A row that joins late or has a gap leaves it covered, as long as some other row has data.
func Uncovered(l locale.Locale, overview *status.Overview, groups []status.Group, term Term) string {
	l = l.In(term.Zone)
	if overview.Notices.IsIncomplete {
		return l.Say("some notices cannot be shown, so planned downtime may count as unplanned")
	}
	var withData []timeline.Period
	for _, group := range groups {
		if group.IsFetching(term.Period) {
			return l.Say("its days are still being loaded")
		}
		if !group.HasFetched(term.Period) {
			return l.Say("some of the period could not be loaded")
		}
		withData = append(withData, group.Covered()...)
	}
	for _, gap := range timeline.Union(withData).Gaps(term.Intersect(timeline.Period{To: overview.Grid.End()})) {
		switch {
		case gap == term.Period:
			return l.Say("there is no data for this period")
		case gap.From == term.From && gap.Secs() >= longGapAtStart:
			return l.Say("the data begins on %s", l.Time(gap.To))
		case gap.Secs() >= longGap:
			return l.Say("there is no data from %s to %s", l.Time(gap.From), l.Time(gap.To))
		}
	}
	return ""
}

// Caveat says in a phrase why the figures are not those of the whole term, or returns "".
func (r Report) Caveat(l locale.Locale) string {
	caveat := Uncovered(l, r.overview, r.groups, r.Term)
	if caveat == "" && r.IsRunning {
		return l.Say("the period is not over")
	}
	return caveat
}

// IsComplete reports whether there is no Caveat.
func (r Report) IsComplete() bool { return r.Caveat(locale.English()) == "" }

// HasData reports whether any row has a figure.
func (r Report) HasData() bool {
	return slices.ContainsFunc(r.Rows, func(row Row) bool { return row.RawAvailability != nil })
}
