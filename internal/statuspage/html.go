package statuspage

import (
	_ "embed" // for the template
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

var (
	//go:embed status.html
	statusHTML string
	//go:embed notices.html
	noticesHTML string
)

// These limit the size of the page, however large the fleet is. The JSON API is not limited by them.
const (
	maxRows      = 1200 // a fleet of a thousand, and the services beside it
	maxBars      = 31 * maxRows
	maxGzipBytes = 150_000
	maxNameBytes = 512 << 10 // of all rows together
	// maxOpenRows is the most rows that a group shows while its fold is closed.
	maxOpenRows                = 25
	maxOutages, maxOpenOutages = 100, 10
)

// statusView is what status.html shows.
type statusView struct {
	web.Frame
	Overview *status.Overview // nil if the store has never answered
	noticesView
	FeedURL             string // empty if the page does not know its address
	FirstDate, LastDate string
	IsOld               bool // the last bar is of a day that is over
	Headline            string
	Counts              []string
	IsAllStale          bool      // every group is stale, and no state is known
	StaleSince          time.Time // of the group that has been stale the longest
	Groups              []groupView
	Outages, Older      []outageView

	HasOddValues, HasPlanned, HasHistoryOnly, TracksOutages, HasMoreOutages bool
}

type outageView struct {
	status.Outage
	Class   string
	Notices []noticeLink
}

func (s site) html(w io.Writer, overview *status.Overview) error {
	html, err := s.boundedHTML(overview)
	if err == nil {
		_, err = w.Write(html)
	}
	return err
}

// boundedHTML renders the page. While that is over maxGzipBytes, it renders it again with bars for fewer rows.
// Only a large fleet with few perfect days needs a second try.
func (s site) boundedHTML(overview *status.Overview) ([]byte, error) {
	if !overview.HasData() {
		return renderHTML(s.viewWithoutRows(overview))
	}
	rows := rowBudget(overview.Groups)
	for rowsWithBars := min(rows, maxBars/(overview.Grid.Days+1)); ; rowsWithBars = rowsWithBars * 3 / 4 {
		html, err := renderHTML(s.newView(overview, rows, rowsWithBars))
		// With so few bars left, the size comes from long names, and dropping more would not help.
		if err != nil || rowsWithBars <= maxOpenRows || web.GzipSize(html) <= maxGzipBytes {
			return html, err
		}
	}
}

func renderHTML(view statusView) ([]byte, error) {
	return web.RenderPage(statusHTML+noticesHTML, template.FuncMap{
		"percent": percent, "target": target, "rounded": format.Round, "count": format.Count,
		"duration": format.ExactDuration, "observed": observed, "markdown": markdown,
	}, view)
}

// viewWithoutRows returns what the page can show without the store.
func (s site) viewWithoutRows(overview *status.Overview) statusView {
	view := statusView{
		Frame:    web.Frame{Title: s.title, Refresh: s.refresh, State: overview.State(), Brand: s.brand},
		Headline: overview.Headline(), noticesView: newNoticesView(overview),
	}
	if s.url != "" {
		view.FeedURL = s.link("feed.atom")
	}
	return view
}

func (s site) newView(overview *status.Overview, rows, rowsWithBars int) statusView {
	view := s.viewWithoutRows(overview)
	view.Overview, view.Counts = overview, stateCounts(overview.Summary)
	if open := len(overview.Notices.OpenIncidents()); open > 0 { // Without this, a raised headline would seem to contradict the counts.
		view.Counts = slices.Insert(view.Counts, 0, format.Count(open, "open incident"))
	}
	view.IsAllStale = overview.Summary.Measured() == status.Unknown && !slices.ContainsFunc(overview.Groups, func(g status.Group) bool { return !g.Stale })
	view.IsOld = overview.GeneratedAt.Unix() >= overview.Grid.End()+daySecs

	dates := make([]string, overview.Grid.Days+1)
	for day := range dates {
		dates[day] = time.Unix(overview.Grid.Start, 0).UTC().AddDate(0, 0, day).Format(time.DateOnly)
	}
	view.FirstDate, view.LastDate = dates[0], dates[overview.Grid.Days]
	dates[overview.Grid.Days] += " so far"
	shown, withBars := allotRows(overview.Groups, rows), allotRows(overview.Groups, rowsWithBars)
	for _, group := range overview.Groups {
		view.Groups = append(view.Groups, newGroupView(group, dates, shown[group.Header], withBars[group.Header]))
		view.HasOddValues = view.HasOddValues || slices.ContainsFunc(group.Rows, func(row status.Row) bool { return row.HasValue(status.IsOdd) })
		view.HasPlanned = view.HasPlanned || slices.ContainsFunc(group.Rows, func(row status.Row) bool { return row.Planned != nil })
		if group.Stale && !group.HistoryAt.IsZero() && (view.StaleSince.IsZero() || group.HistoryAt.Before(view.StaleSince)) {
			view.StaleSince = group.HistoryAt
		}
		view.HasHistoryOnly, view.TracksOutages = view.HasHistoryOnly || group.HistoryOnly, view.TracksOutages || !group.HistoryOnly
	}

	var outages []outageView
	for _, outage := range shownOutages(overview.Outages) {
		outages = append(outages, outageView{Outage: outage, Class: outageClass(outage), Notices: view.linksFor(overview, outage)})
	}
	view.HasMoreOutages = overview.Outages.Cut || len(outages) < len(overview.Outages.List)
	view.Outages, view.Older = outages[:min(len(outages), maxOpenOutages)], outages[min(len(outages), maxOpenOutages):]
	return view
}

// shownOutages returns at most maxOutages. The open ones come first, however long ago they began.
func shownOutages(all status.Outages) []status.Outage {
	var open, ended []status.Outage
	for _, outage := range all.Limit(maxOutages).List {
		if outage.Open {
			open = append(open, outage)
		} else {
			ended = append(ended, outage)
		}
	}
	return slices.Concat(open[:min(len(open), maxOutages-len(ended))], ended)
}

func outageClass(outage status.Outage) string {
	switch {
	case !outage.Open:
		return "past"
	case outage.IsPlanned() && outage.IsExcused:
		return status.Maintenance.String()
	}
	return outage.State.String()
}

func stateCounts(summary status.Summary) (parts []string) {
	for state := status.Down; state >= status.Unknown; state-- {
		if n := summary.Counts[state]; n > 0 {
			parts = append(parts, format.Number(n)+" "+strings.Replace(state.String(), "maintenance", "in maintenance", 1))
		}
	}
	return parts
}
