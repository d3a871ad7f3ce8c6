package notices

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// maxAnnounced is the most periods of one maintenance that are public before they begin.
const maxAnnounced = 10

// Board is the notices that are public at one time. It never changes.
type Board struct {
	// Posts has the open incidents, worst first; then maintenance that runs or is coming, soonest first; then the past, newest first.
	Posts []Post
	// Expires is when the clock alone will change the board, or 0 for never.
	Expires int64
	// IsIncomplete is that of the List.
	IsIncomplete bool
}

// BoardAt returns the board at a time. Of maintenance that repeats, it leaves out the periods that ended before since, but for the last.
func BoardAt(all []Notice, since, now int64) (board Board) {
	for _, notice := range all {
		for _, update := range notice.Updates {
			board.expireAt(update.At, now)
		}
		post := Post{Notice: notice}
		post.Updates = notice.updatesUntil(now)
		switch {
		case notice.IsMaintenance():
			post.Episodes = board.announced(post.Notice, since, now)
		case len(post.Updates) > 0:
			post.Episodes = []Episode{incident(post.Updates)}
		case notice.IsIncident(): // Its first update is still to come.
		case notice.Disregard.From > now:
			board.expireAt(notice.Disregard.From, now)
		default:
			post.Episodes = []Episode{{Period: notice.Disregard, Status: Disregarded}}
		}
		if len(post.Episodes) > 0 {
			board.Posts = append(board.Posts, post)
		}
	}
	slices.SortStableFunc(board.Posts, func(a, b Post) int { return slices.Compare(a.rank(), b.rank()) })
	return board
}

func (p Post) rank() []int64 {
	episode := p.Current()
	switch {
	case episode.Status.IsOver():
		return []int64{2, -episode.From}
	case p.IsMaintenance():
		return []int64{1, episode.From}
	default:
		return []int64{0, -int64(p.Impact), -episode.From}
	}
}

func (b *Board) expireAt(at, now int64) {
	if at > now && at != timeline.Forever {
		b.Expires = min(cmp.Or(b.Expires, at), at)
	}
}

func incident(updates []Update) Episode {
	episode := Episode{
		Period:  timeline.Period{From: updates[0].At, To: timeline.Forever},
		Status:  updates[len(updates)-1].Status,
		Updates: updates,
	}
	if at, isClosed := closedAt(updates); isClosed {
		episode.To = at
	}
	return episode
}

// announced returns the periods of maintenance that are public, and notes when they will change.
func (b *Board) announced(notice Notice, since, now int64) (episodes []Episode) {
	coming := 0
	for episode := range notice.Schedule.episodes(notice.Updates, now) {
		b.expireAt(episode.AnnouncedAt, now)
		if episode.Planned.From > now {
			coming++
		}
		if episode.AnnouncedAt > now || coming > maxAnnounced {
			break
		}
		isNeverHeardOf := episode.Status == Cancelled && episode.Updates[len(episode.Updates)-1].At < episode.AnnouncedAt
		if isNeverHeardOf {
			continue
		}
		b.expireAt(episode.From, now)
		b.expireAt(episode.To, now)
		if len(episodes) == 1 && episodes[0].To < since {
			episodes = episodes[:0]
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

// Public returns the board as readers may see it. publish gives each target its public form, if it has one.
// A notice with no target left concerns no reader, and goes. An incident stays, since it was written to be read.
func (b Board) Public(publish func(Target) (_ Target, ok bool)) Board {
	var posts []Post
	for _, post := range b.Posts {
		var shown []Target
		for _, target := range post.Affects {
			public, ok := publish(target)
			switch {
			case !ok:
				post.affectsHidden = true
			case !slices.Contains(shown, public):
				shown = append(shown, public)
			}
		}
		post.Affects = shown
		if len(shown) > 0 || post.IsPageWide() || post.IsIncident() {
			posts = append(posts, post)
		}
	}
	b.Posts = posts
	return b
}

// OpenIncidents returns the incidents that are open, worst first.
func (b Board) OpenIncidents() []Post {
	end := slices.IndexFunc(b.Posts, func(p Post) bool { return p.IsMaintenance() || p.Current().Status.IsOver() })
	if end >= 0 {
		return b.Posts[:end]
	}
	return b.Posts
}

// Impact returns that of the worst open incident.
func (b Board) Impact() Impact {
	open := b.OpenIncidents()
	if len(open) == 0 {
		return None
	}
	return open[0].Impact
}

// Has reports whether the current episode of any post has a status that fits.
func (b Board) Has(fits func(Status) bool) bool {
	return slices.ContainsFunc(b.Posts, func(p Post) bool { return fits(p.Current().Status) })
}

// Covering returns the posts that affect any of some rows of a group, at some time in a period.
func (b Board) Covering(p timeline.Period, group string, names ...string) (posts []Post) {
	for _, post := range b.Posts {
		concerns := func(name string) bool { return post.Concerns(group, name) }
		if slices.ContainsFunc(names, concerns) && post.Covers(p) {
			posts = append(posts, post)
		}
	}
	return posts
}

// Find returns the post that the last part of an address names: by its slug, its id, or the id of one of its episodes.
func (b Board) Find(key string) (_ Post, found bool) {
	for _, isIt := range []func(Post) bool{
		func(p Post) bool { return p.Slug() == key },
		func(p Post) bool { return p.ID == key },
		func(p Post) bool {
			return slices.ContainsFunc(p.Episodes, func(e Episode) bool { return p.EpisodeID(e).Short() == key })
		},
	} {
		i := slices.IndexFunc(b.Posts, isIt)
		if i >= 0 {
			return b.Posts[i], true
		}
	}
	return Post{}, false
}
