package html

import (
	"html/template"

	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Months returns the months that have a report, newest first: this one, the last, and any other that the history touches.
func Months(overview *status.Overview) []sla.Term {
	now := overview.GeneratedAt.Unix()
	return sla.MonthsOf(timeline.Period{
		From: min(overview.Grid.Start, sla.MonthOf(now).MonthBefore().From),
		To:   now,
	})
}

// monthView is a row's figures for a month, and its calendar.
type monthView struct {
	sla.Term
	Caveat      string
	Figures     figures
	NoData      string  // empty if there is none
	PercentLeft float64 // of the budget, from 0
	Spent       string  // of the budget, if that is more than the downtime
	Calendar    template.HTML
}

func (r Renderer) newMonthView(page rowPage, month sla.Term, bars []bar) monthView {
	row := sla.NewRow(page.Group, page.Facts, sla.Contract{Term: month})
	view := monthView{
		Term:     month,
		Caveat:   sla.Uncovered(r.Locale, page.Overview, []status.Group{page.Group}, month),
		Figures:  r.newFigures(row, month.IsRunningAt(page.Overview.GeneratedAt)),
		Calendar: r.calendar(weeksOf(month, page.Days.Start, bars), page.Row.Page),
	}
	if row.Availability == nil {
		return view
	}
	view.NoData = r.anyTime(row.NoDataSecs)
	if r.HidesReports { // Even the number of decimals tells of the target.
		view.Figures.Share = r.percent(*row.Availability)
	}
	left := *row.BudgetLeftSecs
	spent := row.BudgetSecs - left
	if row.DowntimeSecs != nil && spent-*row.DowntimeSecs >= 60 {
		view.Spent = r.Duration(spent)
	}
	if left > 0 {
		view.PercentLeft = float64(1000*left/row.BudgetSecs) / 10
	}
	return view
}
