package html

import (
	"html/template"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// These limit the size of the page. The history and the JSON API are not limited by them.
const (
	maxPastNotices     = 30
	maxOpenPastNotices = 3
	maxPastNoticeBytes = 64 << 10 // of their texts together
)

// noticesView is what notices.html shows.
type noticesView struct {
	Open, Coming, Past, Earlier []postView
	HasMoreNotices              bool
	LacksNotices                bool // because of a fault in their file, or a database that is away
}

type postView struct {
	notices.Post
	Episode         notices.Episode // the current one
	Class           string
	Link            string // to its own page; empty on that
	Subjects        []string
	Later           []notices.Episode // the periods that are announced after it
	Latest, History []notices.Update  // those in view and those in a fold, newest first
}

// newNoticesView shows some of the overview's posts. Those that are not over must come first.
func newNoticesView(overview *status.Overview, posts []notices.Post) (view noticesView) {
	view.LacksNotices = overview.Notices.IsIncomplete
	pastBytes := 0
	for _, post := range posts {
		one := newPostView(overview, post)
		switch {
		case one.Episode.Status.IsOpen():
			view.Open = append(view.Open, one)
			continue
		case !one.Episode.Status.IsOver():
			view.Coming = append(view.Coming, one)
			continue
		case len(view.Past)+len(view.Earlier) == maxPastNotices || pastBytes > maxPastNoticeBytes:
			view.HasMoreNotices = true
			return view
		case len(view.Past) < maxOpenPastNotices:
			view.Past = append(view.Past, one)
		default:
			view.Earlier = append(view.Earlier, one)
		}
		pastBytes += len(post.Text.HTML)
		for _, update := range post.Updates {
			pastBytes += len(update.Text.HTML)
		}
	}
	return view
}

func newPostView(overview *status.Overview, post notices.Post) postView {
	view := postView{
		Post:     post,
		Episode:  post.Current(),
		Link:     post.Path(),
		Subjects: overview.Subjects(post.Affects),
	}
	view.Class = NoticeClass(post.Notice, view.Episode.Status.IsOver())
	inView := 3
	if view.Episode.Status.IsOver() {
		inView = 1
	}
	for _, episode := range post.Episodes {
		if episode.From > view.Episode.From && episode.Status == notices.Scheduled {
			view.Later = append(view.Later, episode)
		}
	}
	updates := slices.Clone(post.Updates)
	slices.Reverse(updates)
	inView = min(inView, len(view.Episode.Updates)) // Those of an earlier period would contradict this one.
	view.Latest = updates[:inView]
	view.History = updates[inView:]
	return view
}

// NoticeClass returns a notice's class in the style.
func NoticeClass(notice notices.Notice, isOver bool) string {
	switch {
	case isOver:
		return "past"
	case notice.IsMaintenance():
		return status.Maintenance.String()
	case notice.IsIncident() && notice.Impact > notices.None:
		return status.StateFor(notice.Impact).String()
	}
	return "info"
}

// Markdown marks a text's HTML as safe, which notices.NewText has made it.
func Markdown(text notices.Text) template.HTML { return template.HTML(text.HTML) }
