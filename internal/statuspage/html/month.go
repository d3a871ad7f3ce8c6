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
	Figures           sla.Row
	Class, Verdict    string
	Downtime, Planned string  // empty if there is nothing to say
	Budget            string  // what is left of it, in words
	PercentLeft       float64 // of the budget, from 0
	Spent             string  // of the budget, if that differs from the downtime
	Cells             []cell  // whole weeks, from Monday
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
	if view.Figures.Met == nil {
		return view
	}
	view.Class = "met"
	view.Verdict = "Target met"
	if !*view.Figures.Met {
		view.Class = "missed"
		view.Verdict = "Target missed"
	}
	if page.Overview.GeneratedAt.Unix() < month.To {
		view.Verdict += " so far"
	} else if view.Caveat != "" {
		view.Verdict += " (partial data)"
	}
	left := *view.Figures.BudgetLeftSecs
	budget := view.Figures.BudgetSecs
	downtime := view.Figures.DowntimeSecs
	if downtime != nil && max(budget-left-*downtime, *downtime-budget+left) >= 60 {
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
