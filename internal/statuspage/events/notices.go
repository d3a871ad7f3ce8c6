package events

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// maxUpdates is how many of a notice's updates are events: the newest.
const maxUpdates = 100

// OfPost returns an event for each update of a public post, and for each stage of its maintenance, oldest first.
func OfPost(l locale.Locale, overview *status.Overview, post notices.Post) (all []Event) {
	t := teller{
		Post:     post,
		Locale:   l,
		subjects: overview.Subjects(post.Affects),
		now:      overview.GeneratedAt.Unix(),
	}
	for i, episode := range post.Episodes {
		// Of the periods that are over only the last stays, or daily work would fill the feed.
		isOld := i+1 < len(post.Episodes) && post.Episodes[i+1].Status.IsOver()
		if isOld || !post.IsMaintenance() {
			continue
		}
		for _, stage := range episode.Stages() {
			all = append(all, t.ofStage(i, stage))
		}
		for n, update := range slices.Backward(post.Updates) {
			if update.Status == notices.Scheduled && slices.Contains(episode.Updates, update) {
				announcement := t.ofStage(i, notices.Update{At: episode.AnnouncedAt, Status: notices.Scheduled})
				announcement.StandIn = post.UpdateID(post.Updates, n)
				all = append(all, announcement)
				break
			}
		}
	}
	for i := max(len(post.Updates)-maxUpdates, 0); i < len(post.Updates); i++ {
		all = append(all, t.ofUpdate(i))
	}
	oldestFirst(all)
	for i := range all {
		first := slices.IndexFunc(all, func(e Event) bool { return e.Thread == all[i].Thread && !e.HasStandIn() })
		all[i].First = all[max(first, 0)].ID
	}
	return all
}

// teller makes the events of one post.
type teller struct {
	notices.Post
	locale.Locale
	subjects []string
	now      int64
}

func (t teller) ofUpdate(i int) Event {
	update := t.Updates[i]
	episode, found := t.EpisodeOf(update)
	label := t.Label(t.Locale, update)
	byDefault := t.Say("%s.", label)
	if update.End != 0 {
		byDefault = t.Say("It is now planned until %s.", t.Time(update.End))
	}
	words := []notices.Text{cmp.Or(update.Text, plain(byDefault))}
	if found && t.IsMaintenance() {
		words = append(words, t.when(episode))
	}
	e := t.event(episode, update, words...)
	e.ID = t.UpdateID(t.Updates, i)
	e.Label = label
	e.IsUpdate = true
	e.IsQuiet = e.IsQuiet || !found // Nobody has heard of its period, and would take it for another.
	if update.Status == notices.Scheduled && episode.Status == notices.Scheduled {
		e.NewsUntil = max(e.NewsUntil, episode.From)
	}
	return e
}

// ofStage returns the event for a stage of an episode. It is news only while the work is in that stage.
func (t teller) ofStage(i int, stage notices.Update) Event {
	episode := t.Episodes[i]
	e := t.event(episode, stage, t.when(episode))
	e.ID = t.StageID(episode, stage)
	e.Label = map[notices.Status]string{
		notices.Scheduled:  t.Say("Maintenance scheduled for %s", t.Time(episode.Planned.From)),
		notices.InProgress: t.Say("Maintenance in progress"),
		notices.Completed:  t.Say("Maintenance completed"),
	}[stage.Status]
	if stage.Status != notices.Scheduled { // Its id moves with the start, which may be corrected afterwards.
		e.Unless = ids.Of("stage by its end", t.ID, e.Status, format.RFC3339(episode.Planned.To))
		e.Includes = []ids.ID{e.Unless}
	} else {
		// Daily work that is new has a week of periods to announce. The first will do, and those that have only just come up.
		isBehindAnother := i > 0 && t.Episodes[i-1].Status == notices.Scheduled
		e.IsQuiet = e.IsQuiet || isBehindAnother && e.NewsUntil <= t.now
		e.NewsUntil = episode.From
	}
	if stage.Status != episode.Status {
		e.NewsUntil = 0
	}
	return e
}

// event returns what updates and stages have in common. Its text is some words, and then what is true of the whole notice.
func (t teller) event(episode notices.Episode, update notices.Update, words ...notices.Text) Event {
	e := Event{
		Message: Message{
			Thread:     t.EpisodeID(episode),
			Kind:       Incident,
			Status:     update.Status.String(),
			Impact:     t.ImpactName(),
			At:         update.At,
			During:     episode.Period,
			Notice:     t.ID,
			Title:      t.Title,
			Path:       t.Path(),
			Affects:    t.Affects,
			IsPageWide: t.IsPageWide(),
		},
		NewsUntil: update.At + newsSecs,
		IsQuiet:   t.IsQuiet || update.IsQuiet,
		IsOver:    t.Current().Status.IsOver(),
	}
	if t.IsMaintenance() {
		e.Kind = Maintenance
	}
	words = append(words, t.Text)
	if update.Status == notices.Scheduled {
		words = append(words, t.again(episode))
	}
	if len(t.subjects) > 0 {
		words = append(words, plain(t.Say("Affects: %s", t.List(t.subjects))))
	}
	for _, part := range words {
		e.Text = strings.TrimSpace(e.Text + "\n\n" + part.Markdown)
		e.HTML += part.HTML
	}
	return e
}

// again returns the starts of the periods that are announced for after one, or nothing.
func (t teller) again(episode notices.Episode) notices.Text {
	var starts []string
	for _, other := range t.Episodes {
		if other.Status == notices.Scheduled && other.From > episode.From {
			starts = append(starts, t.Time(other.From))
		}
	}
	if starts == nil {
		return notices.Text{}
	}
	return plain(t.Say("Again on %s.", strings.Join(starts, "; ")))
}

// when returns the times of a period of maintenance.
func (t teller) when(period notices.Episode) notices.Text {
	if period.IsCalledOff() {
		return plain(t.Say("The maintenance that was planned for %s has been called off.", t.Time(period.From)))
	}
	return plain(t.Say("Planned maintenance from %s to %s.", t.Time(period.Planned.From), t.Time(min(period.To, period.Planned.To))))
}

func plain(text string) notices.Text { return notices.Text{Markdown: text, HTML: paragraph(text)} }
