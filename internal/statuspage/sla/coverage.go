package sla

import (
	"cmp"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// A month is not covered if no row at all has data, or is in maintenance, for one of these times. At its start, the cause is most likely the store's retention.
const (
	longGap        = snapshot.DaySecs
	longGapAtStart = 3600
)

// Caveat says in a phrase why the figures of some of an overview's groups are not those of the whole month, or returns "".
func Caveat(overview *status.Overview, groups []status.Group, month Month) string {
	if !month.IsRunningAt(overview.GeneratedAt) {
		return Uncovered(overview, groups, month)
	}
	return cmp.Or(Uncovered(overview, groups, month), "the month is not over")
}

// Uncovered is Caveat for the month so far. A row that joins late or has a gap leaves it covered, as long as some other row has data.
func Uncovered(overview *status.Overview, groups []status.Group, month Month) string {
	if overview.Notices.IsIncomplete {
		return "some notices cannot be shown, so planned downtime may count as unplanned"
	}
	var withData []timeline.Period
	for _, group := range groups {
		if group.IsFetching(month.Period) {
			return "its days could not all be fetched yet"
		}
		if !group.HasFetched(month.Period) {
			return "some of the month has not been fetched"
		}
		withData = append(withData, group.Covered()...)
	}
	for _, gap := range timeline.Union(withData).Gaps(month.Intersect(timeline.Period{To: overview.Grid.End()})) {
		switch {
		case gap == month.Period:
			return "there is no data for this month"
		case gap.From == month.From && gap.Secs() >= longGapAtStart:
			return "the data begins on " + format.Time(gap.To)
		case gap.Secs() >= longGap:
			return "there is no data from " + format.Time(gap.From) + " to " + format.Time(gap.To)
		}
	}
	return ""
}
