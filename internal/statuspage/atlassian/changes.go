package atlassian

import (
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Changes is when each component got its status. It lacks those that are not known to have had another. It never changes.
type Changes map[notices.Target]change

type change struct {
	state status.State
	at    int64
}

// changesSince returns the changes that are known now. A new one is dated by what has caused it, so that replicas agree.
// It keeps that date while the status lasts, even once the cause has left the history.
func (list components) changesSince(before Changes) Changes {
	changes := Changes{}
	maps.Copy(changes, before) // A component that is left out for a while may come back as it was.
	isLoading := map[string]bool{}
	for _, group := range list.Groups {
		isLoading[group.Header] = group.Outages.Incomplete
	}
	for c := range list.all {
		last, isKnown := before[c.target]
		if isKnown && last.state == c.state {
			continue
		}
		at := list.lastCause(c)
		switch {
		case isKnown && at <= last.at, c.state == status.Unknown: // An outage has become worse or better, or the store has gone or come back.
			at = list.GeneratedAt.Unix()
		case at == 0, isLoading[c.target.Group] && !isKnown && c.state == status.Operational: // A later cause may be on its way.
			continue
		}
		changes[c.target] = change{state: c.state, at: at}
	}
	return changes
}

// lastCause returns the latest time at which an outage or a notice of a component began or ended, or 0.
func (list components) lastCause(c component) (last int64) {
	now := list.GeneratedAt.Unix()
	note := func(edges ...int64) {
		for _, at := range edges {
			if at <= now {
				last = max(last, at)
			}
		}
	}
	for _, row := range c.rows {
		note(row.ChangedAt)
	}
	troubled := troubledTime(c.outages)
	if troubled.End() == timeline.Forever { // A group stays as it is while its rows take turns.
		last = troubled[len(troubled)-1].From
	}
	for _, post := range list.Notices.Posts {
		isAbout := slices.ContainsFunc(c.rows, func(row status.Row) bool { return post.Concerns(c.target.Group, row.Name) })
		marksRows := post.IsMaintenance() || post.Impact > notices.None && !post.IsPageWide()
		if !isAbout || !marksRows {
			continue
		}
		for _, episode := range post.Episodes {
			if !episode.IsCalledOff() {
				note(episode.From, episode.To)
			}
		}
	}
	return last
}

func troubledTime(outages []status.Outage) timeline.Periods {
	periods := make([]timeline.Period, len(outages))
	for i, outage := range outages {
		periods[i] = outage.Period
		if outage.Open {
			periods[i].To = timeline.Forever
		}
	}
	return timeline.Union(periods)
}
