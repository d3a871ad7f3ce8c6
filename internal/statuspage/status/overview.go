package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Overview is everything that the status page shows at one moment. It never changes.
type Overview struct {
	GeneratedAt   time.Time
	Grid          snapshot.Grid // zero if the store has never answered
	Groups        []Group
	Notices       notices.Board // names no hidden row
	Summary       Summary       // of the rows and outages that count for the overall state
	Outages       Outages       // of all groups
	Announcements Outages       // likewise
	// EarlierMonths is those of which only the database has a report, newest first.
	EarlierMonths []timeline.Period

	hasStates         bool
	hasExcusedTrouble bool // a row of a group that counts reads degraded or down, and does not count itself
}

// NewOverview sums up some groups, which must lie on the grid.
func NewOverview(now time.Time, grid snapshot.Grid, groups []Group, board notices.Board) *Overview {
	o := &Overview{
		GeneratedAt:   now,
		Grid:          grid,
		Groups:        groups,
		Outages:       mergeOutages(groups, func(g Group) Outages { return g.Outages }),
		Announcements: mergeOutages(groups, func(g Group) Outages { return g.Announcements }),
	}
	o.Notices = o.Public(board)
	// A page with only background groups has nothing that could be in trouble, as long as it has data.
	isAllBackground := !slices.ContainsFunc(groups, func(g Group) bool { return !g.Display.IsBackground })
	for _, group := range groups {
		counted := group.counted()
		if group.Display.IsBackground {
			if !isAllBackground {
				continue
			}
			counted = Summary{
				uncounted:   counted.Known(),
				Totals:      counted.Totals,
				LongestSecs: counted.LongestSecs,
			}
		}
		o.Summary.Add(counted)
		o.hasStates = o.hasStates || counted.Known() > 0 || counted.Silent > 0 && !group.LacksStates
		isExcused := group.Summary.Troubled() > counted.Troubled() && !group.Display.IsBackground
		o.hasExcusedTrouble = o.hasExcusedTrouble || isExcused
	}
	return o
}

// counted returns the group's Summary without the outages that are excused.
func (g Group) counted() Summary {
	summary := Summary{emptyGroups: g.Summary.emptyGroups}
	for _, row := range g.Rows {
		if row.IsExcused {
			row.Since = 0
		}
		one := Summarize(row)
		if row.IsExcused && row.Own() >= Degraded {
			one.Counts[row.Own()] = 0
			one.uncounted = 1
			if row.Incident == Unknown {
				one.Shown[row.Own()] = 0
			}
		}
		summary.Add(one)
	}
	return summary
}

// HasData reports whether the store has ever answered. If not, the groups have no rows.
func (o Overview) HasData() bool { return o.Grid.Days > 0 }

// HasStates reports whether a row that counts has a known state, or has fallen silent in an outage.
func (o Overview) HasStates() bool { return o.hasStates }

// Stale reports whether any group is stale.
func (o Overview) Stale() bool {
	return slices.ContainsFunc(o.Groups, func(g Group) bool { return g.Stale })
}

// State returns the state of the whole page.
func (o Overview) State() State {
	state := o.Summary.State()
	if !o.HasData() && slices.ContainsFunc(o.Groups, o.isInMaintenance) {
		state = Maintenance // There are no rows to say so.
	}
	return o.WithNotices(state)
}

// WithNotices returns what the notices make of a measured state. Open incidents can only make it worse,
// and there is no all-clear while one may be missing.
func (o Overview) WithNotices(measured State) State {
	state := max(measured, StateFor(o.Notices.Impact()))
	if state == Operational && o.Notices.IsIncomplete {
		return Unknown
	}
	return state
}

func (o Overview) isInMaintenance(group Group) bool {
	now := o.GeneratedAt.Unix()
	return !group.Display.IsBackground && o.Notices.Effects(group.Header).Maintenance.ForAny().Overlaps(secondFrom(now))
}

// Headline returns the state of the whole page in words.
func (o Overview) Headline(l locale.Locale) string {
	state := o.State()
	rows := o.Summary
	switch {
	case o.Notices.Impact() == notices.Critical:
		return l.Say("Major outage in progress")
	case state == Unknown && !o.HasData():
		return l.Say("No data yet")
	case state == Unknown && rows.Silent > 0 && rows.Known() > 0:
		return l.Say("An outage may still be in progress")
	case state == Operational && o.hasExcusedTrouble:
		return l.Say("No lasting problems")
	case state == Operational && rows.Unknown() > 0:
		return l.Say("No known problems")
	}
	return [...]string{
		Unknown:     l.Say("Current state unknown"),
		Operational: l.Say("All systems operational"),
		Maintenance: l.Say("Maintenance in progress"),
		Degraded:    l.Say("Degraded service"),
		Down:        l.Say("Outage in progress"),
	}[state]
}

// Public returns a board as readers may see it.
func (o Overview) Public(board notices.Board) notices.Board { return board.Public(o.publicTarget) }

// publicTarget returns what a notice may say that it affects. A notice outlives the groups that it was written for,
// so it does not name a row whose group has gone, or which another group now hides.
func (o Overview) publicTarget(target notices.Target) (_ notices.Target, ok bool) {
	group, exists := o.group(target.Group)
	if !exists {
		return notices.Target{Group: target.Group}, true
	}
	hidesIt := func(g Group) bool { return g.Listings[target.Name].Hide }
	isIt := func(row Row) bool { return row.Name == target.Name }
	return target, !slices.ContainsFunc(o.Groups, hidesIt) || slices.ContainsFunc(group.Rows, isIt)
}

// NoticesOn returns the posts that cover an outage.
func (o Overview) NoticesOn(outage Outage) []notices.Post {
	during := outage.Period
	if outage.Open {
		during.To = max(during.To, o.GeneratedAt.Unix())
	}
	return o.Notices.Covering(during, outage.Group, outage.Name)
}

// Subjects returns some rows and groups in words.
func (o Overview) Subjects(targets []notices.Target) (subjects []string) {
	for _, target := range targets {
		group, _ := o.group(target.Group)
		text := subject(group.Listings.Title(target.Name), cmp.Or(group.Title(), target.Group))
		if text != "" {
			subjects = append(subjects, text)
		}
	}
	return subjects
}

func (o Overview) group(header string) (_ Group, exists bool) {
	for _, group := range o.Groups {
		if group.Header == header {
			return group, true
		}
	}
	return Group{}, false
}
