package html

import (
	"cmp"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

const maxRowsOfADay = 100

// groupDayPage is what group_day.html shows.
type groupDayPage struct {
	ui.Frame
	Header    string
	Day       dayHeader
	Rows      []rowOnDay // the worst first
	LeftOut   int
	WithData  int
	IsFetched bool
}

type rowOnDay struct {
	bar
	Title, Link string
}

// GroupDay writes the page behind a bar of a group's mean: the rows that were not perfect on that day.
func (r Renderer) GroupDay(w io.Writer, overview *status.Overview, group status.Group, day int) error {
	d := r.newDays(overview)
	page := groupDayPage{
		Header:    r.heading(group.Title()),
		Day:       newDayHeader(d, day, pageLink(group.Header, "")),
		IsFetched: group.HasFetched(d.period(day)),
	}
	page.Frame = r.frame(page.Header+", "+page.Day.Name, overview.State())
	type imperfect struct {
		row   *status.Row
		value float64
	}
	var all []imperfect
	for i := range group.Rows {
		row := &group.Rows[i]
		totals := row.TotalsFor(page.Day.Period)
		switch {
		case totals.Lost > 0:
			all = append(all, imperfect{row, totals.Availability()})
		case totals.Excused > 0: // It has no availability if the maintenance took all day.
			all = append(all, imperfect{row, 1})
		}
		if totals.Measured > 0 {
			page.WithData++
		}
	}
	slices.SortStableFunc(all, func(a, b imperfect) int {
		order := cmp.Compare(a.value, b.value)
		if order != 0 {
			return order
		}
		return format.CompareNames(a.row.Name, b.row.Name)
	})
	for _, one := range all[:min(len(all), maxRowsOfADay)] {
		page.Rows = append(page.Rows, rowOnDay{
			bar:   d.rowBar(group, one.row, day),
			Title: group.Listings.Title(one.row.Name),
			Link:  dayLink(d.Grid, group.Header, one.row.Name, page.Day.From),
		})
	}
	page.LeftOut = len(all) - len(page.Rows)
	return r.groupDay.Execute(w, page)
}
