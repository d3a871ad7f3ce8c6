package html

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// groupView is the rows of a group that the page has room for.
type groupView struct {
	status.Group
	Place                 int // among the groups
	Counts, FoldedCounts  []string
	Mean                  *rowView // the mean of all rows, shown when some are folded
	Open, Folded, Retired []rowView
	LeftOut, WithoutBars  int
	HasMaintenance        bool // some row has been in it
}

type rowView struct {
	status.Summary
	status.Listing
	Group, Page, StateWord, Note string
	Bars                         template.HTML
	HasButtons                   bool   // the bars need a form around them
	MeanBadge                    string // leads from the mean of a group to its badge
}

func newRowView(group status.Group, row *status.Row) rowView {
	listing := group.Listings[row.Name]
	listing.Name = row.Name
	listing.Title = group.Listings.Title(row.Name)
	return rowView{
		Summary:   status.Summarize(*row),
		Listing:   listing,
		Group:     group.Header,
		Page:      pageLink(group.Header, row.Name),
		StateWord: stateWord(row),
		Note:      note(*row, listing),
	}
}

// addBars gives the row its bars: as links, unless the page must save room. A form would change a line break in a name.
func (v *rowView) addBars(bars []bar, savesRoom bool) {
	v.HasButtons = savesRoom && !strings.ContainsAny(v.Group+v.Name, "\r\n\x00")
	if v.HasButtons {
		v.Bars = barButtons(bars)
	} else {
		v.Bars = barLinks(bars, v.Page)
	}
}

// rowBudget returns how many rows the page may show: maxRows, or fewer if the names are very long.
func rowBudget(groups []status.Group) int {
	var rows, nameBytes int64
	for _, group := range groups {
		for _, row := range group.Rows {
			rows++
			nameBytes += int64(len(row.Name))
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
	troubled := map[string]int{}
	live := map[string]int{}
	all := map[string]int{}
	for _, group := range groups {
		troubled[group.Header] = group.Summary.Troubled()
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

// newGroupViews divides some rows among the groups, and gives bars to some of those.
func newGroupViews(groups []status.Group, d days, rows, rowsWithBars int) (views []groupView) {
	linkBytes := 0
	for _, group := range groups {
		for i := 0; i < len(group.Rows) && linkBytes <= maxLinkBytes; i++ {
			linkBytes += len(d.Dates) * len(pageLink(group.Header, group.Rows[i].Name))
		}
	}
	shown := allotRows(groups, rows)
	withBars := allotRows(groups, rowsWithBars)
	for place, group := range groups {
		view := newEmptyGroupView(group, place)
		view.addRows(d, shown[group.Header], withBars[group.Header], linkBytes > maxLinkBytes)
		views = append(views, view)
	}
	return views
}

func newEmptyGroupView(group status.Group, place int) groupView {
	return groupView{
		Group:          group,
		Place:          place,
		Counts:         stateCounts(group.Summary),
		HasMaintenance: slices.ContainsFunc(group.Rows, hasMaintenance),
	}
}

func (v *groupView) addRows(d days, shown, withBars int, savesRoom bool) {
	group := v.Group
	live := group.Live()
	rows := sortedRows(group, live > maxOpenRows)
	views := make([]rowView, shown)
	for i, row := range rows[:shown] {
		views[i] = newRowView(group, row)
		if i < withBars {
			views[i].addBars(d.rowBars(group, row), savesRoom)
		}
	}
	shownLive := min(shown, live)
	v.Open = views[:shownLive]
	v.Retired = views[shownLive:]
	v.LeftOut = len(rows) - shown
	v.WithoutBars = shown - withBars
	if live > maxOpenRows {
		open := 0
		staysInView := func(i int) bool {
			return rows[i].IsTroubled() || rows[i].Shown() >= status.Degraded || group.Listings.Has(rows[i].Name)
		}
		for open < min(maxOpenRows, shown) && staysInView(open) {
			open++
		}
		v.Open = views[:open]
		v.Folded = views[open:shownLive]
		var folded status.Summary
		for _, row := range v.Folded {
			folded.Add(row.Summary)
		}
		v.FoldedCounts = stateCounts(folded)
		v.Mean = meanView(group, d)
	}
	putListedFirst(group, v.Open, v.Folded)
}

func meanView(group status.Group, d days) *rowView {
	mean := &rowView{Summary: group.Summary, Bars: barLinks(d.meanBars(group), pageLink(group.Header, ""))}
	mean.Title = "All " + format.Count(len(group.Rows), "row")
	if group.Summary.Retired > 0 {
		mean.Title = "All rows, retired ones too"
	}
	if group.Header != "" {
		mean.MeanBadge = "badge.svg" + rowQuery(group.Header, "")
	}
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
		if order := cmp.Compare(rank(a), rank(b)); order != 0 || rank(a) == listedRank {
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

func stateWord(row *status.Row) string {
	if row.Retired {
		return "retired"
	}
	return row.Shown().String()
}

func note(row status.Row, listing status.Listing) string {
	switch {
	case row.Incident > row.Own():
		return "open incident"
	case status.IsOdd(row.Now):
		return "now " + percent(row.Now)
	case row.HasValue(status.IsOdd):
		return "values out of range"
	case row.State == status.Unknown && row.Since != 0:
		return "in an outage when last seen"
	case row.State == status.Degraded, row.State == status.Down && row.InMaintenance:
		return "now " + percent(row.Now)
	case row.IsIdle:
		return "no requests"
	case listing.Target != 0:
		return "target " + format.Target(listing.Target)
	}
	return ""
}

func hasMaintenance(row status.Row) bool { return row.InMaintenance || row.HasHadMaintenance() }
