// Package sla works out, for a month or another term, whether each row has met its target and what is left of its error budget.
// It writes that report as JSON, as CSV and as a table. It does no I/O and reads no clock.
package sla

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Report is the figures of one term.
type Report struct {
	Term      Term
	IsRunning bool // the term is not over
	Rows      []Row
	// Corrections is those that have changed any row's figures, oldest first.
	Corrections []Correction

	overview *status.Overview
	groups   []status.Group // by which it is complete or not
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

// Row is one row's figures for a term. Those that are not known are nil.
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

	facts *status.Row
}

// Contract is what a report is about.
type Contract struct {
	Term   Term
	Rows   []string // names or titles. With none, it covers every row.
	Target float64  // 0 for each row's own
}

// Covers reports whether the contract has a row.
func (c Contract) Covers(name, title string) bool {
	return len(c.Rows) == 0 || slices.ContainsFunc(c.Rows, func(text string) bool { return Names(text, name, title) })
}

// Names reports whether a text stands for a row or a group: it is its key, or its title in any letter case.
func Names(text, key, title string) bool { return text == key || strings.EqualFold(text, title) }

// NewReport returns the report on a contract. It has the listed rows of each group, and then by name those with data in its term.
// So it is the same whichever other days the overview has.
func NewReport(overview *status.Overview, contract Contract) Report {
	term := contract.Term
	report := Report{Term: term, IsRunning: term.IsRunningAt(overview.GeneratedAt), overview: overview}
	for _, group := range overview.Groups {
		var others []Row
		before := len(report.Rows)
		for row := range group.AllRows {
			if !contract.Covers(row.Name, group.Listings.Title(row.Name)) {
				continue
			}
			figures := NewRow(group, row, contract)
			switch {
			case group.Listings.Has(row.Name):
				report.Rows = append(report.Rows, figures)
			case figures.RawAvailability != nil, row.HasValueIn(term.Period), row.MeasuredTotals(term.Period).Measured > 0:
				others = append(others, figures)
			}
		}
		slices.SortStableFunc(others, func(a, b Row) int { return format.CompareNames(a.Name, b.Name) })
		report.Rows = append(report.Rows, others...)
		if contract.Rows == nil || len(report.Rows) > before {
			report.groups = append(report.groups, group)
		}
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
				Label:  c.Label(locale.English()),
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
func NewRow(group status.Group, row *status.Row, contract Contract) Row {
	term := contract.Term
	row = row.CutTo(term.Period)
	excluded := row.Excluded(term.Period)
	totals := row.Timeline.Totals(term.Period, excluded)
	target := cmp.Or(contract.Target, row.TargetAt(term.last))
	budget := (1 - target) * float64(term.Secs()-totals.Excluded)
	passed := term.Intersect(timeline.Period{To: row.OverdueUntil()})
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

		DeclaredSecs:    row.Declared().SecsWithin(term.Period),
		DisregardedSecs: row.Disregarded().SecsWithin(term.Period),
		Corrections:     row.Corrections(term.Period),

		facts: row,
	}
	for _, c := range figures.Corrections {
		if !slices.Contains(figures.Notices, c.Notice.ID) {
			figures.Notices = append(figures.Notices, c.Notice.ID)
		}
	}
	raw := row.Timeline.Totals(term.Period, nil)
	if raw.Measured == 0 {
		return figures
	}
	figures.RawAvailability = new(raw.Availability())
	if totals.Measured > 0 {
		figures.Availability = new(totals.Availability())
		figures.judge(budget-totals.Lost, totals.Unknown)
	}
	// A part of the term's outages would be taken for all of them.
	if group.HasMinutes(term.Period) {
		figures.addOutages(row, term)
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

func (r *Row) addOutages(row *status.Row, term Term) {
	outages := outagesOf(row, term)
	var lost, excused float64
	for _, outage := range outages {
		lost += outage.Lost
		excused += outage.Excused
	}
	r.DowntimeSecs = new(format.Round(lost))
	r.PlannedSecs = new(format.Round(excused))
	r.Outages = new(int64(len(outages)))
}

// Verdict is how a row stands against its target.
type Verdict int

// The verdicts.
const (
	NoData    Verdict = iota
	Undecided         // by the time with no data
	OnTrack           // it will be met, if the rest of its term goes well
	Met
	Missed
)

// Verdict returns the row's, in a term that may still be running.
func (r Row) Verdict(isRunning bool) Verdict {
	switch {
	case r.Availability == nil:
		return NoData
	case r.Met == nil && isRunning && r.NoDataSecs <= *r.BudgetLeftSecs:
		return OnTrack
	case r.Met == nil:
		return Undecided
	case *r.Met:
		return Met
	}
	return Missed
}

// Verdicts returns how many rows have each verdict.
func (r Report) Verdicts() map[Verdict]int {
	counts := map[Verdict]int{}
	for _, row := range r.Rows {
		counts[row.Verdict(r.IsRunning)]++
	}
	return counts
}
