package html

import (
	"cmp"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// noticePage is what notice.html shows.
type noticePage struct {
	ui.Frame
	Post    postView
	Outages outagesView
	LeftOut int
	// IsMeasured means that the outages of all the notice's time are known.
	IsMeasured bool
}

// Notice writes the page of one post, which lies at some depth below home. Its outages are those in measured, which may be nil.
func (r Renderer) Notice(w io.Writer, overview, measured *status.Overview, post notices.Post, home string) error {
	page := noticePage{
		Frame: r.frame(post.Title, overview.State()),
		Post:  newPostView(overview, post),
	}
	page.Home = home
	page.Post.Link = ""
	page.Post.Latest = slices.Concat(page.Post.Latest, page.Post.History)
	page.Post.History = nil
	if measured == nil || !measured.HasData() {
		return r.notice.Execute(w, page)
	}

	outages, isWhole := outagesOf(measured, post)
	outlastsItsMonth := measured != overview && post.Extent().To > measured.GeneratedAt.Unix()
	page.IsMeasured = isWhole && !outlastsItsMonth
	listed := newExcerpt(outages, maxOutages, func(outage status.Outage) outageView {
		view := r.newOutageView(outage)
		if outage.To > overview.Grid.Start { // Older days have no page.
			view.Link = home + dayLink(overview.Grid, outage.Group, outage.Name, outage.From)
		}
		return view
	})
	page.Outages.folded = fold(listed.Lines, maxOpenOutages)
	page.LeftOut = listed.LeftOut
	return r.notice.Execute(w, page)
}

// outagesOf returns those that a post covers, newest first. isWhole means that none can be missing.
func outagesOf(overview *status.Overview, post notices.Post) (all []status.Outage, isWhole bool) {
	extent := post.Extent()
	extent.To = min(extent.To, overview.GeneratedAt.Unix())
	around := timeline.Period{From: extent.From - 1, To: extent.To + 1} // An incident may have no length.
	months := Months(overview)
	isWhole = extent.From >= months[len(months)-1].From
	for _, group := range overview.Groups {
		isAffected := false
		for row := range group.AllRows {
			if !post.Concerns(group.Header, row.Name) {
				continue
			}
			isAffected = true
			for _, outage := range row.OutagesIn(around) {
				if post.Covers(outage.Period) {
					all = append(all, outage)
				}
			}
		}
		isKnown := group.HasMinutes(around) && group.HasFetched(around) && group.Covered().Overlaps(around)
		isWhole = isWhole && (isKnown || !isAffected)
	}
	slices.SortStableFunc(all, func(a, b status.Outage) int { return cmp.Compare(b.From, a.From) })
	return all, isWhole
}
