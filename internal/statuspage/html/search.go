package html

import (
	"io"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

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
	Query     string
	Outcome   string // such as "3 matches"
	IsOffered bool
}

// CleanQuery returns a reader's search as it is used: its first words, with one space between them.
func CleanQuery(text string) string {
	text = strings.TrimSpace(text)
	words := strings.Fields(strings.ToValidUTF8(text[:min(len(text), maxQueryBytes)], ""))
	return strings.Join(words[:min(len(words), maxQueryWords)], " ")
}

// plain returns a text as a search compares it: in lower case, and with no accents.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}

// Search writes the front page with only the rows that match a clean query, and the past notices that do.
func (r Renderer) Search(w io.Writer, overview *status.Overview, query string) error {
	words := strings.Fields(plain(query))
	isLeftOut := func(p notices.Post) bool { return p.Current().Status.IsOver() && !mentions(overview, p, words) }
	posts := slices.DeleteFunc(slices.Clone(overview.Notices.Posts), isLeftOut)
	view := r.newFrontView(overview, newNoticesView(overview, posts))
	view.Search = searchView{Query: query, IsOffered: true}
	if !overview.HasData() {
		return r.front.Execute(w, view)
	}
	best, count := r.search(overview.Groups, words)
	best = best[:min(len(best), view.Days.maxRows())]
	outcome := []string{r.Plural("%s match", "%s matches", count)}
	if count > len(best) {
		outcome = append(outcome, r.Say("%s shown", r.Number(len(best))))
	}
	past := len(posts) - len(view.Open) - len(view.Coming)
	if past > 0 {
		outcome = append(outcome, r.Plural("%s past notice", "%s past notices", past))
	}
	view.Search.Outcome = r.List(outcome)

	for _, m := range best { // So the group of the best match comes first.
		group := overview.Groups[m.group]
		i := slices.IndexFunc(view.Groups, func(g groupView) bool { return g.Place == m.group })
		if i < 0 {
			i = len(view.Groups)
			view.Groups = append(view.Groups, r.newEmptyGroupView(group, m.group))
		}
		row := r.newRowView(group, m.row, view.Days, view.Days.rowBars(group, m.row))
		view.Groups[i].Open = append(view.Groups[i].Open, row)
		view.Legend.add(m.row)
	}
	return r.front.Execute(w, view)
}

// match is a row that a search has found.
type match struct {
	group int // its place
	row   *status.Row
}

// search returns the best matches, and how many there are in all. Each word must be a part of the row's name, title or description,
// or of its group's header or title, or be its state. Rows whose whole name, title or state was typed come first, then those in trouble, and the retired last.
func (s Site) search(groups []status.Group, words []string) (best []match, count int) {
	const (
		exact    = 0
		troubled = 1
		live     = 2
		retired  = 3
	)
	var ranks [retired + 1][]match
	phrase := " " + strings.Join(words, " ") + " "
	isTyped := func(text string) bool { return text != "" && strings.Contains(phrase, " "+text+" ") }
	states := map[string]string{} // each word for one, made plain
	for place, group := range groups {
		header := plain(group.Header + " " + group.Display.Title)
		for i := range group.Rows {
			row := &group.Rows[i]
			listing := group.Listings[row.Name]
			name := plain(row.Name)
			title := plain(listing.Title)
			word := s.stateWord(row)
			if states[word] == "" {
				states[word] = plain(word)
			}
			hasState := isTyped(states[word])
			texts := []string{header, name, title, plain(listing.Description)}
			if hasState {
				texts = append(texts, states[word])
			}
			if !hasAll(texts, words) {
				continue
			}
			rank := live
			switch {
			case isTyped(name), isTyped(title), hasState:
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

// hasAll reports whether each word is a part of one of some texts.
func hasAll(texts, words []string) bool {
	for _, word := range words {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, word) }) {
			return false
		}
	}
	return true
}

// keepFirst adds a match to a list that is in order of names, and cuts that to maxMatchesShown. Sorting all matches would cost far more.
func keepFirst(list []match, next match) []match {
	place := sort.Search(len(list), func(i int) bool { return format.CompareNames(next.row.Name, list[i].row.Name) < 0 })
	list = slices.Insert(list, place, next)
	return list[:min(len(list), maxMatchesShown)]
}
