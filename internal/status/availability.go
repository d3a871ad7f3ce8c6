package status

import (
	"math"

	"github.com/cluster-health/cluster-health/internal/timeline"
)

// Availability is a mean of shares, each weighted by the time in which there was data.
type Availability struct {
	ObservedSecs int64
	lostSecs     float64
}

// Include adds a value that stands for some seconds. A value that is no share is left out.
func (a *Availability) Include(value float64, secs int64) {
	if share := timeline.Share(value); !math.IsNaN(share) {
		a.ObservedSecs, a.lostSecs = a.ObservedSecs+secs, a.lostSecs+(1-share)*float64(secs)
	}
}

// Add includes the time of another mean.
func (a *Availability) Add(other Availability) {
	a.ObservedSecs, a.lostSecs = a.ObservedSecs+other.ObservedSecs, a.lostSecs+other.lostSecs
}

// Value returns the mean, from 0 to 1, or NaN if no time was observed.
func (a Availability) Value() float64 { return max(1-a.lostSecs/float64(a.ObservedSecs), 0) }

// availability is the mean of a row's days and today, each weighted by the time in which the row had data outside maintenance.
// It also returns the days with downtime in maintenance.
func (v *view) availability(row *facts, planned timeline.Periods, target float64) (mean Availability, days []PlannedDay) {
	include := func(day timeline.Period, value float64, observed int64) {
		var part Availability
		part.Include(value, observed)
		part, downtime := v.withoutMaintenance(part, row.timeline, day, planned, target)
		if mean.Add(part); downtime > 0 && day.From >= v.shown.Start {
			days = append(days, PlannedDay{Day: int((day.From - v.shown.Start) / daySecs), Downtime: downtime, Rest: part.Value()})
		}
	}
	for i, value := range row.values.WithData() {
		day := timeline.Period{From: v.grid.Start + int64(i)*daySecs, To: v.grid.Start + int64(i+1)*daySecs}
		include(day, value, v.observed(row, day))
	}
	for start := v.grid.Start; v.settings.CanLackValues && start < v.grid.End(); start += daySecs {
		day := timeline.Period{From: start, To: start + daySecs}
		if observed, downtime := row.timeline.Totals(day); math.IsNaN(v.value(row, start)) && downtime > 0 {
			include(day, max(1-downtime/float64(observed), 0), observed)
		}
	}
	today := v.todaySoFar()
	observed, downtime := row.timeline.Totals(today)
	switch value := v.value(row, today.From); {
	case observed == 0:
	case !math.IsNaN(value):
		include(today, value, v.observed(row, today))
	case row.timeline.LastReading() > today.From:
		include(today, max(1-downtime/float64(observed), 0), observed)
	}
	return mean, days
}

// withoutMaintenance takes the planned time out of one day's availability, and returns the downtime that was in it.
// Only the timeline can tell that, so a day that it does not cover stays as it is, unless all of it was planned.
func (v *view) withoutMaintenance(whole Availability, t timeline.Timeline, day timeline.Period, planned timeline.Periods, target float64) (_ Availability, plannedDowntime float64) {
	plannedSecs, plannedDowntime := t.TotalsWithin(day, planned)
	if plannedSecs >= whole.ObservedSecs || planned.SecsWithin(day) == day.Secs() {
		return Availability{}, plannedDowntime
	}
	if plannedSecs == 0 {
		return whole, 0
	}
	// The day has lost its outages, and a remainder: errors too few for an outage, which are taken to be spread evenly.
	_, downtime := t.Totals(day)
	remainder := whole.lostSecs - downtime
	if plannedDowntime > 0 {
		// Some of the planned outage can be in the remainder too, and must not count. The day's value may weigh it by its
		// requests, so allow no more than errors within target could be. And their edges differ by up to a sample's interval.
		if remainder = min(remainder, (1-target)*float64(whole.ObservedSecs)); remainder <= float64(v.settings.LongestInterval()) {
			remainder = 0
		}
	}
	rest := whole.ObservedSecs - plannedSecs
	return Availability{ObservedSecs: rest, lostSecs: downtime - plannedDowntime + remainder*float64(rest)/float64(whole.ObservedSecs)}, plannedDowntime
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
