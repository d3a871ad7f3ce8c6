package notices

import (
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// skewSecs is how far ahead of ours the clock of a notice's author may be.
const skewSecs = 60

// PlaceInFile says where a notice is, at the start of a message about it.
func PlaceInFile(id string, line int) string {
	return fmt.Sprintf("NOTICES_FILE, line %d, notice %s", line, safetext.Quote(id))
}

// Place is PlaceInFile for any notice.
func (n Notice) Place() string {
	if n.IsOnDesk {
		return "the desk, notice " + safetext.Quote(n.Title)
	}
	return PlaceInFile(n.ID, n.Line)
}

// Slips returns the times in a valid notice that keep it from doing what was surely meant.
// The desk refuses them. In the file they are warnings, since nobody is there to mend them at once.
func (n Notice) Slips(now int64) (slips []Fault) {
	ordered := n.updatesUntil(timeline.Forever)
	add := func(update Update, key, cause string) {
		slips = append(slips, Fault{Object: ItemOf("updates", slices.Index(n.Updates, update)), Key: key, Cause: cause})
	}
	if n.Downtime.From > now+skewSecs {
		slips = append(slips, Fault{"downtime", "start", "the downtime starts in the future, at " + format.Time(n.Downtime.From) + checkZone})
	}
	if n.IsMaintenance() {
		for _, update := range n.Updates {
			if update.End != 0 && !n.Schedule.isEndOfItsPeriod(update, ordered) {
				add(update, "end", "the new end, "+format.Time(update.End)+", is before its period starts, or after the next does"+checkZone)
			}
		}
	}
	if !n.IsIncident() {
		return slips
	}

	first := ordered[0]
	if first.At > now+skewSecs {
		add(first, "at", "the first update is in the future, at "+format.Time(first.At)+", so nothing shows until then"+checkZone)
	}
	event := incident(ordered)
	if first.Status.IsOver() && event.Status.IsOpen() {
		add(first, "at", fmt.Sprintf("%s at %s comes before the first update, so the incident is still open", first.Status, format.Time(first.At))+checkZone)
	}
	if n.Downtime.To == timeline.Forever && event.To <= n.Downtime.From {
		slips = append(slips, Fault{"downtime", "start", "the downtime starts after the incident was resolved, so it has no length; correct it, or give it an end"})
	}
	return slips
}

// SlipsSince returns the slip of an update that was just added to end an incident, and that a later one keeps from doing so.
func (n Notice) SlipsSince(old Notice) (slips []Fault) {
	if !n.IsIncident() || len(n.Updates) != len(old.Updates)+1 {
		return nil
	}
	added := n.Updates[len(old.Updates)]
	ordered := n.updatesUntil(timeline.Forever)
	latest := ordered[len(ordered)-1]
	isNew := !slices.ContainsFunc(old.Updates, func(u Update) bool { return u.ID == added.ID })
	if isNew && added.Status.IsOver() && !latest.Status.IsOver() && added != ordered[0] {
		cause := fmt.Sprintf("%s at %s comes before the update of %s, so the incident would stay open", added.Status, format.Time(added.At), format.Time(latest.At))
		slips = append(slips, Fault{ItemOf("updates", len(old.Updates)), "at", cause + checkZone})
	}
	return slips
}

const checkZone = "; check the time and its zone"

// isEndOfItsPeriod reports whether the End of one of some updates lies between the start of its period and that of the next.
func (s *Schedule) isEndOfItsPeriod(update Update, updates []Update) bool {
	isAfterOwn := false
	for event := range s.events(updates, update.At) {
		if isAfterOwn || event.Planned.From >= update.End {
			return isAfterOwn && update.End <= event.Planned.From
		}
		isAfterOwn = slices.Contains(event.Updates, update)
	}
	return isAfterOwn
}

// reminders returns what may have been forgotten about a post.
func (p Post) reminders(now int64) []string {
	event := p.Current()
	if event.HasEnd() {
		return nil
	}
	age := now - event.Updates[len(event.Updates)-1].At
	if age <= snapshot.DaySecs {
		return nil
	}
	closing := Resolved
	if p.IsMaintenance() {
		closing = Completed
	}
	return []string{fmt.Sprintf("it is open, and has had no update for %s; add one, with the status %s if it is over", format.Duration(age), closing)}
}
