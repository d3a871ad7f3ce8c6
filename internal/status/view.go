package status

import (
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/timeline"
)

// view reads a Record at one moment.
type view struct {
	*Record
	shown       history.Grid      // the page's grid, which is newer than the record's if that is stale
	hasStates   bool              // the latest round has succeeded, and not too long ago
	unreadParts []timeline.Period // of the shown days and today
	outages     Outages
}

// Group returns what the page shows of the group at a time, with its days on the given grid.
func (r *Record) Group(grid history.Grid, now time.Time) Group {
	v := view{Record: r, shown: grid, hasStates: now.Before(r.StatesExpire())}
	for start := grid.Start; start <= max(grid.End(), r.recentFrom) && !r.settings.HistoryOnly; start += daySecs {
		if part := r.unread(start); part.Secs() > 0 {
			v.unreadParts = append(v.unreadParts, part)
		}
	}

	rows := make([]Row, 0, len(r.rows))
	for _, daily := range r.history {
		rows = append(rows, v.row(daily.Name, daily.Values))
	}
	noHistory := history.NoData(grid.Days)
	for _, name := range v.namesWithNoHistory() {
		rows = append(rows, v.row(name, noHistory))
	}
	summary := Summarize(rows...)
	if summary.Retired == len(rows) {
		summary.EmptyGroups = 1
	}
	slices.SortFunc(v.outages.List, newestFirst)
	v.outages.Incomplete = len(v.unreadParts) > 0 || !r.settings.HistoryOnly && !v.hasStates
	return Group{
		Header: r.settings.Header, Target: r.settings.Target, HistoryOnly: r.settings.HistoryOnly,
		Stale: r.isStale, HistoryAt: r.historyAt, LacksStates: r.hasFailed || r.latest.To != 0 && !v.hasStates,
		Rows: rows, Summary: summary, Outages: v.outages.Limit(MaxOutages),
	}
}

// namesWithNoHistory returns the rows first seen since the last completed day.
func (v *view) namesWithNoHistory() (names []string) {
	for name, row := range v.rows {
		if row.values.Len() == 0 && (!math.IsNaN(row.today) || !math.IsNaN(row.now) || row.timeline.LastReading() > v.grid.End()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// row works out a row, and adds its outages to the view's.
func (v *view) row(name string, values history.Values) Row {
	known := *v.rows[name]
	if known.sharesName() {
		known = facts{isTwinNow: true, today: math.NaN(), now: math.NaN()}
	}
	known.values = values
	row := Row{Name: name, Values: v.onShownGrid(values), Today: v.value(&known, v.shown.End()), Now: math.NaN(), SharesName: known.sharesName()}
	if v.hasStates {
		row.Now = known.now
	}
	row.Retired = math.IsNaN(known.now) && v.seenUntil(&known)-v.lastData(&known) >= v.settings.RetireAfter
	row.State = min(StateOf(row.Now, v.settings.Target), Operational) // Only an outage makes it worse.

	outages, downtime := v.settings.Outages(known.timeline), 0.0
	for i, found := range outages {
		outage := v.outage(name, found)
		outage.newer, downtime = len(outages)-1-i, downtime+found.Downtime
		if outage.Open = found.Open && !row.Retired; outage.Open {
			if row.State != Unknown {
				row.State = max(StateOf(row.Now, v.settings.Target), Degraded)
			}
			row.Since, outage.State = outage.From, row.State
		}
		if outage.Open || !outage.IsStartUnknown {
			v.outages.List = append(v.outages.List, outage)
		}
	}
	v.outages.Cut = v.outages.Cut || known.timeline.IsTrimmed()

	// The days can be perfect beside an outage, when they come from another query or are a moment older.
	if row.Availability = v.availability(&known); row.Availability.Value() >= 1-history.Epsilon {
		row.Availability.lostSecs = downtime
	}
	return row
}

func (v *view) outage(name string, found timeline.Outage) Outage {
	before := timeline.Period{From: found.After, To: found.From}
	isUnknown := slices.ContainsFunc(v.unreadParts, func(part timeline.Period) bool { return part.Intersect(before).Secs() > 0 })
	return Outage{
		Outage: found, Group: v.settings.Header, Name: name, IsRough: v.settings.IsRough,
		BeganEarlier: isUnknown || found.From <= v.shown.Start, IsStartUnknown: isUnknown, IsStartComing: isUnknown && !v.isStale && !v.hasPastFailed,
	}
}

// onShownGrid returns a row's days as they lie on the page's grid.
func (v *view) onShownGrid(values history.Values) history.Values {
	if v.grid == v.shown || !values.HasData() {
		return values
	}
	days := make([]float64, v.shown.Days)
	for day := range days {
		days[day] = values.At(day + int((v.shown.Start-v.grid.Start)/daySecs))
	}
	return history.ValuesOf(days...)
}

// observed returns the seconds of a day in which a row had data, given that the day has a value.
// Where the timeline cannot tell, the value stands for the whole day.
func (v *view) observed(row *facts, day timeline.Period) int64 {
	_, isRead := v.days[day.From]
	if secs, _ := row.timeline.Totals(day); secs > 0 && (isRead || v.recentFrom <= day.From) {
		return secs
	}
	return day.Secs()
}

// todaySoFar returns the time since the last completed day, as far as the rounds have read.
func (v *view) todaySoFar() timeline.Period {
	start := v.grid.End()
	if v.historyAt.IsZero() {
		start = v.shown.End()
	}
	return timeline.Period{From: start, To: max(start, v.latest.To)}
}

// availability is the mean of a row's days and today, each weighted by the time in which the row had data.
func (v *view) availability(row *facts) (mean Availability) {
	for day, value := range row.values.WithData() {
		start := v.grid.Start + int64(day)*daySecs
		mean.Include(value, v.observed(row, timeline.Period{From: start, To: start + daySecs}))
	}
	for start := v.grid.Start; v.settings.CanLackValues && start < v.grid.End(); start += daySecs {
		observed, downtime := row.timeline.Totals(timeline.Period{From: start, To: start + daySecs})
		if math.IsNaN(v.value(row, start)) && downtime > 0 {
			mean.Include(max(1-downtime/float64(observed), 0), observed)
		}
	}
	today := v.todaySoFar()
	observed, downtime := row.timeline.Totals(today)
	switch value := v.value(row, today.From); {
	case observed == 0:
	case !math.IsNaN(value):
		mean.Include(value, v.observed(row, today))
	case row.timeline.LastReading() > today.From:
		mean.Include(max(1-downtime/float64(observed), 0), observed)
	}
	return mean
}

// lastData returns the latest time at which a row may have had data.
func (v *view) lastData(row *facts) int64 {
	last := row.timeline.LastReading()
	var day timeline.Period // the last one with a value
	for i := range row.values.WithData() {
		day.From = v.grid.Start + int64(i)*daySecs
		day.To = day.From + daySecs
	}
	if today := v.todaySoFar(); !math.IsNaN(v.value(row, today.From)) {
		day = today
	}
	if last <= day.From {
		return day.To
	}
	return last
}

// seenUntil returns the time up to which any data of a row would be known. A row is not retired for time that we did not see.
func (v *view) seenUntil(row *facts) int64 {
	today := v.todaySoFar()
	if row.sharesName() {
		return today.From
	}
	for _, part := range v.unreadParts {
		if part.To > today.From {
			return part.From
		}
	}
	return today.To
}
