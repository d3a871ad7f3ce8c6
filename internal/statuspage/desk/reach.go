package desk

import (
	"context"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// describeQuiet has the box say whom an update of a notice reaches without it. The notice is nil if it is new.
func (d *Desk) describeQuiet(ctx context.Context, box *field, notice *noticeView) {
	if d.Notifier == nil {
		box.Kind = "hidden"
		return
	}
	update := events.Event{Message: events.Message{IsPageWide: true}, NewsUntil: timeline.Forever}
	if notice == nil {
		box.Hint = "Otherwise it goes to " + d.reachOf(ctx, update) + ", or fewer if you pick rows. Preview says how many. What is dated over a day ago goes to nobody."
		return
	}
	public := d.eventsOf(notice.Notice)
	switch {
	case notice.IsQuiet:
		box.Hint = "The notice is quiet, so nothing about it is sent."
	case public == nil:
		box.Hint = "Nothing is sent while the notice is not on the page."
	default:
		update.Message = public[0].Message
		box.Hint = "Otherwise an update goes to " + d.reachOf(ctx, update) + "."
	}
}

// reachOfChange says who is told if a notice is saved.
func (d *Desk) reachOfChange(ctx context.Context, notice notices.Notice) string {
	current := d.Page.Events().Events
	isOnPage := func(id ids.ID) bool {
		return slices.ContainsFunc(current, func(e events.Event) bool { return e.Covers(id) })
	}
	added := slices.DeleteFunc(d.eventsOf(notice), func(e events.Event) bool { return !e.IsNewTo(isOnPage) })
	return "It goes to " + d.reachOf(ctx, added...) + " now."
}

// eventsOf returns those that a notice would have on the page.
func (d *Desk) eventsOf(notice notices.Notice) (all []events.Event) {
	overview := *d.Page.Overview()
	overview.GeneratedAt = d.Now()
	now := overview.GeneratedAt.Unix()
	for _, post := range overview.Public(notices.BoardAt([]notices.Notice{notice}, now, now)).Posts {
		all = append(all, events.OfPost(locale.English(), &overview, post)...)
	}
	return all
}

func (d *Desk) reachOf(ctx context.Context, all ...events.Event) string {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	reach, err := d.Notifier.Reach(ctx, all)
	if err != nil {
		return "subscribers who cannot be counted just now"
	}
	var parts []string
	if reach.Subscribers > 0 {
		parts = append(parts, format.Count(reach.Subscribers, "subscriber"))
	}
	if reach.Webhooks > 0 {
		parts = append(parts, format.Count(reach.Webhooks, "webhook"))
	}
	if parts == nil {
		return "nobody"
	}
	return strings.Join(parts, " and ")
}
