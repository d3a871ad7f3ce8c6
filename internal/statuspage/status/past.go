package status

import (
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// A day is read again after recentRecheck until it has been over for settleSecs, since samples may come late.
	recentRecheck = 10 * time.Minute
	settleSecs    = 15 * 60
	// pastRecheck is how long a backfill that leaves the daily values as they were can go unseen.
	pastRecheck = 3 * time.Hour
	// maxRowsCheckedOften is the largest group in which short gaps are looked for.
	maxRowsCheckedOften = 1000
)

// Day is a day of the past that should be read, as far as the rounds do not cover it.
type Day struct {
	timeline.Period
	Edges       []int64 // where maintenance starts or ends, so that the downtime on either side must be kept apart
	fingerprint uint64  // of what decides how it is read
}

// IsOver reports whether the whole day is to be read.
func (d Day) IsOver() bool { return d.Secs() == snapshot.DaySecs }

// dayRead is what is remembered about the last reading of a day.
type dayRead struct {
	Day
	at time.Time
}

// DaysDue returns the days that should be read, newest first: those that never were, those whose values have changed,
// and those that were read long ago. There are none until there is a history and a round has succeeded.
func (r *Record) DaysDue(now time.Time) (due []Day) {
	if r.historyAt.IsZero() || r.recentAt.IsZero() {
		return nil
	}
	fragile := r.markFragile()
	for i := r.grid.Days; i >= 0; i-- {
		start := r.grid.Start + int64(i)*snapshot.DaySecs
		day := Day{
			Period:      timeline.Period{From: start, To: min(start+snapshot.DaySecs, r.latest.From)},
			fingerprint: fragile[i],
		}
		if i < r.grid.Days {
			day.fingerprint += r.fingerprint[i]
		}
		day.Edges = r.planned.Edges(timeline.Period{From: start, To: start + snapshot.DaySecs})
		last := r.days[start]
		recheck := pastRecheck
		if last.at.Unix() < start+snapshot.DaySecs+settleSecs {
			recheck = recentRecheck
		}
		hasChanged := last.fingerprint != day.fingerprint || !slices.Equal(last.Edges, day.Edges)
		if day.Secs() > 0 && (r.unread(start).Secs() > 0 || hasChanged || now.Sub(last.at) >= recheck) {
			due = append(due, day)
		}
	}
	return due
}

// unread returns the part of a day that neither a reading of that day nor the rounds have covered.
func (r *Record) unread(start int64) timeline.Period {
	if r.latest.To == 0 {
		return timeline.Period{From: start, To: start + snapshot.DaySecs}
	}
	return timeline.Period{From: max(start, r.days[start].To), To: min(start+snapshot.DaySecs, r.recentFrom)}
}

// markFragile marks the rows that are so young and so often down that a gap too short for the checks would change
// their availability. All their days are read closely. It returns a hash of the marked rows on each day, with today last.
func (r *Record) markFragile() fingerprint {
	// An unseen gap changes the availability by at most its length in days, times this. So twelve hours make 0.1 points.
	const limit = 0.002
	hashes := make(fingerprint, r.grid.Days+1)
	oneDay := snapshot.ValuesOf(1)
	for name, row := range r.rows {
		var mean Availability
		for _, value := range row.values.WithData() {
			mean.Include(value, 1)
		}
		mean.Include(row.today, 1)
		row.isFragile = (1-mean.Value())/float64(mean.ObservedSecs) > limit
		if row.isFragile {
			hashes.Add(name, row.values)
			hashes[r.grid.Days:].Add(name, oneDay)
		}
	}
	return hashes
}

// CheckInterval returns the seconds between the times of a day at which the store is asked whether each row has data.
// A gap that lies between two of them is not seen, unless the day is read closely for another reason.
func (r *Record) CheckInterval() int64 {
	if len(r.rows) > maxRowsCheckedOften {
		return 3600
	}
	return 5 * 60
}

// Plan says how to read a day. Most rows need no query at all: they have had data all day, and no outage.
type Plan struct {
	Day
	Rows     int      // how many rows have data
	Suspects []string // the rows that may have a bad window
	// Partial is the rows that may have had no data for a part of the day. They are read closely, as are those with a bad window.
	Partial []string

	whole []string
}

// PlanDay sorts the rows for a day. passed returns at how many of that day's checks, one in each interval, a row had data.
func (r *Record) PlanDay(day Day, interval int64, passed func(name string) int) Plan {
	plan := Plan{Day: day}
	isOver := day.IsOver()
	checksSoFar := min(r.latest.To-day.From, snapshot.DaySecs) / interval
	for name, row := range r.rows {
		value := r.value(row, day.From)
		// A value can be missing though there is data: for today in some stores, and on any day if the readings come from another query.
		hasData := !math.IsNaN(value) || passed(name) > 0 && (!isOver || r.settings.IsRough || r.settings.CanLackValues) || !isOver && row.timeline.LastReading() > day.From
		if !hasData || row.sharesName() {
			continue
		}
		plan.Rows++
		if isPerfect := math.Abs(value-1) <= series.Epsilon; !isPerfect || r.settings.CanHideOutages {
			plan.Suspects = append(plan.Suspects, name)
		}
		// The checks cannot tell whether a row has joined just after midnight, or has left since the last of them.
		hasJoined := day.From > r.grid.Start && math.IsNaN(r.value(row, day.From-snapshot.DaySecs))
		hasLeft := !isOver && row.timeline.End() <= day.To
		if int64(passed(name)) < checksSoFar || hasJoined || hasLeft || row.isFragile || math.IsNaN(value) {
			plan.Partial = append(plan.Partial, name)
		} else {
			plan.whole = append(plan.whole, name)
		}
	}
	slices.Sort(plan.Suspects)
	slices.Sort(plan.Partial)
	return plan
}

// SetDay takes the result of a plan: the timelines of the rows that were read closely. now is when the reading began.
func (r *Record) SetDay(plan Plan, timelines map[string]timeline.Timeline, now time.Time) {
	if plan.From < r.grid.Start {
		return // The day has left the history meanwhile.
	}
	for _, row := range r.rows {
		if observed, _ := row.timeline.Totals(plan.Period); observed > 0 {
			row.timeline = row.timeline.Replace(plan.Period, timeline.Timeline{})
		}
	}
	good := timeline.Good(plan.Period)
	for _, name := range plan.whole {
		r.row(name).timeline = r.row(name).timeline.Replace(plan.Period, good)
	}
	for name, read := range timelines {
		r.row(name).timeline = r.row(name).timeline.Replace(plan.Period, read)
	}
	r.days[plan.From] = dayRead{Day: plan.Day, at: now}
	r.hasPastFailed = false
	r.trim()
}

// DaysRead returns how many days have been read.
func (r *Record) DaysRead() int { return len(r.days) }

// FailPast notes that some days could not be read.
func (r *Record) FailPast() { r.hasPastFailed = true }
