package status

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// view reads a Record at one moment. It has a copy of its own, so the rows that keep it can be asked for more at any time.
type view struct {
	*Record
	shown       snapshot.Grid // the page's grid, which is newer than the record's if that is stale
	now         int64
	checkSecs   int64             // see Record.CheckInterval
	hasStates   bool              // the latest round has succeeded, and not too long ago
	unreadParts []timeline.Period // of the shown days and today
	outages     Outages           // of the rows that have been worked out
}

// Group returns what the page shows of the group at a time, with its days on the given grid.
func (r *Record) Group(grid snapshot.Grid, now time.Time) Group {
	frozen := *r
	frozen.days = maps.Clone(r.days)
	v := &view{
		Record:    &frozen,
		shown:     grid,
		now:       now.Unix(),
		checkSecs: r.CheckInterval(),
		hasStates: now.Before(r.StatesExpire()),
	}
	for start := grid.Start; start <= max(grid.End(), r.recentFrom) && !r.settings.HistoryOnly; start += snapshot.DaySecs {
		if part := r.unread(start); part.Secs() > 0 {
			v.unreadParts = append(v.unreadParts, part)
		}
	}

	rows := v.allRows()
	summary := Summarize(rows...)
	if summary.Retired == len(rows) {
		summary.EmptyGroups = 1
	}
	slices.SortFunc(v.outages.List, newestFirst)
	v.outages.Incomplete = v.mayLackOutages()
	group := r.EmptyGroup()
	group.Stale = r.isStale
	group.HistoryAt = r.historyAt
	group.LacksStates = r.hasFailed || r.latest.To != 0 && !v.hasStates
	group.Rows = rows
	group.Summary = summary
	group.WithData = v.timeWithData(rows)
	group.view = v
	group.Outages = v.outages.Limit(MaxOutages)
	group.Announcements = v.outages.announcements(r.settings.Window).Limit(MaxOutages)
	frozen.rows = nil
	frozen.history = nil
	v.outages = Outages{} // The record goes on changing its rows, and each Row has a copy.
	return group
}

// EmptyGroup returns the group as its settings alone describe it.
func (r *Record) EmptyGroup() Group {
	return Group{
		Header:      r.settings.Header,
		Display:     r.settings.Display,
		Listings:    r.listings,
		Target:      r.settings.Target,
		HistoryOnly: r.settings.HistoryOnly,
	}
}

