package statuspage

import (
	"cmp"
	_ "embed" // for the template
	"html/template"
	"io"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

//go:embed status.html
var statusHTML string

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
	Overview                                                    *status.Overview
	FirstDate, LastDate                                         string
	Headline                                                    string
	Counts                                                      []string
	Groups                                                      []groupView
	Outages, Older                                              []status.Outage
	IsAllStale                                                  bool      // every group is stale, and no state is known
	IsOld                                                       bool      // the last bar is of a day that is over
	StaleSince                                                  time.Time // of the group that has been stale the longest
	HasOddValues, HasHistoryOnly, TracksOutages, HasMoreOutages bool
}

type groupView struct {
	status.Group
	Counts, FoldedCounts  []string
	Mean                  *rowView // the mean of all rows, shown when some are folded
	Open, Folded, Retired []rowView
	LeftOut, WithoutBars  int
}

type rowView struct {
	status.Summary
	Name, Badge, Note string
	Bars              template.HTML
	IsMean            bool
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
	if overview == nil {
		return renderHTML(statusView{Frame: s.frame(status.Unknown)})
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

// rowBudget returns how many rows the page may show: maxRows, or fewer if the names are very long.
func rowBudget(groups []status.Group) int {
	var rows, nameBytes int64
	for _, group := range groups {
		for _, row := range group.Rows {
			rows, nameBytes = rows+1, nameBytes+int64(len(row.Name))
		}
	}
	if nameBytes <= maxNameBytes {
		return maxRows
	}
	return int(min(max(maxNameBytes*rows/nameBytes, maxOpenRows), maxRows))
}

func renderHTML(view statusView) ([]byte, error) {
	return web.RenderPage(statusHTML, template.FuncMap{
		"percent": percent, "target": target, "rounded": rounded, "count": format.Count,
		"duration": format.ExactDuration, "observed": observed, "about": about,
	}, view)
}

func (s site) frame(state status.State) web.Frame {
	return web.Frame{Title: s.title, Refresh: s.refresh, State: state}
}

func (s site) newView(overview *status.Overview, rows, rowsWithBars int) statusView {
	overall := overview.Summary
	view := statusView{Frame: s.frame(overall.State()), Overview: overview, Headline: headline(overall), Counts: stateCounts(overall)}

	view.IsAllStale = overall.State() == status.Unknown && !slices.ContainsFunc(overview.Groups, func(g status.Group) bool { return !g.Stale })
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
		if group.Stale && !group.HistoryAt.IsZero() && (view.StaleSince.IsZero() || group.HistoryAt.Before(view.StaleSince)) {
			view.StaleSince = group.HistoryAt
		}
		view.HasHistoryOnly, view.TracksOutages = view.HasHistoryOnly || group.HistoryOnly, view.TracksOutages || !group.HistoryOnly
	}

	// Open outages come first, however long ago they began.
	limited := overview.Outages.Limit(maxOutages)
	var open, ended []status.Outage
	for _, outage := range limited.List {
		if outage.Open {
			open = append(open, outage)
		} else {
			ended = append(ended, outage)
		}
	}
	outages := append(open[:min(len(open), maxOutages-len(ended))], ended...)
	view.HasMoreOutages = limited.Cut || len(outages) < len(limited.List)
	view.Outages, view.Older = outages[:min(len(outages), maxOpenOutages)], outages[min(len(outages), maxOpenOutages):]
	return view
}

func headline(overall status.Summary) string {
	state := overall.State()
	switch {
	case state == status.Unknown && overall.Silent > 0:
		return "Current state unknown, after an outage"
	case state == status.Operational && overall.Counts[status.Unknown]+overall.EmptyGroups > 0:
		return "No known problems"
	}
	return [...]string{
		status.Unknown: "Current state unknown", status.Operational: "All systems operational",
		status.Degraded: "Degraded service", status.Down: "Outage in progress",
	}[state]
}

func stateCounts(summary status.Summary) (parts []string) {
	for state := status.Down; state >= status.Unknown; state-- {
		if n := summary.Counts[state]; n > 0 {
			parts = append(parts, format.Number(n)+" "+state.String())
		}
	}
	return parts
}

// allotRows divides a budget of rows among the groups, and returns each group's part by its header.
// The groups take one row each in turn: first for their rows in trouble, then for the other live ones, and last for the retired.
func allotRows(groups []status.Group, budget int) map[string]int {
	troubled, live, all := map[string]int{}, map[string]int{}, map[string]int{}
	for _, group := range groups {
		troubled[group.Header], live[group.Header], all[group.Header] = group.Summary.Troubled(), len(group.Rows)-group.Summary.Retired, len(group.Rows)
	}
	allotted, left := map[string]int{}, budget
	for _, wanted := range []map[string]int{troubled, live, all} {
		for turn := range budget {
			for _, group := range groups {
				if left > 0 && allotted[group.Header] == turn && turn < wanted[group.Header] {
					allotted[group.Header]++
					left--
				}
			}
		}
	}
	return allotted
}

func newGroupView(group status.Group, dates []string, shown, withBars int) groupView {
	live := len(group.Rows) - group.Summary.Retired
	rows := sortedRows(group.Rows, live > maxOpenRows)
	views := make([]rowView, shown)
	for i, row := range rows[:shown] {
		views[i] = rowView{Summary: status.Summarize(row), Name: row.Name, Note: note(row), Badge: badgeLink(group.Header, row.Name)}
		if i < withBars {
			views[i].Bars = bars(dates, append(slices.Collect(row.Values.All()), row.Today), group.Target)
		}
	}
	shownLive := min(shown, live)
	view := groupView{
		Group: group, Counts: stateCounts(group.Summary), Open: views[:shownLive], Retired: views[shownLive:],
		LeftOut: len(rows) - shown, WithoutBars: shown - withBars,
	}
	if live > maxOpenRows {
		open := min(group.Summary.Troubled(), maxOpenRows, shown)
		view.Open, view.Folded, view.FoldedCounts = views[:open], views[open:shownLive], stateCounts(status.Summarize(rows[open:shownLive]...))
		view.Mean = &rowView{Summary: group.Summary, Name: "All " + format.Count(len(rows), "row"), IsMean: true, Bars: bars(dates, dailyMeans(rows), group.Target)}
		if group.Summary.Retired > 0 {
			view.Mean.Name = "All rows, retired ones too"
		}
		if group.Header != "" {
			view.Mean.Badge = badgeLink(group.Header, "")
		}
	}
	return view
}

// sortedRows puts the rows in trouble first and the retired ones last. Unknown rows sort among
// the healthy ones, except in a large group, where they would be lost.
func sortedRows(rows []status.Row, isLarge bool) []status.Row {
	rank := func(row status.Row) int {
		return slices.Index([]bool{
			row.State == status.Down, row.State == status.Degraded, row.Since != 0,
			row.State == status.Unknown && isLarge && !row.Retired, !row.Retired, true,
		}, true)
	}
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b status.Row) int {
		if order := cmp.Compare(rank(a), rank(b)); order != 0 {
			return order
		}
		return format.CompareNames(a.Name, b.Name)
	})
	return rows
}

