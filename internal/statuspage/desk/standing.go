package desk

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// standing is how a notice stands now. Unlike a post on the page, it may not be public yet.
type standing struct {
	notices.Notice
	Episode  notices.Episode // the current one, or else the one that is to come
	IsPublic bool
	// IsDisregarding means that some of its disregarded time is still to come.
	IsDisregarding bool
	// JustEnded is a period of maintenance that the clock has just ended, and that may in truth run over.
	JustEnded timeline.Period
	Subjects  []string
}

func standingOf(notice notices.Notice, now int64) standing {
	s := standing{Notice: notice, IsDisregarding: notice.Disregard.To > now}
	lately := now - notices.AfterwordSecs
	for _, post := range notices.BoardAt([]notices.Notice{notice}, lately, now).Posts {
		s.Episode = post.Current()
		s.IsPublic = true
		for _, episode := range post.Episodes {
			isEndedByClock := episode.Status == notices.Completed && episode.To == episode.Planned.To
			if isEndedByClock && episode.To >= lately {
				s.JustEnded = episode.Planned
			}
		}
	}
	next := notice.NextPeriods(now, 1)
	switch {
	case next != nil:
		s.Episode = next[0]
		s.IsPublic = s.Episode.AnnouncedAt <= now
	case s.IsPublic:
	case notice.IsMaintenance(): // It was called off before it was announced.
		s.Episode = notices.Episode{Status: notices.Cancelled, Period: timeline.Period{From: now, To: now}}
	case notice.IsIncident():
		s.Episode = notices.Episode{Status: notices.Scheduled, Period: timeline.Period{From: notice.Updates[0].At}}
	default:
		s.Episode = notices.Episode{Status: notices.Scheduled, Period: notice.Disregard}
	}
	return s
}

// IsOver reports whether nothing more is to come.
func (s standing) IsOver() bool { return s.Episode.Status.IsOver() && !s.IsDisregarding }

// lastingStatus returns that of an update which leaves an incident as it stands.
func (s standing) lastingStatus() notices.Status {
	switch {
	case s.Episode.Status.IsOver():
		return notices.Resolved
	case s.Episode.Status.IsOpen():
		return s.Episode.Status
	}
	return notices.Investigating
}

// Class returns the notice's class in the style.
func (s standing) Class() string { return html.NoticeClass(s.Notice, s.IsOver()) }

// standings returns what is open, newest first; then what is to come, soonest first; and then the past, newest first.
func standings(all []notices.Notice, now int64) (list []standing) {
	for _, notice := range all {
		list = append(list, standingOf(notice, now))
	}
	rank := func(s standing) []int64 {
		switch {
		case s.IsOver():
			return []int64{2, -s.Episode.From}
		case s.Episode.Status != notices.Scheduled:
			return []int64{0, -s.Episode.From}
		}
		return []int64{1, s.Episode.From}
	}
	slices.SortStableFunc(list, func(a, b standing) int { return slices.Compare(rank(a), rank(b)) })
	return list
}
