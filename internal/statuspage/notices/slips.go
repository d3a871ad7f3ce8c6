package notices

import (
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// skewSecs is how far ahead of ours the clock of a notice's author may be.
const skewSecs = 60

// maxDisregardAhead is how far ahead measurements can be known to be wrong. A later end is a slip that would hide real outages.
const maxDisregardAhead = 31 * snapshot.DaySecs

// checkZone is the remedy for most slips.
const checkZone = "; check the time and its zone"

// Slips returns the times in a valid notice that keep it from doing what was surely meant. old is the form that it replaces, or zero.
// The desk refuses them. In the file they are warnings, since nobody is there to mend them at once.
func (n Notice) Slips(old Notice, now int64) []Fault {
	slips := n.correctionSlips(now)
	ordered := n.updatesUntil(timeline.Forever)
	add := func(update Update, key, cause string) {
		slips = append(slips, Fault{Object: ItemOf("updates", slices.Index(n.Updates, update)), Key: key, Cause: cause + checkZone})
	}
	if n.IsIncident() && ordered[0].At > now+skewSecs {
		add(ordered[0], "at", "the first update is in the future, at "+format.Time(ordered[0].At)+", so nothing shows until then")
	}
	for i, update := range ordered {
		if n.IsMaintenance() {
			key, cause := n.Schedule.slipOf(update, ordered)
			if cause != "" {
				add(update, key, cause)
			}
		}
		cause := n.endingSlip(old, ordered, i)
		if cause != "" {
			add(update, "at", cause)
		}
	}
	return slips
}

// endingSlip says why one of the notice's updates, which are in order, fails to end what it is meant to. It is empty if all is well.
func (n Notice) endingSlip(old Notice, ordered []Update, i int) (cause string) {
	update := ordered[i]
	if !update.Status.IsOver() {
		return ""
	}
	ending := fmt.Sprintf("%s at %s comes before", update.Status, format.Time(update.At))
	for _, later := range ordered[i+1:] {
		if !n.undoes(later, update) || old.hasInOrder(update, later) {
			continue
		}
		if old.PlaceOf(later.ID) >= 0 {
			return fmt.Sprintf("%s the update of %s, which would open it again", ending, format.Time(later.At))
		}
		if i == 0 && n.IsIncident() && old.PlaceOf(update.ID) < 0 {
			return ending + " the first update, so it ends nothing"
		}
	}
	return ""
}

// undoes reports whether an update opens again what an earlier one has ended.
func (n Notice) undoes(later, ending Update) bool {
	if n.IsMaintenance() {
		isSamePeriod := !n.Schedule.Repeats() || later.Date == ending.Date && later.Date != 0
		return isSamePeriod && later.Status.isAtWork()
	}
	return !later.Status.IsOver()
}

// hasInOrder reports whether the notice has two updates, by their ids, and the first no later than the second.
func (n Notice) hasInOrder(first, second Update) bool {
	i := n.PlaceOf(first.ID)
	j := n.PlaceOf(second.ID)
	return i >= 0 && j >= 0 && n.Updates[i].At <= n.Updates[j].At
}

func (n Notice) correctionSlips(now int64) (slips []Fault) {
	switch {
	case n.Downtime.From > now+skewSecs:
		slips = append(slips, Fault{"downtime", "start", "the downtime starts in the future, at " + format.Time(n.Downtime.From) + checkZone})
	case n.Downtime.To == timeline.Forever && incident(n.updatesUntil(timeline.Forever)).To <= n.Downtime.From:
		slips = append(slips, Fault{"downtime", "start", "the downtime starts after the incident was resolved, so it has no length; correct it, or give it an end"})
	case n.Downtime.To != timeline.Forever && n.Downtime.To > now+skewSecs:
		slips = append(slips, Fault{"downtime", "end", "the downtime ends in the future, at " + format.Time(n.Downtime.To) + checkZone + ", or leave it out while the incident lasts"})
	}
	if n.Disregard.To > now+maxDisregardAhead {
		slips = append(slips, Fault{"disregard", "end", "the disregarded time ends over a month ahead, at " + format.Time(n.Disregard.To) + ", and hides all outages until then; give an earlier end"})
	}
	return slips
}

// slipOf returns what does not fit between one of some updates and the period that it is about, and the key that has it.
func (s *Schedule) slipOf(update Update, updates []Update) (key, cause string) {
	const earliestSecs = 12 * 3600 // at which work may begin before its time
	if update.End == 0 && update.Status != Completed && !update.Status.isAtWork() {
		return "", ""
	}
	var own Episode
	nextStart := int64(timeline.Forever)
	for episode := range s.episodes(updates, update.At) {
		if own.Updates != nil || episode.Planned.From > update.At+int64(maxAnnounce.Seconds()) {
			nextStart = episode.Planned.From
			break
		}
		if slices.Contains(episode.Updates, update) {
			own = episode
		}
	}
	start := own.Planned.From
	switch {
	case own.Updates == nil:
	case update.End != 0 && (update.End <= start || update.End > nextStart):
		return "end", "the new end, " + format.Time(update.End) + ", is before its period starts, or after the next does"
	case update.Status == Completed && own.Status == Completed && own.IsCalledOff():
		return "status", "it completes a period that only starts at " + format.Time(start) + ", where cancelled would call it off"
	case update.Status.isAtWork() && update.At < start-earliestSecs:
		return "status", "it begins a period that only starts at " + format.Time(start)
	}
	return "", ""
}
