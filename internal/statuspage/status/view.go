package status

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// view is what the rows of a group have in common at one moment. It never changes, so they can be asked for more at any time.
type view struct {
	Settings
	listings Listings
	effects  notices.Effects
	withData timeline.Periods
	targets  []Targets // of each day, from the first to today

	grid        snapshot.Grid // the page's, which is newer than the record's if that is stale
	first       int64         // the start of the oldest day that is kept
	now         int64
	until       int64            // the time up to which the store has been asked
	hasStates   bool             // the latest round has succeeded, and not too long ago
	unread      timeline.Periods // of the time before until
	coming      timeline.Periods // the part of that which is being fetched, with no failure so far
	lackMinutes timeline.Periods // the days of which only the values are known
}

func (r *Record) newView(grid snapshot.Grid, effects notices.Effects, now time.Time) *view {
	v := &view{
		Settings:  r.settings,
		listings:  r.settings.Display.Listings(),
		effects:   effects,
		withData:  r.withData,
		grid:      grid,
		first:     min(cmp.Or(r.first, grid.Start), grid.Start),
		now:       now.Unix(),
		until:     r.latest.To,
		hasStates: now.Before(r.StatesExpire()),
	}
	end := max(grid.End()+1, r.recentFrom)
	if v.HistoryOnly {
		v.until = max(startOfDay(r.historyAt.Unix()), 0)
		end = grid.End()
	}
	for start := v.first; start <= max(v.now, v.first); start += snapshot.DaySecs {
		v.targets = append(v.targets, r.targetsAt(start, now))
	}
	for start := v.first; start < end; start += snapshot.DaySecs {
		part := r.unread(start)
		v.unread = v.unread.With(part)
		if r.day(start).lacksMinutes && r.withData.Overlaps(dayFrom(start)) {
			v.lackMinutes = v.lackMinutes.Extend(dayFrom(start))
		}
		if v.hasStates && r.day(start).poorSince.IsZero() {
			v.coming = v.coming.With(part)
		}
	}
	return v
}

// shown returns the time of the page's days and today, as far as the store has been asked.
func (v *view) shown() timeline.Period { return timeline.Period{From: v.grid.Start, To: v.until} }

// Group returns what the page shows of the group at a time, with its days on the given grid.
func (r *Record) Group(grid snapshot.Grid, effects notices.Effects, now time.Time) Group {
	v := r.newView(grid, effects, now)
	group := r.EmptyGroup()
	group.Stale = r.isStale
	group.HistoryAt = r.historyAt
	group.LacksStates = r.hasFailed || r.latest.To != 0 && !v.hasStates
	group.view = v

	shown, former := r.names(v)
	rows := make([]Row, len(shown))
	var outages Outages
	for i, name := range shown {
		rows[i] = r.newRow(v, name)
		outages.add(rows[i].judge())
	}
	for _, name := range former {
		group.Former = append(group.Former, r.newRow(v, name))
	}
	group.Rows = rows
	group.Summary = Summarize(rows...)
	if group.Live() == 0 {
		group.Summary.emptyGroups = 1
	}
	group.Days = sync.OnceValue(func() []timeline.Totals { return sumOfDays(rows, grid) })

	slices.SortFunc(outages.List, newestFirst)
	outages.Incomplete = v.mayLackOutages()
	group.Outages = outages.Limit(maxOutages)
	group.Announcements = v.announce(group, outages).Limit(maxOutages)
	return group
}

// EmptyGroup returns the group as its settings alone describe it.
func (r *Record) EmptyGroup() Group {
	return Group{
		Header:      r.settings.Header,
		Display:     r.settings.Display,
		Listings:    r.settings.Display.Listings(),
		Target:      r.settings.Target,
		HistoryOnly: r.settings.HistoryOnly,
	}
}

func (v *view) mayLackOutages() bool {
	return !v.HistoryOnly && (v.unread.Overlaps(v.shown()) || !v.hasStates)
}

// names returns the rows that are not hidden: those on the page, in the order of Group.Rows, and those that only a report has.
func (r *Record) names(v *view) (shown, former []string) {
	shown = make([]string, 0, len(r.rows))
	for _, listing := range v.Display.Rows {
		if !listing.Hide {
			shown = append(shown, listing.Name)
		}
	}
	isInHistory := make(map[string]bool, len(r.history))
	for _, name := range r.history {
		isInHistory[name] = true
		if !v.listings.Has(name) {
			shown = append(shown, name)
		}
	}
	others := len(shown)
	for name, row := range r.rows {
		hasShownValue := row.values.after(v.grid.Start) < len(row.values)
		switch {
		case v.listings.Has(name), isInHistory[name]:
		case row.source != v.Source: // People narrow a query to keep a name private.
		case hasShownValue, row.timeline.LastShare().To > v.grid.Start, row.odd != 0:
			shown = append(shown, name)
		default:
			former = append(former, name)
		}
	}
	slices.Sort(shown[others:])
	return shown, former
}

// newRow returns a row with its past, and no state yet.
func (r *Record) newRow(v *view, name string) Row {
	var known facts
	if r.rows[name] != nil {
		known = *r.rows[name]
	}
	valued, oddDays := known.values.days()
	if v.ReadsWindows { // The operator's own readings do not come from the daily query.
		oddDays = nil
	}
	// A query that gives no share, as a percentage does not, would be judged by its zeros alone.
	isOddNow := known.odd != 0 && math.IsNaN(v.ShareNow(known.timeline, v.until))
	if isOddNow {
		oddDays = oddDays.With(timeline.Period{From: v.grid.End(), To: timeline.Forever})
	}
	for _, days := range oddDays {
		known.timeline = known.timeline.Replace(days, timeline.Timeline{})
	}
	row := Row{
		Name:     name,
		Target:   r.targets.For(name),
		Values:   known.values.onGrid(v.grid),
		Today:    math.NaN(),
		measured: known.timeline,
		valued:   valued,
		view:     v,
	}
	row.correct()
	if v.hasStates {
		row.Today = row.MeasuredTotals(dayFrom(v.grid.End())).Availability()
	}
	row.Now = v.shareNow(row.Timeline)
	if v.hasStates && isOddNow {
		row.Now = known.odd
	}
	return row
}

// shareNow returns the latest share of a timeline, or NaN if the states are not known.
func (v *view) shareNow(t timeline.Timeline) float64 {
	if !v.hasStates {
		return math.NaN()
	}
	return v.ShareNow(t, v.until)
}

// sumOfDays returns the totals of some rows together, on each day of a grid and today.
func sumOfDays(rows []Row, grid snapshot.Grid) []timeline.Totals {
	sums := make([]timeline.Totals, grid.Days+1)
	for _, row := range rows {
		for i := range sums {
			sums[i].Add(row.TotalsFor(dayFrom(grid.Day(i))))
		}
	}
	return sums
}
