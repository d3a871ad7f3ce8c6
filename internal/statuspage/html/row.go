package html

import (
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// NoDay stands for no day in particular.
const NoDay = -1

// rowPage is what row.html shows.
type rowPage struct {
	ui.Frame
	noticesView
	Overview *status.Overview
	Group    status.Group
	Row      rowView
	Facts    *status.Row
	Query    template.URL // selects the row in an address
	Over     string       // the time that its availability is of
	Days     days
	Legend   legend
	Day      *dayView // nil if none is chosen
	Months   []monthView
	Outages  outagesView
	// The badge is a part of the page, so that it is never older than the rest.
	Badge     template.URL
	BadgeLink string
}

// Row writes the page of one of a group's rows. The day is a place on the grid, with today after the last, or NoDay.
func (r Renderer) Row(w io.Writer, overview *status.Overview, group status.Group, row *status.Row, day int) error {
	isUnrelated := func(p notices.Post) bool { return !p.Concerns(group.Header, row.Name) }
	posts := slices.DeleteFunc(slices.Clone(overview.Notices.Posts), isUnrelated)
	page := rowPage{
		Frame:       r.frame(group.Listings.Title(row.Name), row.Shown()),
		noticesView: newNoticesView(overview, posts),
		Overview:    overview,
		Group:       group,
		Facts:       row,
		Over:        r.over(row.Totals.Measured),
		Query:       template.URL(rowQuery(group.Header, row.Name)),
		Days:        r.newDays(overview),
		Outages:     r.newOutagesView(overview, row.Outages()),
	}
	page.Legend.add(row)
	bars := page.Days.rowBars(group, row)
	if day != NoDay {
		bars[day].IsChosen = true
	}
	page.Row = r.newRowView(group, row, page.Days, bars)
	if day != NoDay {
		page.Subject += ", " + page.Days.Names[day]
		page.Day = r.newDayView(page, bars[day], day, posts)
	}
	for _, month := range Months(overview) {
		page.Months = append(page.Months, r.newMonthView(page, month, bars))
	}
	for _, list := range [][]outageView{page.Outages.Open, page.Outages.Folded} {
		for i := range list { // The page has named the row and its group.
			list[i].Title = r.Say("Outage")
			list[i].GroupTitle = ""
		}
	}
	badge := r.DrawBadge(page.Row.Title, row.Shown(), status.Summarize(*row))
	page.Badge = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(badge))
	page.BadgeLink = r.Link("badge.svg" + string(page.Query))
	return r.row.Execute(w, page)
}
