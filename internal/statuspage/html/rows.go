package html

import (
	"cmp"
	"html/template"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// groupView is the rows of a group that the page has room for.
type groupView struct {
	status.Group
	Heading               string
	Place                 int // among the groups
	Counts, FoldedCounts  []string
	Mean                  *rowView // the mean of all rows, shown when some are folded
	Open, Folded, Retired []rowView
	LeftOut               int
}

type rowView struct {
	status.Listing
	Page, State, StateWord, Note string
	Bars                         template.HTML
	Figure, Caption              string
	Since                        int64 // the start of an outage that the top of the page does not list, or 0
}

func (r Renderer) newRowView(group status.Group, row *status.Row, d days, bars []bar) rowView {
	listing := group.Listings[row.Name]
	listing.Name = row.Name
	listing.Title = group.Listings.Title(row.Name)
	view := rowView{
		Listing:   listing,
		Page:      pageLink(group.Header, row.Name),
		State:     row.Shown().String(),
		StateWord: r.stateWord(row),
		Note:      r.note(row),
	}
	view.Bars = barLinks(bars, view.Page)
	view.Figure, view.Caption = r.availability(row.Totals, row.Totals.Measured, d)
	if row.IsTroubled() && row.IsExcused {
		view.Since = row.Since
	}
	return view
}

// availability returns a figure, and a caption if that is of fewer days than the page has.
func (r Renderer) availability(totals timeline.Totals, observedSecs int64, d days) (figure, caption string) {
	switch {
	case observedSecs == 0:
		return "–", r.Say("no data")
	case observedSecs < int64(d.Days-1)*snapshot.DaySecs:
		caption = r.over(observedSecs)
	}
	return r.percent(totals.Availability()), caption
}

// allotRows divides a budget of rows among the groups, and returns each group's part by its header.
// The groups take one row each in turn: first for the rows in trouble that they have in view, then for the other live ones, and last for the retired.
// So a large outage in one group leaves the others their rows.
func allotRows(groups []status.Group, budget int) map[string]int {
	troubled := map[string]int{}
	live := map[string]int{}
	all := map[string]int{}
	for _, group := range groups {
		troubled[group.Header] = min(group.Summary.Troubled(), maxOpenRows)
		live[group.Header] = group.Live()
		all[group.Header] = len(group.Rows)
	}
	allotted := map[string]int{}
	left := budget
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

func (r Renderer) newEmptyGroupView(group status.Group, place int) groupView {
	return groupView{
		Group:   group,
		Heading: r.heading(group.Title()),
		Place:   place,
		Counts:  r.counts(group.Summary.Shown),
	}
}

// newGroupView shows some number of a group's rows.
func (r Renderer) newGroupView(group status.Group, place int, d days, shown int) groupView {
	v := r.newEmptyGroupView(group, place)
	isLarge := group.Live() > maxOpenRows
	rows := sortedRows(group, isLarge)[:shown]
	views := make([]rowView, shown)
	for i, row := range rows {
		views[i] = r.newRowView(group, row, d, d.rowBars(group, row))
	}
	live := min(shown, group.Live())
	open := live
	if isLarge {
		open = countInView(group, rows[:min(live, maxOpenRows)])
		var folded status.Summary
		for _, row := range rows[open:live] {
			folded.Add(status.Summarize(*row))
		}
		v.FoldedCounts = r.counts(folded.Shown)
		v.Mean = r.meanView(group, d)
	}
	v.Open = views[:open]
	v.Folded = views[open:live]
	v.Retired = views[live:]
	v.LeftOut = len(group.Rows) - shown
	putListedFirst(group, v.Open, v.Folded)
	return v
}

// countInView returns how many of a large group's first rows stay out of its fold.
func countInView(group status.Group, rows []*status.Row) int {
	for i, row := range rows {
		if !row.IsTroubled() && row.Shown() < status.Degraded && !group.Listings.Has(row.Name) {
			return i
		}
	}
	return len(rows)
}

func (r Renderer) meanView(group status.Group, d days) *rowView {
	mean := &rowView{Bars: barLinks(d.meanBars(group), pageLink(group.Header, ""))}
	mean.Figure, mean.Caption = r.availability(group.Summary.Totals, group.Summary.LongestSecs, d)
	return mean
}

// sortedRows puts the rows in the order in which they get room: those in trouble first, then the listed ones, and the retired last.
// Unknown rows sort among the healthy ones, except in a large group, where they would be lost.
func sortedRows(group status.Group, isLarge bool) []*status.Row {
	const listedRank = 3
	rank := func(row *status.Row) int {
		state := row.Shown()
		switch {
		case state == status.Down:
			return 0
		case state == status.Degraded:
			return 1
		case row.IsTroubled(): // silent in an outage
			return 2
		case group.Listings.Has(row.Name):
			return listedRank
		case row.Retired:
			return 7
		case state == status.Unknown && isLarge:
			return 4
		case state == status.Maintenance && isLarge:
			return 5
		}
		return 6
	}
	rows := make([]*status.Row, len(group.Rows))
	for i := range rows {
		rows[i] = &group.Rows[i]
	}
	slices.SortStableFunc(rows, func(a, b *status.Row) int {
		order := cmp.Compare(rank(a), rank(b))
		if order != 0 || rank(a) == listedRank {
			return order
		}
		return format.CompareNames(a.Name, b.Name)
	})
	return rows
}

// putListedFirst gives the listed rows of each list their own order, before the others.
func putListedFirst(group status.Group, lists ...[]rowView) {
	places := map[string]int{} // below 0, which stands for any other row
	for i, listing := range group.Display.Rows {
		places[listing.Name] = i - len(group.Display.Rows)
	}
	for _, rows := range lists {
		slices.SortStableFunc(rows, func(a, b rowView) int { return cmp.Compare(places[a.Name], places[b.Name]) })
	}
}

func (r Renderer) note(row *status.Row) string {
	switch {
	case row.Incident > row.Own():
		return r.Say("open incident")
	case status.IsOdd(row.Now):
		return r.Say("now %s", r.percent(row.Now))
	case row.HasValue(status.IsOdd):
		return r.Say("values out of range")
	case row.State == status.Unknown && row.Since != 0:
		return r.Say("in an outage when last seen")
	case row.State == status.Degraded, row.State == status.Down && row.InMaintenance:
		return r.Say("now %s", r.percent(row.Now))
	case row.IsIdle:
		return r.Say("no requests")
	}
	return ""
}
