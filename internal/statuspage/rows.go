package statuspage

import (
	"cmp"
	"html/template"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// groupView is the rows of a group that the page has room for.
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
		switch {
		case row.State == status.Down:
			return 0
		case row.State == status.Degraded:
			return 1
		case row.Since != 0: // silent in an outage
			return 2
		case row.Retired:
			return 5
		case row.State == status.Unknown && isLarge:
			return 3
		}
		return 4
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
