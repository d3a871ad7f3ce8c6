package atlassian

import (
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
	changes := list.stillThere(before)
	noticed := list.noticeTimes()
	isLoading := map[string]bool{}
	for _, group := range list.Groups {
		isLoading[group.Header] = group.Outages.Incomplete
	}
	for c := range list.all {
		last, isKnown := before[c.target]
		if isKnown && last.state == c.state {
			continue
		}
		at := lastCause(c, noticed)
		// An outage has become worse or better, or the store has gone or come back.
		hasNoDate := isKnown && at <= last.at || c.state == status.Unknown
		mayGetLaterDate := !isKnown && c.state == status.Operational && isLoading[c.target.Group]
		switch {
		case hasNoDate:
			changes[c.target] = change{state: c.state, at: list.GeneratedAt.Unix()}
		case at != 0 && !mayGetLaterDate:
			changes[c.target] = change{state: c.state, at: at}
		}
	}
	return changes
}

// stillThere returns the changes of the rows and groups that the page still has. One that is left out for a while may come back as it was.
func (list components) stillThere(before Changes) Changes {
	kept := Changes{}
	keep := func(target notices.Target) {
		last, isKnown := before[target]
		if isKnown {
			kept[target] = last
		}
	}
	for _, group := range list.Groups {
		keep(notices.Target{Group: group.Header})
		for _, row := range list.rowsIn(group) {
			keep(notices.Target{Group: group.Header, Name: row.Name})
		}
	}
	return kept
}

// noticeTimes returns for each row and group when a notice that marks it last began or ended.
func (list components) noticeTimes() map[notices.Target]int64 {
	times := map[notices.Target]int64{}
	for _, post := range list.Notices.Posts {
		marksRows := post.IsMaintenance() || post.Impact > notices.None && !post.IsPageWide()
		if !marksRows {
			continue
		}
		last := lastEdge(post.Episodes, list.GeneratedAt.Unix())
		for _, target := range targetsOf(list.Overview, post.Notice) {
			times[target] = max(times[target], last)
		}
	}
	return times
}

// lastEdge returns the latest time up to now at which an episode began or ended, or 0.
func lastEdge(episodes []notices.Episode, now int64) (last int64) {
	for _, episode := range episodes {
		for _, at := range []int64{episode.From, episode.To} {
			if at <= now && !episode.IsCalledOff() {
				last = max(last, at)
			}
		}
	}
	return last
}

// lastCause returns the latest time at which an outage or a notice of a component began or ended, or 0.
func lastCause(c component, noticed map[notices.Target]int64) int64 {
	ofNotice := noticed[notices.Target{Group: c.target.Group}]
	var ofOutage int64
	for _, row := range c.rows {
		ofNotice = max(ofNotice, noticed[notices.Target{Group: c.target.Group, Name: row.Name}])
		ofOutage = max(ofOutage, row.ChangedAt)
	}
	troubled := troubledTime(c.outages)
	if troubled.End() == timeline.Forever { // A group stays as it is while its rows take turns.
		ofOutage = troubled[len(troubled)-1].From
	}
	return max(ofNotice, ofOutage)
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
