package html

import (
	"io"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

const (
	// maxBars bounds the size of the front page, however large the fleet and however long the history. The search finds the rows that it leaves out.
	maxBars = 15_000
	// maxOpenRows is the most rows that a group shows while its fold is closed.
	maxOpenRows = 25
	// smallPage is the most rows of a page with no search box. So many fit within maxBars even with a year of days.
	smallPage = 40
)

// frontView is what front.html shows.
type frontView struct {
	ui.Frame
	Overview *status.Overview // nil if the store has never answered
	noticesView
	Days       days
	Headline   string
	Unknown    int       // how many rows that count have no state
	StaleSince time.Time // zero unless every group is stale, and no state is known
	Trouble    folded[troubleView]
	Search     searchView
	Groups     []groupView
	Outages    outagesView
	Legend     legend

	HasHistoryOnly, TracksOutages bool
}

// Front writes the front page.
func (r Renderer) Front(w io.Writer, overview *status.Overview) error {
	view := r.newFrontView(overview, newNoticesView(overview, overview.Notices.Posts))
	if !overview.HasData() {
		return r.front.Execute(w, view)
	}
	view.Outages = r.newOutagesView(overview, overview.Outages)
	allotted := allotRows(overview.Groups, view.Days.maxRows())
	for place, group := range overview.Groups {
		view.Groups = append(view.Groups, r.newGroupView(group, place, view.Days, allotted[group.Header]))
		for i := range group.Rows {
			view.Legend.add(&group.Rows[i])
		}
	}
	return r.front.Execute(w, view)
}

// newFrontView returns the view without its rows and outages.
func (r Renderer) newFrontView(overview *status.Overview, posts noticesView) frontView {
	view := frontView{Frame: r.frame("", overview.State()), Headline: overview.Headline(r.Locale), noticesView: posts}
	if !overview.HasData() {
		return view
	}
	view.Overview = overview
	view.Days = r.newDays(overview)
	view.Unknown = overview.Summary.Shown[status.Unknown]
	view.StaleSince = staleSince(overview)
	view.Trouble = fold(r.newTroubleViews(overview), maxOpenTroubles)
	rows := 0
	for _, group := range overview.Groups {
		rows += len(group.Rows)
		view.HasHistoryOnly = view.HasHistoryOnly || group.HistoryOnly
		view.TracksOutages = view.TracksOutages || !group.HistoryOnly
	}
	view.Search.IsOffered = rows > smallPage
	return view
}

// staleSince returns the time of the oldest history, if that is all that the page has.
func staleSince(overview *status.Overview) (oldest time.Time) {
	isAnyFresh := slices.ContainsFunc(overview.Groups, func(g status.Group) bool { return !g.Stale })
	if isAnyFresh || overview.Summary.Measured() != status.Unknown {
		return oldest
	}
	for _, group := range overview.Groups {
		isOlder := oldest.IsZero() || group.HistoryAt.Before(oldest)
		if isOlder && !group.HistoryAt.IsZero() {
			oldest = group.HistoryAt
		}
	}
	return oldest
}

// Embed writes the state of the page in one line, with its open notices, for a frame on another site.
func (r Renderer) Embed(w io.Writer, overview *status.Overview) error {
	return r.embed.Execute(w, frontView{
		Frame:       r.frame("", overview.State()),
		Headline:    overview.Headline(r.Locale),
		noticesView: newNoticesView(overview, overview.Notices.Posts),
	})
}
