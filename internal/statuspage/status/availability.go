package status

import (
	"cmp"
	"iter"
	"math"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Availability is a mean of shares, each weighted by the time in which there was data.
type Availability struct {
	ObservedSecs int64
	lostSecs     float64
}

// Include adds a value that stands for some seconds. A value that is no share is left out.
func (a *Availability) Include(value float64, secs int64) {
	if share := timeline.Share(value); !math.IsNaN(share) {
		a.ObservedSecs += secs
		a.lostSecs += (1 - share) * float64(secs)
	}
}

// Add includes the time of another mean.
func (a *Availability) Add(other Availability) {
	a.ObservedSecs += other.ObservedSecs
	a.lostSecs += other.lostSecs
}

// Value returns the mean, from 0 to 1, or NaN if no time was observed.
func (a Availability) Value() float64 { return max(1-a.lostSecs/float64(a.ObservedSecs), 0) }

// LostSecs returns the part of the observed time that was not available.
func (a Availability) LostSecs() float64 { return a.lostSecs }

// beside returns the mean, made to agree with some downtime. The days can be perfect beside an outage,
// when they come from another query or are a moment older.
func (a Availability) beside(downtime float64) Availability {
	if a.Value() >= 1-series.Epsilon {
		a.lostSecs = downtime
	}
	return a
}

// dayShare is what one day adds to a row's availability.
type dayShare struct {
	timeline.Period
	raw, counted    Availability // with maintenance, and without
	plannedDowntime float64
}

// dayShares yields the days on which a row had data, today too.
func (v *view) dayShares(row *facts, planned timeline.Periods, target float64) iter.Seq[dayShare] {
	return func(yield func(dayShare) bool) {
		end := v.todaySoFar().To
		for start := cmp.Or(v.grid.Start, v.shown.End()); start < end; start += snapshot.DaySecs {
			day := dayShare{Period: timeline.Period{From: start, To: min(start+snapshot.DaySecs, end)}}
			day.raw = v.rawShare(row, day.Period)
			if day.raw.ObservedSecs == 0 {
				continue
			}
			day.counted, day.plannedDowntime = v.withoutMaintenance(day.raw, row.timeline, day.Period, planned, target)
			if !yield(day) {
				return
			}
		}
	}
}

// rawShare returns a row's value on one day, weighted by the time in which it had data. With no value, its readings may stand in.
func (v *view) rawShare(row *facts, day timeline.Period) (share Availability) {
	value := v.value(row, day.From)
	isToday := day.From >= v.grid.End()
	observed, downtime := row.timeline.Totals(day)
	switch {
	case isToday && observed == 0:
	case !math.IsNaN(value):
		// Where the timeline cannot tell, the value stands for the whole day.
		_, isRead := v.days[day.From]
		if observed == 0 || !isRead && day.From < v.recentFrom {
			observed = day.Secs()
		}
		share.Include(value, observed)
	case isToday && row.timeline.LastReading() > day.From, v.settings.CanLackValues && downtime > 0:
		share.Include(max(1-downtime/float64(observed), 0), observed)
	}
	return share
}

// availability is the mean of a row's days and today, each weighted by the time in which the row had data outside maintenance.
// It also returns the days with downtime in maintenance.
func (v *view) availability(row *facts, planned timeline.Periods, target float64) (mean Availability, days []PlannedDay) {
	for day := range v.dayShares(row, planned, target) {
		mean.Add(day.counted)
		if day.plannedDowntime > 0 && day.From >= v.shown.Start {
			days = append(days, PlannedDay{
				Day:      int((day.From - v.shown.Start) / snapshot.DaySecs),
				Downtime: day.plannedDowntime,
				Rest:     day.counted.Value(),
			})
		}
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
		remainder = min(remainder, (1-target)*float64(whole.ObservedSecs))
		if remainder <= float64(v.settings.LongestInterval()) {
			remainder = 0
		}
	}
	rest := whole.ObservedSecs - plannedSecs
	return Availability{
		ObservedSecs: rest,
		lostSecs:     downtime - plannedDowntime + remainder*float64(rest)/float64(whole.ObservedSecs),
	}, plannedDowntime
}
