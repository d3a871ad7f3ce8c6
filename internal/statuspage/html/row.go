package html

import (
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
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
	Days     days
	Day      *dayView // nil if none is chosen
	Months   []monthView
	Outages  outagesView
	// The badge is a part of the page, so that it is never older than the rest.
	Badge      template.URL
	BadgeLink  string
	HasAddress bool // so BadgeLink is absolute
}

// HasPlanned reports whether the row has been down in maintenance.
func (p rowPage) HasPlanned() bool { return hasPlannedDowntime(p.Facts.Totals) }

// Row writes the page of one of a group's rows. The day is a place on the grid, with today after the last, or NoDay.
func (r Renderer) Row(w io.Writer, overview *status.Overview, group status.Group, row *status.Row, day int) error {
	page := rowPage{
		Overview: overview,
		Group:    group,
		Row:      newRowView(group, row),
		Facts:    row,
		Query:    template.URL(rowQuery(group.Header, row.Name)),
		Days:     newDays(overview),
	}
	page.Frame = r.frame(page.Row.Title, row.Shown())
	isUnrelated := func(p notices.Post) bool { return !p.Concerns(group.Header, row.Name) }
	posts := slices.DeleteFunc(slices.Clone(overview.Notices.Posts), isUnrelated)
	bars := page.Days.rowBars(group, row)
	if day != NoDay {
		bars[day].IsChosen = true
		page.Subject = page.Subject + ", " + format.Date(page.Days.period(day).From)
	}
	page.noticesView = newNoticesView(overview, posts)
	page.Outages = newOutagesView(overview, row.Outages())
	if day != NoDay {
		page.Day = newDayView(page, bars[day], day, posts)
	}
	page.Row.addBars(bars, len(page.Row.Page)*len(bars) > maxLinkBytes)
	for _, month := range Months(overview) {
		page.Months = append(page.Months, newMonthView(page, month, bars))
	}
	for _, list := range [][]outageView{page.Outages.Open, page.Outages.Folded} {
		for i := range list { // All have the same name, so they go by their days.
			list[i].Title = format.Date(list[i].From)
			list[i].GroupTitle = "day in UTC"
		}
	}
	badge := DrawBadge(page.Row.Title, row.Shown(), page.Row.Summary)
	page.Badge = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(badge))
	page.BadgeLink = r.Link("badge.svg" + string(page.Query))
	page.HasAddress = r.URL != ""
	return r.row.Execute(w, page)
}
