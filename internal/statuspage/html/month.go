package html

import (
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// monthView is a row's figures for a month, and its calendar.
type monthView struct {
	monthLink
	Figures                   sla.Row
	Class, Verdict            string
	Downtime, Planned, NoData string  // empty if there is nothing to say
	Budget                    string  // what is left of it, in words
	PercentLeft               float64 // of the budget, from 0
	Spent                     string  // of the budget, if that is more than the downtime
	Cells                     []cell  // whole weeks, from Monday
}

// cell is one place in a calendar. It has no number outside the month, and no bar outside the history.
type cell struct {
	Number int
	Bar    *bar
}

func newMonthView(page rowPage, month sla.Month, bars []bar) monthView {
	view := monthView{
		monthLink: monthLink{month, sla.Caveat(page.Overview, []status.Group{page.Group}, month)},
		Figures:   sla.NewRow(page.Group, *page.Facts, month),
		Class:     "unknown",
		Verdict:   "No data",
		Cells:     calendar(month, page.Days.Start, bars),
	}
	if view.Figures.DowntimeSecs != nil {
		view.Downtime = "none"
		if *view.Figures.DowntimeSecs > 0 {
			view.Downtime = format.ExactDuration(*view.Figures.DowntimeSecs)
		}
		if planned := *view.Figures.PlannedSecs; planned > 0 {
			view.Planned = format.ExactDuration(planned)
		}
	}
	if view.Figures.Availability == nil {
		return view
	}
	view.Class, view.Verdict = verdict(view.Figures, month.IsRunningAt(page.Overview.GeneratedAt))
	if view.Figures.NoDataSecs > 0 {
		view.NoData = format.ExactDuration(view.Figures.NoDataSecs)
	}
	left := *view.Figures.BudgetLeftSecs
	budget := view.Figures.BudgetSecs
	downtime := view.Figures.DowntimeSecs
	if downtime != nil && budget-left-*downtime >= 60 {
		view.Spent = format.ExactDuration(budget - left)
	}
	switch {
	case left < 0:
		view.Budget = "Overspent by " + format.ExactDuration(-left)
	case left == 0:
		view.Budget = "Nothing left"
	default:
		view.Budget = format.ExactDuration(left) + " left"
		view.PercentLeft = float64(1000*left/budget) / 10
	}
	return view
}

func verdict(figures sla.Row, isRunning bool) (class, text string) {
	switch {
	case figures.Met == nil && isRunning:
		return "met", "On track"
	case figures.Met == nil:
		return "unknown", "Unknown: no data for " + format.ExactDuration(figures.NoDataSecs)
	case *figures.Met:
		return "met", "Target met"
	}
	return "missed", "Target missed"
}

// calendar returns the weeks of a month that have any of some bars, which begin at start.
func calendar(month sla.Month, start int64, bars []bar) (cells []cell) {
	const week = 7
	all := make([]cell, (time.Unix(month.From, 0).UTC().Weekday()+week-time.Monday)%week)
	for at := month.From; at < month.To; at += snapshot.DaySecs {
		one := cell{Number: int((at-month.From)/snapshot.DaySecs) + 1}
		if day := int((at - start) / snapshot.DaySecs); day >= 0 && day < len(bars) {
			one.Bar = &bars[day]
		}
		all = append(all, one)
	}
	for days := range slices.Chunk(all, week) {
		if slices.ContainsFunc(days, func(c cell) bool { return c.Bar != nil }) {
			cells = append(cells, days...)
		}
	}
	return cells
}