// allRows works out the rows that are not hidden, in the order of Group.Rows.
func (v *view) allRows() []Row {
	rows := make([]Row, 0, len(v.rows))
	listed := map[string][]snapshot.Values{}
	for _, daily := range v.history {
		if v.listings.Has(daily.Name) {
			listed[daily.Name] = append(listed[daily.Name], daily.Values)
		}
	}
	noHistory := snapshot.NoData(v.shown.Days)
	for _, listing := range v.settings.Display.Rows {
		if listed[listing.Name] == nil {
			listed[listing.Name] = []snapshot.Values{noHistory}
		}
		for _, values := range listed[listing.Name] {
			if !listing.Hide {
				rows = append(rows, v.row(listing.Name, values))
			}
		}
	}
	for _, daily := range v.history {
		if !v.listings.Has(daily.Name) {
			rows = append(rows, v.row(daily.Name, daily.Values))
		}
	}
	for _, name := range v.namesWithNoHistory() {
		if !v.listings.Has(name) {
			rows = append(rows, v.row(name, noHistory))
		}
	}
	return rows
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
func (v *view) row(name string, values snapshot.Values) Row {
	known := facts{today: math.NaN(), now: math.NaN()}
	if found := v.rows[name]; found != nil && found.sharesName() {
		known.isTwinNow = true
	} else if found != nil {
		known = *found
	}
	known.values = values
	known = v.withSharedDays(name, known)
	row := Row{
		Name:       name,
		Target:     v.listings.Target(name, v.settings.Target),
		Values:     v.onShownGrid(known.values),
		Today:      v.value(&known, v.shown.End()),
		Now:        math.NaN(),
		SharesName: known.sharesName(),
		facts:      known,
		view:       v,
	}
	if v.hasStates {
		row.Now = known.now
	}
	row.Retired = !v.listings.Has(name) && math.IsNaN(known.now) && v.seenUntil(&known)-v.lastData(&known) >= v.settings.RetireAfter
	row.InMaintenance = !row.Retired && row.Maintenance().SecsWithin(timeline.Period{From: v.now, To: v.now + 1}) > 0
	row.State = min(StateOf(row.Now, row.Target), Operational) // Only an outage makes it worse.

	outages, planned := v.outagesOf(&row)
	unplanned := 0.0
	for _, outage := range outages {
		unplanned += outage.Downtime - outage.Planned
		if outage.Open {
			row.State = outage.State
			row.Since = outage.From
			row.BeganEarlier = outage.BeganEarlier
			row.IsExcused = outage.IsExcused
		}
		if outage.isListed() {
			v.outages.List = append(v.outages.List, outage)
		}
	}
	v.outages.Cut = v.outages.Cut || known.timeline.IsTrimmed()
	row.Availability, row.Planned = v.availability(&known, planned, row.Target)
	row.Availability = row.Availability.beside(unplanned)
	return row
}

// withSharedDays gives a row with a masked name the share of its readings, on the days on which several series had that name.
// Their own values are of unknown parts of such a day, so the lowest tells only whether it was perfect.
func (v *view) withSharedDays(name string, row facts) facts {
	ofReadings := func(lowest float64, start int64) float64 {
		if lowest >= 1 {
			return lowest
		}
		observed, downtime := row.timeline.Totals(timeline.Period{From: start, To: start + snapshot.DaySecs})
		return max(1-downtime/float64(observed), 0) // NaN with no readings
	}
	if shared := v.sharedDays[name]; shared != nil {
		days := slices.Collect(row.values.All())
		for _, day := range shared {
			days[day] = ofReadings(row.values.At(day), v.grid.Start+int64(day)*snapshot.DaySecs)
		}
		row.values = snapshot.ValuesOf(days...)
	}
	if row.isTodayShared {
		row.today = ofReadings(row.today, v.today)
	}
	return row
}

// outagesOf returns a row's outages, oldest first, and the time in which its downtime counts as planned.
func (v *view) outagesOf(row *Row) (outages []Outage, planned timeline.Periods) {
	all := v.settings.Outages(row.facts.timeline)
	planned = row.Maintenance().WithLeadIns(all)
	for i, found := range all {
		outage := v.outage(row.Name, found, &row.facts, planned)
		outage.newer = len(all) - 1 - i
		outage.Open = found.Open && !row.Retired
		if state := StateOf(row.Now, row.Target); outage.Open && state != Unknown {
			outage.State = max(state, Degraded)
		}
		outages = append(outages, outage)
	}
	return outages, planned
}

func (v *view) mayLackOutages() bool {
	return len(v.unreadParts) > 0 || !v.settings.HistoryOnly && !v.hasStates
}

func (v *view) outage(name string, found timeline.Outage, row *facts, planned timeline.Periods) Outage {
	before := timeline.Period{From: found.After, To: found.From}
	isUnknown := slices.ContainsFunc(v.unreadParts, func(part timeline.Period) bool { return part.Intersect(before).Secs() > 0 })
	outage := Outage{
		Outage:         found,
		Group:          v.settings.Header,
		Name:           name,
		Title:          v.listings.Title(name),
		Rows:           1,
		IsRough:        v.settings.IsRough,
		BeganEarlier:   isUnknown || found.From <= v.shown.Start,
		IsStartUnknown: isUnknown,
		IsStartComing:  isUnknown && !v.isStale && !v.hasPastFailed,
	}
	_, outage.Planned = row.timeline.TotalsWithin(found.Period, planned)
	if planned.SecsWithin(found.Period) == found.Secs() {
		outage.Planned = found.Downtime // to the last digit
	}
	// A silence adds no downtime, but a row that fails and is then not heard from must not stay excused.
	longest := timeline.Period{From: found.From, To: max(found.To, found.SilentUntil)}
	if found.SilentUntil == 0 && math.IsNaN(row.now) {
		longest.To = max(found.To, v.latest.To)
	}
	unplannedSecs := longest.Secs() - planned.SecsWithin(longest)
	// One whose start is not known yet may well be long enough.
	isShort := !isUnknown && time.Duration(unplannedSecs)*time.Second < v.settings.Display.MinOutage
	outage.IsExcused = v.settings.Display.IsBackground || unplannedSecs == 0 || isShort
	return outage
}

// onShownGrid returns a row's days as they lie on the page's grid.
func (v *view) onShownGrid(values snapshot.Values) snapshot.Values {
	if v.grid == v.shown || !values.HasData() {
		return values
	}
	days := make([]float64, v.shown.Days)
	for day := range days {
		days[day] = values.At(day + int((v.shown.Start-v.grid.Start)/snapshot.DaySecs))
	}
	return snapshot.ValuesOf(days...)
}

// todaySoFar returns the time since the last completed day, as far as the rounds have read.
func (v *view) todaySoFar() timeline.Period {
	start := v.grid.End()
	if v.historyAt.IsZero() {
		start = v.shown.End()
	}
	return timeline.Period{From: start, To: max(start, v.latest.To)}
}

// lastData returns the latest time at which a row may have had data.
func (v *view) lastData(row *facts) int64 {
	last := row.timeline.LastReading()
	var day timeline.Period // the last one with a value
	for i := range row.values.WithData() {
		day.From = v.grid.Start + int64(i)*snapshot.DaySecs
		day.To = day.From + snapshot.DaySecs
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
