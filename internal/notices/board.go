package notices

import (
	"cmp"
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/timeline"
)

// announceSecs is how long before its start a window of maintenance is made public.
const announceSecs = 7 * daySecs

// Board is the notices that are public at one time. It never changes.
type Board struct {
	// Posts has the open incidents, worst first; then maintenance that runs or is coming, soonest first; then the past, newest first.
	Posts []Post
	// Expires is when the clock alone will change the board, or 0 for never.
	Expires int64
}

// BoardAt returns the board at a time. Of maintenance that repeats, it leaves out the windows that ended before since.
func BoardAt(all []Notice, since, now int64) (board Board) {
	for _, notice := range all {
		for _, update := range notice.Updates {
			board.expireAt(update.At, now)
		}
		post := Post{Notice: notice}
		if post.Updates = notice.updatesUntil(now); notice.IsMaintenance() {
			post.Events = board.windows(post.Notice, since, now)
		} else if len(post.Updates) > 0 {
			post.Events = []Event{incident(post.Updates)}
		}
		if len(post.Events) > 0 {
			board.Posts = append(board.Posts, post)
		}
	}
	slices.SortStableFunc(board.Posts, func(a, b Post) int { return slices.Compare(a.rank(), b.rank()) })
	return board
}

func (p Post) rank() []int64 {
	switch event := p.Current(); {
	case event.Status.IsOver():
		return []int64{2, -event.From}
	case p.IsMaintenance():
		return []int64{1, event.From}
	default:
		return []int64{0, -int64(p.Impact), -event.From}
	}
}

func (b *Board) expireAt(at, now int64) {
	if at > now {
		b.Expires = min(cmp.Or(b.Expires, at), at)
	}
}

// NextWindows returns the windows of maintenance that run or are to come, announced or not, up to a count.
func (n Notice) NextWindows(now int64, count int) []timeline.Period {
	if !n.IsMaintenance() {
		return nil
	}
	windows := n.Schedule.next(now, count)
	for _, post := range BoardAt([]Notice{n}, now, now).Posts {
		windows = slices.DeleteFunc(windows, func(w timeline.Period) bool {
			return slices.ContainsFunc(post.Events, func(e Event) bool { return e.From == w.From && e.Status.IsOver() })
		})
	}
	return windows
}

func incident(updates []Update) Event {
	event := Event{Period: timeline.Period{From: updates[0].At, To: math.MaxInt64}, Status: updates[len(updates)-1].Status, Updates: updates}
	if at, isClosed := closedAt(updates); isClosed {
		event.To = at
	}
	return event
}

// windows returns the public windows of maintenance, and notes when they will change.
func (b *Board) windows(notice Notice, since, now int64) (events []Event) {
	for window := range notice.Schedule.windows() {
		event := Event{Period: window}
		if b.expireAt(event.AnnouncedAt(), now); event.AnnouncedAt() > now {
			break
		}
		events = append(events, event)
	}
	// An update belongs to the window that began last before it, or else to the first.
	rest := notice.Updates
	for i := range events {
		count := len(rest)
		for i+1 < len(events) && count > 0 && rest[count-1].At >= events[i+1].From {
			count--
		}
		events[i], rest = maintenance(events[i].Period, rest[:count], now), rest[count:]
		b.expireAt(events[i].From, now)
		b.expireAt(events[i].To, now)
	}
	return slices.DeleteFunc(events, func(e Event) bool { return notice.Schedule.Repeats() && e.To < since })
}

// maintenance returns a window as it stands. An update that resolves it ends it early, or calls it off if it has not begun.
func maintenance(window timeline.Period, updates []Update, now int64) Event {
	event := Event{Period: window, Status: InProgress, Updates: updates}
	switch at, isClosed := closedAt(updates); {
	case isClosed:
		event.Status, event.To = Completed, min(max(at, window.From), window.To)
	case now >= window.To:
		event.Status = Completed
	case now < window.From:
		event.Status = Scheduled
	}
	return event
}

// Impact returns that of the worst open incident.
func (b Board) Impact() (worst Impact) {
	for _, post := range b.Posts {
		if !post.IsMaintenance() && post.Current().Status.IsOpen() {
			worst = max(worst, post.Impact)
		}
	}
	return worst
}

// Has reports whether the current event of any post has a status that fits.
func (b Board) Has(fits func(Status) bool) bool {
	return slices.ContainsFunc(b.Posts, func(p Post) bool { return fits(p.Current().Status) })
}

// Covering returns the posts that affect a row at some time in a period.
func (b Board) Covering(group, name string, p timeline.Period) (posts []Post) {
	for _, post := range b.Posts {
		// An incident that is posted only once it is over has no length, and still counts.
		overlaps := func(e Event) bool {
			shared := e.Intersect(p).Secs()
			return e.Status != Scheduled && (shared > 0 || shared == 0 && !post.IsMaintenance())
		}
		if post.Concerns(group, name) && slices.ContainsFunc(post.Events, overlaps) {
			posts = append(posts, post)
		}
	}
	return posts
}
