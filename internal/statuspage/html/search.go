package html

import (
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// These bound the work for one search.
const (
	maxQueryBytes   = 256
	maxQueryWords   = 8
	maxMatchesShown = 50
)

// searchView is the state of the filter. Its zero value filters nothing.
type searchView struct {
	Query   string
	Outcome string // such as "3 matches"
}

// CleanQuery returns a reader's search as it is used: its first words, with one space between them.
func CleanQuery(text string) string {
	text = strings.TrimSpace(text)
	words := strings.Fields(strings.ToValidUTF8(text[:min(len(text), maxQueryBytes)], ""))
	return strings.Join(words[:min(len(words), maxQueryWords)], " ")
}

// Search writes the front page with only the rows that match a clean query and their outages, and the past notices that do.
func (r Renderer) Search(w io.Writer, overview *status.Overview, query string) error {
	words := strings.Fields(strings.ToLower(query))
	isLeftOut := func(p notices.Post) bool { return p.Current().Status.IsOver() && !mentions(overview, p, words) }
	posts := slices.DeleteFunc(slices.Clone(overview.Notices.Posts), isLeftOut)
	view := r.newFrontView(overview, newNoticesView(overview, posts))
	view.Search.Query = query
	if !overview.HasData() {
		return r.front.Execute(w, view)
	}
	best, count := search(overview.Groups, words)
	view.Search.Outcome = format.Number(count) + " matches"
	if count == 1 {
		view.Search.Outcome = "1 match"
	} else if count > len(best) {
		view.Search.Outcome += ", of which " + format.Number(len(best)) + " are shown"
	}
	if len(posts) > len(view.Current) {
		view.Search.Outcome += ", and " + format.Count(len(posts)-len(view.Current), "past notice")
	}

	shown := map[notices.Target]bool{}
	linkBytes := 0
	for _, m := range best {
		shown[notices.Target{Group: overview.Groups[m.group].Header, Name: m.row.Name}] = true
		linkBytes += len(pageLink(overview.Groups[m.group].Header, m.row.Name))
		view.addToLegend(*m.row)
	}
	for _, m := range best { // So the group of the best match comes first.
		i := slices.IndexFunc(view.Groups, func(g groupView) bool { return g.Place == m.group })
		if i < 0 {
			i = len(view.Groups)
			view.Groups = append(view.Groups, newEmptyGroupView(overview.Groups[m.group], m.group))
		}
		row := newRowView(overview.Groups[m.group], m.row)
		row.addBars(view.Days.rowBars(overview.Groups[m.group], m.row), linkBytes*len(view.Days.Dates) > maxLinkBytes)
		view.Groups[i].Open = append(view.Groups[i].Open, row)
	}
	outages := overview.Outages
	outages.List = slices.DeleteFunc(slices.Clone(outages.List), func(o status.Outage) bool {
		return !shown[notices.Target{Group: o.Group, Name: o.Name}]
	})
	view.Outages = newOutagesView(overview, outages)
	return r.front.Execute(w, view)
}

// match is a row that a search has found.
type match struct {
	group int // its place
	row   *status.Row
}

// search returns the best matches, and how many there are in all. Each word must be the row's state, or a part of its name,
// title or header. Rows whose whole name or title was typed come first, then those in trouble, and the retired last.
func search(groups []status.Group, words []string) (best []match, count int) {
	const (
		exact    = 0
		troubled = 1
		live     = 2
		retired  = 3
	)
	var ranks [retired + 1][]match
	phrase := " " + strings.Join(words, " ") + " "
	for place, group := range groups {
		header := strings.ToLower(group.Header + " " + group.Display.Title)
		ofRow := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(header, word) })
		for i := range group.Rows {
			row := &group.Rows[i]
			name := strings.ToLower(row.Name)
			title := strings.ToLower(group.Listings[row.Name].Title)
			if slices.ContainsFunc(ofRow, func(word string) bool {
				return !strings.Contains(name, word) && !strings.Contains(title, word) && word != stateWord(row)
			}) {
				continue
			}
			rank := live
			switch {
			case slices.Contains(words, name), title != "" && strings.Contains(phrase, " "+title+" "):
				rank = exact
			case row.IsTroubled():
				rank = troubled
			case row.Retired:
				rank = retired
			}
			count++
			ranks[rank] = keepFirst(ranks[rank], match{place, row})
		}
	}
	best = slices.Concat(ranks[:]...)
	return best[:min(len(best), maxMatchesShown)], count
}

// keepFirst adds a match to a list that is in order of names, and cuts that to maxMatchesShown. Sorting all matches would cost far more.
func keepFirst(list []match, next match) []match {
	place := sort.Search(len(list), func(i int) bool { return format.CompareNames(next.row.Name, list[i].row.Name) < 0 })
	list = slices.Insert(list, place, next)
	return list[:min(len(list), maxMatchesShown)]
}
