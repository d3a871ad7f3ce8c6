package notices

import (
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Effects is what the notices do to the rows of one group. Its zero value does nothing.
type Effects struct {
	Maintenance, Downtime, Disregarded RowTimes
	Corrections                        []Correction // which may concern only some of the rows, or none

	impacts map[string]Impact // of the open incidents, by the name of a row; "" for the whole group
}

// Correction is a time in which a notice overrules what was measured.
type Correction struct {
	timeline.Period      // Its To is Forever if it lasts as long as an incident that is open.
	IsDowntime      bool // or else it is disregarded
	Notice          *Notice
}

// HasEnd reports whether the correction's end is known.
func (c Correction) HasEnd() bool { return c.To != timeline.Forever }

// Kind returns the key that has given the correction.
func (c Correction) Kind() string {
	if c.IsDowntime {
		return "downtime"
	}
	return "disregard"
}

// Label returns what the correction does, as a heading.
func (c Correction) Label(l locale.Locale) string {
	if c.IsDowntime {
		return l.Say("Declared downtime")
	}
	return Disregarded.Label(l)
}

// Corrections returns those that the post makes.
func (p Post) Corrections() (all []Correction) {
	declared := p.declared()
	if declared.Secs() > 0 {
		all = append(all, Correction{Period: declared, IsDowntime: true, Notice: new(p.Notice)})
	}
	if p.Disregard.Secs() > 0 {
		all = append(all, Correction{Period: p.Disregard, Notice: new(p.Notice)})
	}
	return all
}

// declared returns the post's Downtime, with the incident's end if it has none of its own.
func (p Post) declared() timeline.Period {
	if p.Downtime.To == timeline.Forever {
		return timeline.Period{From: p.Downtime.From, To: p.Episodes[0].To}
	}
	return p.Downtime
}

// Effects returns those on a group.
func (b Board) Effects(group string) Effects {
	effects := Effects{impacts: map[string]Impact{}}
	maintenance := map[string][]timeline.Period{}
	downtime := map[string][]timeline.Period{}
	disregarded := map[string][]timeline.Period{}
	for _, post := range b.Posts {
		corrections := post.Corrections()
		effects.Corrections = append(effects.Corrections, corrections...)
		// An incident of the whole page names no row, and a mark on each would claim more than its author has.
		marksRows := post.IsIncident() && post.Current().Status.IsOpen() && !post.IsPageWide()
		for _, name := range post.namesIn(group) {
			if post.IsMaintenance() {
				for _, episode := range post.Episodes {
					maintenance[name] = append(maintenance[name], episode.Intersect(episode.Planned))
				}
			}
			for _, c := range corrections {
				if c.IsDowntime {
					downtime[name] = append(downtime[name], c.Period)
				} else {
					disregarded[name] = append(disregarded[name], c.Period)
				}
			}
			if marksRows {
				effects.impacts[name] = max(effects.impacts[name], post.Impact)
			}
		}
	}
	effects.Maintenance = newRowTimes(maintenance)
	effects.Downtime = newRowTimes(downtime)
	effects.Disregarded = newRowTimes(disregarded)
	return effects
}

// Impact returns that of the worst open incident which names a row, or its group.
func (e Effects) Impact(name string) Impact { return max(e.impacts[name], e.impacts[""]) }

// RowTimes is some time for each row of a group. Its zero value has none.
type RowTimes struct {
	group  timeline.Periods
	byName map[string]timeline.Periods // for the rows that a notice names, with the group's time too
}

func newRowTimes(byName map[string][]timeline.Period) RowTimes {
	times := RowTimes{group: timeline.Union(byName[""]), byName: map[string]timeline.Periods{}}
	for name, own := range byName {
		times.byName[name] = timeline.Union(slices.Concat(own, times.group))
	}
	return times
}

// For returns the time of a row.
func (t RowTimes) For(name string) timeline.Periods {
	if t.Names(name) {
		return t.byName[name]
	}
	return t.group
}

// Names reports whether a row has some time of its own, and not only that of its group.
func (t RowTimes) Names(name string) bool {
	_, isNamed := t.byName[name]
	return isNamed
}

// ForAny returns the time that any row has.
func (t RowTimes) ForAny() timeline.Periods {
	return timeline.Union(slices.Concat(slices.Collect(maps.Values(t.byName))...))
}
