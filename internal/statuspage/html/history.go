package html

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// historyPage is what history.html shows.
type historyPage struct {
	ui.Frame
	Search       searchView
	Months       []monthOfPosts // newest first
	LacksNotices bool
}

type monthOfPosts struct {
	sla.Term
	Posts []postView
}

// History writes the list of all notices, or of those that match a clean query.
func (r Renderer) History(w io.Writer, overview *status.Overview, query string) error {
	page := historyPage{
		Frame:        r.frame(r.Say("History"), overview.State()),
		Search:       searchView{Query: query, IsOffered: query != "" || len(overview.Notices.Posts) > maxOpenPastNotices},
		LacksNotices: overview.Notices.IsIncomplete,
	}
	words := strings.Fields(plain(query))
	var posts []postView
	for _, post := range overview.Notices.Posts {
		if mentions(overview, post, words) {
			posts = append(posts, newPostView(overview, post))
		}
	}
	if query != "" {
		page.Search.Outcome = r.Plural("%s notice", "%s notices", len(posts))
	}
	slices.SortStableFunc(posts, func(a, b postView) int { return cmp.Compare(b.Episode.From, a.Episode.From) })
	for _, post := range posts {
		month := sla.MonthOf(post.Episode.From)
		if len(page.Months) == 0 || page.Months[len(page.Months)-1].Term != month {
			page.Months = append(page.Months, monthOfPosts{Term: month})
		}
		last := &page.Months[len(page.Months)-1]
		last.Posts = append(last.Posts, post)
	}
	return r.history.Execute(w, page)
}

// mentions reports whether each of some plain words is in a post's title, in its texts, or in what it affects.
func mentions(overview *status.Overview, post notices.Post, words []string) bool {
	if len(words) == 0 {
		return true
	}
	parts := append(overview.Subjects(post.Affects), post.Title, post.Text.Markdown)
	for _, update := range post.Updates {
		parts = append(parts, update.Text.Markdown)
	}
	return hasAll([]string{plain(strings.Join(parts, " "))}, words)
}
