// Package sla works out, for a calendar month, whether each row has met its target and what is left of its error budget.
// It writes that report as JSON, as CSV and as a table. It does no I/O and reads no clock.
package sla

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/status"
)

const daySecs = int64(history.Day / time.Second)

// Report is the figures of one month.
type Report struct {
	Month Month
	// Caveat says in a phrase why the figures are not those of the whole month. It is empty if they are.
	Caveat string
	Rows   []Row
}

// Row is one row's figures for a month. Those that are not known are nil.
type Row struct {
	Group           string   `json:"group"`
	Name            string   `json:"name"`
	Title           string   `json:"title"`
	Target          float64  `json:"target"`
	Availability    *float64 `json:"availability"`    // without maintenance
	RawAvailability *float64 `json:"rawAvailability"` // with it
	ObservedSecs    int64    `json:"observedSecs"`    // with data, and outside maintenance
	DowntimeSecs    *int64   `json:"downtimeSecs"`    // outside maintenance
	PlannedSecs     *int64   `json:"plannedSecs"`
	Outages         *int64   `json:"outages"`
	BudgetSecs      int64    `json:"budgetSecs"`
	BudgetLeftSecs  *int64   `json:"budgetLeftSecs"` // negative when it is overspent
	Met             *bool    `json:"met"`
}

// NewReport returns the report on a month. It has the listed rows of each group, and then by name those with data in that month.
// So it is the same whichever other days the overview has.
func NewReport(overview *status.Overview, month Month) Report {
	report := Report{Month: month, Caveat: Caveat(overview, month)}
	for _, group := range overview.Groups {
		var others []Row
		for _, row := range group.Rows {
			if figures := NewRow(group, row, month); group.Listings.Has(row.Name) {
				report.Rows = append(report.Rows, figures)
			} else if figures.RawAvailability != nil {
				others = append(others, figures)
			}
		}
		slices.SortStableFunc(others, func(a, b Row) int { return format.CompareNames(a.Name, b.Name) })
		report.Rows = append(report.Rows, others...)
	}
	return report
}

// NewRow returns the figures of one of a group's rows.
func NewRow(group status.Group, row status.Row, month Month) Row {
	totals, budget := row.Totals(month.Period), (1-row.Target)*float64(month.Secs())
	figures := Row{
		Group: group.Header, Name: row.Name, Title: group.Listings.Title(row.Name), Target: row.Target,
		ObservedSecs: totals.Availability.ObservedSecs, BudgetSecs: format.Round(budget),
	}
	if totals.Raw.ObservedSecs == 0 {
		return figures
	}
	if figures.RawAvailability = new(totals.Raw.Value()); figures.ObservedSecs > 0 {
		availability := totals.Availability.Value()
		figures.Availability, figures.Met = &availability, new(status.StateOf(availability, row.Target) == status.Operational)
		figures.BudgetLeftSecs = new(format.Round(budget - totals.Availability.LostSecs()))
	}
	// A part of the month's outages would be taken for all of them.
	if row.HasTimeline() && group.HasFetched(month.Period) {
		figures.DowntimeSecs, figures.PlannedSecs = new(format.Round(totals.Downtime)), new(format.Round(totals.Planned))
		figures.Outages = new(int64(totals.Outages))
	}
	return figures
}

// Caveat returns Report.Caveat.
func Caveat(overview *status.Overview, month Month) string {
	if overview.GeneratedAt.Unix() >= month.To {
		return Uncovered(overview, month)
	}
	return cmp.Or(Uncovered(overview, month), "the month is not over")
}

// Uncovered says in a phrase which part of a month so far is missing, or returns "".
// A row that joins late or has a gap leaves the month covered, as long as some other row has data.
func Uncovered(overview *status.Overview, month Month) string {
	anyGroup := func(holds func(status.Group) bool) bool { return slices.ContainsFunc(overview.Groups, holds) }
	if anyGroup(func(g status.Group) bool { return !g.HasFetched(month.Period) }) {
		return "some of the month has not been fetched"
	}
	var empty []int64
	end := min(month.To, overview.Grid.End())
	for day := month.From; day < end; day += daySecs {
		if day < overview.Grid.Start || !anyGroup(func(g status.Group) bool { return g.HasDataOn(day) }) {
			empty = append(empty, day)
		}
	}
	switch days := int64(len(empty)); {
	case days == 0 && month.From < end && !anyGroup(func(g status.Group) bool { return g.HasDataAt(month.From) }):
		return "the data begins during " + format.Date(month.From)
	case days == 0:
		return ""
	case days*daySecs == month.Secs():
		return "there is no data for this month"
	case empty[days-1] == month.From+(days-1)*daySecs:
		return "the data begins on " + format.Date(month.From+days*daySecs)
	default:
		return "there is no data on " + format.Count(len(empty), "day") + ", from " + format.Date(empty[0])
	}
}