func badgeLink(header, name string) string {
	link := "badge.svg?group=" + url.QueryEscape(header)
	if name != "" {
		link += "&name=" + url.QueryEscape(name)
	}
	return link
}

func note(row status.Row) string {
	switch {
	case status.IsOdd(row.Now):
		return "now " + percent(row.Now)
	case row.HasValue(status.IsOdd):
		return "values out of range"
	case row.SharesName:
		return "name is not unique"
	case row.State == status.Unknown && row.Since != 0:
		return "in an outage when last seen"
	case row.State == status.Degraded:
		return "now " + percent(row.Now)
	}
	return ""
}

// dailyMeans returns the mean of the rows on each day, with today last.
func dailyMeans(rows []status.Row) (values []float64) {
	today := rows[0].Values.Len()
	means := make([]status.Availability, today+1)
	for _, row := range rows {
		for day, value := range row.Values.WithData() {
			means[day].Include(value, 1)
		}
		means[today].Include(row.Today, 1)
	}
	for _, mean := range means {
		values = append(values, mean.Value())
	}
	return values
}

// bars writes a row's strip of days. It bypasses the template, which is many times slower.
// That is safe, because the strip holds only dates and numbers.
func bars(dates []string, values []float64, target float64) template.HTML {
	var out strings.Builder
	for day, value := range values {
		class := [...]string{status.Unknown: "odd", status.Operational: "up", status.Degraded: "low", status.Down: "out"}[status.StateOf(value, target)]
		if math.IsNaN(value) {
			class = "gap"
		}
		out.WriteString(`<i role=img tabindex=0 class=` + class + ` aria-label="` + dates[day] + ": " + percent(value) + `"></i>`)
	}
	return template.HTML(out.String())
}
