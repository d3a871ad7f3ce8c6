// Package sla works out, for a calendar month, whether each row has met its target and what is left of its error budget.
// It writes that report as JSON, as CSV and as a table. It does no I/O and reads no clock.
package sla

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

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
	report := Report{Month: month, Caveat: Caveat(overview, overview.Groups, month)}
	for _, group := range overview.Groups {
		var others []Row
		for _, row := range group.Rows {
			if figures := NewRow(group, row, month); group.Listings.Has(row.Name) {
				report.Rows = append(report.Rows, figures)
			} else if figures.RawAvailability != nil || row.HasValueIn(month.Period) {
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
	totals := row.Totals(month.Period)
	budget := (1 - row.Target) * float64(month.Secs())
	figures := Row{
		Group:        group.Header,
		Name:         row.Name,
		Title:        group.Listings.Title(row.Name),
		Target:       row.Target,
		ObservedSecs: totals.Availability.ObservedSecs,
		BudgetSecs:   format.Round(budget),
	}
	if totals.Raw.ObservedSecs == 0 {
		return figures
	}
	figures.RawAvailability = new(totals.Raw.Value())
	if figures.ObservedSecs > 0 {
		availability := totals.Availability.Value()
		figures.Availability = &availability
		figures.Met = new(status.StateOf(availability, row.Target) == status.Operational)
		figures.BudgetLeftSecs = new(format.Round(budget - totals.Availability.LostSecs()))
	}
	// A part of the month's outages would be taken for all of them.
	if row.HasTimeline() && group.HasRead(month.Period) {
		figures.DowntimeSecs = new(format.Round(totals.Downtime))
		figures.PlannedSecs = new(format.Round(totals.Planned))
		figures.Outages = new(int64(totals.Outages))
	}
	return figures
}
