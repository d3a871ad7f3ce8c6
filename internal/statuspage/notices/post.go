package notices

import (
	"slices"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Post is a notice as it stands at one time. Its own Updates are those whose time has come, oldest first.
// They are divided among its episodes.
type Post struct {
	Notice
	// Episodes is the incident, the disregarded time, or the periods of the maintenance, oldest first. There is at least one.
	Episodes []Episode
}

// Episode is an incident, a disregarded time, or one period of maintenance.
type Episode struct {
	timeline.Period // as it has gone. Its To is Forever for an open incident, and for maintenance that runs over.
	Status          Status
	Updates         []Update // oldest first

	// These are of maintenance.
	Planned     timeline.Period // with any new end that an update has given it
	AnnouncedAt int64
}

// HasEnd reports whether the episode's end is known.
func (e Episode) HasEnd() bool { return e.To != timeline.Forever }

// IsRunningOver reports whether the episode is maintenance that goes on after its planned end.
func (e Episode) IsRunningOver() bool { return !e.HasEnd() && e.Status.isAtWork() }

// IsCalledOff reports whether the episode is maintenance that never began.
func (e Episode) IsCalledOff() bool {
	return e.Status == Cancelled || e.Status == Completed && e.Secs() == 0
}

// Stages returns an update with no text for each stage that a period of maintenance has reached with no update to say so, oldest first.
func (e Episode) Stages() []Update {
	stages := []Update{{At: e.AnnouncedAt, Status: Scheduled}}
	if e.Status != Scheduled && !e.IsCalledOff() {
		stages = append(stages, Update{At: e.From, Status: InProgress})
	}
	if e.Status == Completed && !e.IsCalledOff() {
		stages = append(stages, Update{At: e.To, Status: Completed})
	}
	return slices.DeleteFunc(stages, func(stage Update) bool {
		return slices.ContainsFunc(e.Updates, func(u Update) bool { return u.Status == stage.Status })
	})
}

// Label returns the episode's status as a heading.
func (e Episode) Label(l locale.Locale) string {
	switch {
	case e.IsCalledOff():
		return Cancelled.Label(l)
	case e.IsRunningOver():
		return l.Say("%s, running over", e.Status.Label(l))
	}
	return e.Status.Label(l)
}

// Current returns the episode that matters most now: the first that is not over, or else the last.
func (p Post) Current() Episode {
	i := slices.IndexFunc(p.Episodes, func(e Episode) bool { return !e.Status.IsOver() })
	if i < 0 {
		i = len(p.Episodes) - 1
	}
	return p.Episodes[i]
}

// EpisodeOf returns the episode that one of the post's updates is about, unless the post does not have that.
func (p Post) EpisodeOf(update Update) (_ Episode, found bool) {
	for _, episode := range p.Episodes {
		if slices.Contains(episode.Updates, update) {
			return episode, true
		}
	}
	return Episode{}, false
}

// Label returns the heading of one of the post's updates.
func (p Post) Label(l locale.Locale, update Update) string {
	episode, _ := p.EpisodeOf(update)
	if episode.IsCalledOff() && update.Status == Resolved {
		return episode.Label(l)
	}
	return update.Status.Label(l)
}

// Covers reports whether the post is about some time in a period.
// An incident that is posted only once it is over has no length, and still counts.
func (p Post) Covers(period timeline.Period) bool {
	return p.declared().Overlaps(period) || slices.ContainsFunc(p.Episodes, func(e Episode) bool {
		shared := e.Intersect(period).Secs()
		touches := shared == 0 && p.IsIncident()
		return e.Status != Scheduled && (shared > 0 || touches)
	})
}

// Extent returns the time from the first that the post is about to the last.
func (p Post) Extent() timeline.Period {
	extent := timeline.Period{From: p.Episodes[0].From, To: p.Episodes[len(p.Episodes)-1].To}
	for _, c := range p.Corrections() {
		extent.From = min(extent.From, c.From)
		extent.To = max(extent.To, c.To)
	}
	return extent
}

// EpisodeID returns the id of one of the post's episodes. That of a single episode stays the same if its times are corrected.
func (p Post) EpisodeID(episode Episode) ids.ID {
	if p.IsMaintenance() && p.Schedule.Repeats() {
		return ids.Of("notice", p.ID, format.RFC3339(episode.Planned.From))
	}
	return ids.Of("notice", p.ID)
}

// UpdateID returns the id of one of some updates, which are in order. It stays the same if the update's text is corrected,
// and for an update with an id of its own, whatever is.
func (p Post) UpdateID(updates []Update, i int) ids.ID {
	update := updates[i]
	if update.ID != "" {
		return ids.Of("update", p.ID, update.ID)
	}
	first := slices.IndexFunc(updates, func(u Update) bool { return u.At == update.At && u.Status == update.Status })
	return ids.Of("update", p.ID, format.RFC3339(update.At), update.Status.String(), strconv.Itoa(i-first))
}

// StageID returns the id of one of an episode's Stages.
func (p Post) StageID(episode Episode, stage Update) ids.ID {
	parts := []string{"stage", p.ID, format.RFC3339(episode.Planned.From), stage.Status.String()}
	hasNewEnd := slices.ContainsFunc(episode.Updates, func(u Update) bool { return u.End != 0 })
	if stage.Status == Completed && hasNewEnd { // The clock may have ended it once before.
		parts = append(parts, format.RFC3339(episode.Planned.To))
	}
	return ids.Of(parts...)
}
