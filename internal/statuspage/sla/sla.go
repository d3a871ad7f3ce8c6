// Package sla works out, for a calendar month, whether each row has met its target and what is left of its error budget.
// It writes that report as JSON, as CSV and as a table. It does no I/O and reads no clock.
package sla

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Report is the figures of one month.
type Report struct {
	Month Month
	// Caveat says in a phrase why the figures are not those of the whole month. It is empty if they are.
	Caveat    string
	IsRunning bool // the month is not over
	Rows      []Row
	// Corrections is those that have changed any row's figures, oldest first.
	Corrections []Correction
}

// Correction is a time in which a notice has overruled what was measured.
type Correction struct {
	Notice string  `json:"notice"` // its id
	Title  string  `json:"title"`
	Kind   string  `json:"kind"`
	Start  string  `json:"start"`
	End    *string `json:"end"` // nil while the incident is open

	Label string `json:"-"`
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
	BudgetLeftSecs  *int64   `json:"budgetLeftSecs"`           // negative when it is overspent
	Met             *bool    `json:"met"`                      // nil while the unknown time could decide it
	UnknownSecs     int64    `json:"unknownSecs"`              // with no data, or not yet come
	DeclaredSecs    int64    `json:"declaredSecs,omitzero"`    // down by the word of a notice
	DisregardedSecs int64    `json:"disregardedSecs,omitzero"` // left out by the word of one
	Notices         []string `json:"notices,omitzero"`         // the ids of those

	Corrections []notices.Correction `json:"-"`
	GroupTitle  string               `json:"-"`
	NoDataSecs  int64                `json:"-"` // the part of UnknownSecs that has passed
}

// NewReport returns the report on a month. It has the listed rows of each group, and then by name those with data in that month.
// So it is the same whichever other days the overview has.
func NewReport(overview *status.Overview, month Month) Report {
	report := Report{
		Month:     month,
		Caveat:    Caveat(overview, overview.Groups, month),
		IsRunning: month.IsRunningAt(overview.GeneratedAt),
	}
	for _, group := range overview.Groups {
		var others []Row
		for _, rows := range [][]status.Row{group.Rows, group.Former} {
			for _, row := range rows {
				figures := NewRow(group, row, month)
				switch {
				case group.Listings.Has(row.Name):
					report.Rows = append(report.Rows, figures)
				case figures.RawAvailability != nil, row.HasValueIn(month.Period), row.MeasuredTotals(month.Period).Measured > 0:
					others = append(others, figures)
				}
			}
		}
		slices.SortStableFunc(others, func(a, b Row) int { return format.CompareNames(a.Name, b.Name) })
		report.Rows = append(report.Rows, others...)
	}
	report.Corrections = corrections(report.Rows)
	return report
}

func corrections(rows []Row) (all []Correction) {
	isListed := map[notices.Correction]bool{}
	for _, row := range rows {
		for _, c := range row.Corrections {
			if isListed[c] {
				continue
			}
			isListed[c] = true
			one := Correction{
				Notice: c.Notice.ID,
				Title:  c.Notice.Title,
				Kind:   c.Kind(),
				Start:  format.RFC3339(c.From),
				Label:  c.Label(),
			}
			if c.HasEnd() {
				one.End = new(format.RFC3339(c.To))
			}
			all = append(all, one)
		}
	}
	slices.SortFunc(all, func(a, b Correction) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Notice, b.Notice), cmp.Compare(a.Kind, b.Kind))
	})
	// Each group has its own copy of a correction that is about several.
	return slices.CompactFunc(all, func(a, b Correction) bool { return a.Notice == b.Notice && a.Kind == b.Kind })
}

// NewRow returns the figures of one of a group's rows.
func NewRow(group status.Group, row status.Row, month Month) Row {
	excluded := row.Excluded(month.Period)
	totals := row.Timeline.Totals(month.Period, excluded)
	target := row.TargetAt(month.From)
	budget := (1 - target) * float64(month.Secs()-totals.Excluded)
	passed := month.Intersect(timeline.Period{To: row.OverdueUntil()})
	figures := Row{
		Group:        group.Header,
		GroupTitle:   group.Title(),
		Name:         row.Name,
		Title:        group.Listings.Title(row.Name),
		Target:       target,
		ObservedSecs: totals.Measured,
		BudgetSecs:   format.Round(budget),
		UnknownSecs:  totals.Unknown,
		NoDataSecs:   row.Timeline.Totals(passed, excluded).Unknown,

		DeclaredSecs:    row.Declared().SecsWithin(month.Period),
		DisregardedSecs: row.Disregarded().SecsWithin(month.Period),
		Corrections:     row.Corrections(month.Period),
	}
	for _, c := range figures.Corrections {
		if !slices.Contains(figures.Notices, c.Notice.ID) {
			figures.Notices = append(figures.Notices, c.Notice.ID)
		}
	}
	raw := row.Timeline.Totals(month.Period, nil)
	if raw.Measured == 0 {
		return figures
	}
	figures.RawAvailability = new(raw.Availability())
	if totals.Measured > 0 {
		figures.Availability = new(totals.Availability())
		figures.judge(budget-totals.Lost, totals.Unknown)
	}
	// A part of the month's outages would be taken for all of them.
	if group.HasMinutes(month.Period) {
		figures.addOutages(row, month)
	}
	return figures
}

// judge sets what is left of the budget, and the verdict. That claims only what holds however the unknown time went.
func (r *Row) judge(left float64, unknownSecs int64) {
	const rounding = 0.001 // in seconds. A row that is exactly on target has met it.
	r.BudgetLeftSecs = new(format.Round(left))
	switch {
	case left < -rounding:
		r.Met = new(false)
		r.BudgetLeftSecs = new(min(*r.BudgetLeftSecs, -1))
	case left >= float64(unknownSecs)-rounding:
		r.Met = new(true)
	}
}

func (r *Row) addOutages(row status.Row, month Month) {
	outages := row.OutagesIn(month.Period)
	var totals timeline.Totals
	for _, outage := range outages {
		totals.Add(row.TotalsFor(outage.Intersect(month.Period)))
	}
	r.DowntimeSecs = new(format.Round(totals.Lost))
	r.PlannedSecs = new(format.Round(totals.Excused))
	r.Outages = new(int64(len(outages)))
}
