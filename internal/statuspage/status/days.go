package status

import (
	"cmp"
	"hash/maphash"
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// recheck is how often today and yesterday are read again while they have unknown time. It is also the longest wait after a poor answer.
const recheck = time.Hour

// day is what a Record remembers about one day, to tell when that is due.
type day struct {
	values   uint64 // a hash of the rows' daily values, or 0 if none has one
	rows     int    // how many have one
	readWith uint64 // the hash that it had when it was last read, or 0 if that gave no minutes
	readTo   int64  // how far it has been read
	triedAt  time.Time
	// poorSince is zero unless the latest tries have failed, or have given less than is known.
	poorSince time.Time
}

func (r *Record) day(start int64) *day {
	if r.days[start] == nil {
		r.days[start] = &day{readTo: start}
	}
	return r.days[start]
}

func dayFrom(start int64) timeline.Period {
	return timeline.Period{From: start, To: start + snapshot.DaySecs}
}

// SetValues takes the result of the daily query for any days. Those whose values have changed become due.
func (r *Record) SetValues(grid snapshot.Grid, rows []snapshot.Row) {
	days := make([]*day, grid.Days)
	for i := range days {
		days[i] = r.day(grid.Day(i))
		days[i].values = 0
		days[i].rows = 0
	}
	var valued []timeline.Period
	for _, daily := range rows {
		weight := maphash.String(r.seed, daily.Name) | 1
		row := r.row(daily.Name)
		row.oddDays = row.oddDays.Without(timeline.Period{From: grid.Start, To: grid.End()})
		valued = valued[:0]
		for i, value := range daily.Values.WithData() {
			// A sum ignores the order of the rows, and a float32 the store's rounding.
			days[i].values += weight * (uint64(math.Float32bits(float32(value))) + 1)
			days[i].rows++
			valued = append(valued, dayFrom(grid.Day(i)))
			if IsOdd(value) && !r.settings.ReadsWindows { // The operator's own readings do not come from this query.
				row.oddDays = row.oddDays.With(dayFrom(grid.Day(i)))
			}
		}
		row.valued = row.valued.With(valued...)
	}
	if r.settings.HistoryOnly {
		r.takeValuesAsMinutes(grid, rows)
	}
}

// takeValuesAsMinutes gives each row each day as one stretch at its daily value.
func (r *Record) takeValuesAsMinutes(grid snapshot.Grid, rows []snapshot.Row) {
	rows = mergeTwins(rows)
	for i := range grid.Days {
		d := r.day(grid.Day(i))
		whole := dayFrom(grid.Day(i))
		if d.readTo == whole.To && d.readWith == d.values {
			continue
		}
		stretches := map[string]timeline.Timeline{}
		for _, daily := range rows {
			share := timeline.Share(daily.Values.At(i))
			if !math.IsNaN(share) {
				stretches[daily.Name] = timeline.Of(timeline.Span{
					Period: whole,
					Kind:   timeline.Good,
					Loss:   timeline.LossAt(share),
				})
			}
		}
		r.take(whole, stretches)
		d.readTo = whole.To
		d.readWith = d.values
	}
}

// DueDay is a day that should be read, as far as the rounds have left it behind.
type DueDay struct {
	timeline.Period
	Rows   int   // how many to expect
	Limit  int64 // no later time may be asked for
	values uint64
}

func (d DueDay) isOver() bool { return d.Secs() == snapshot.DaySecs }

// NextDay returns the newest day that is due, if one from some day on is.
// None is due until a round has succeeded, and the daily query has been tried.
func (r *Record) NextDay(from int64, now time.Time) (_ DueDay, found bool) {
	isHistoryComing := r.historyAt.IsZero() && !r.isStale
	if r.recentAt.IsZero() || isHistoryComing {
		return DueDay{}, false
	}
	settled := timeline.Period{To: r.latest.From}
	newest := (settled.To - 1) / snapshot.DaySecs * snapshot.DaySecs
	for start := newest; start >= max(from, r.first); start -= snapshot.DaySecs {
		d := r.day(start)
		due := DueDay{
			Period: dayFrom(start).Intersect(settled),
			Rows:   cmp.Or(d.rows, r.liveRows),
			Limit:  r.latest.To,
			values: d.values,
		}
		if !due.isOver() {
			due.values = 1 // It has no values yet, and is taken to have some.
		}
		if r.isDue(due, now) {
			return due, true
		}
	}
	return DueDay{}, false
}

func (r *Record) isDue(due DueDay, now time.Time) bool {
	d := r.day(due.From)
	sinceTried := now.Sub(d.triedAt)
	// After poor answers the wait doubles, so a day that the store will never give costs it little.
	isWaiting := !d.poorSince.IsZero() && sinceTried <= min(d.triedAt.Sub(d.poorSince), recheck)
	if isWaiting {
		return false
	}
	isUnread := r.unread(due.From).Secs() > 0 || due.isOver() && d.readTo < due.To
	hasChanged := due.values != 0 && due.values != d.readWith
	isRecent := due.From >= snapshot.Midnight(now).Unix()-snapshot.DaySecs
	return isUnread || hasChanged || isRecent && sinceTried >= recheck && r.hasUnknownTime(due.Period)
}

// hasUnknownTime reports whether late samples could add to a period: it lacks data for the whole group, or for a row in service.
func (r *Record) hasUnknownTime(p timeline.Period) bool {
	for _, row := range r.rows {
		life := row.timeline.Extent()
		life.To += r.settings.RetireAfter
		if row.timeline.Totals(p.Intersect(life), nil).Unknown > 0 {
			return true
		}
	}
	return r.withData.SecsWithin(p) < p.Secs()
}

// unread returns the part of a day that has passed, and that neither a reading of that day nor the rounds have covered.
func (r *Record) unread(start int64) timeline.Period {
	rest := timeline.Period{From: r.day(start).readTo, To: start + snapshot.DaySecs}
	if r.latest.To != 0 {
		rest.To = min(rest.To, r.recentFrom)
	}
	return rest
}

// SetDay takes the answer for a day that was due at a time.
func (r *Record) SetDay(due DueDay, answer Answer, now time.Time) {
	if due.From < r.first {
		return // It has been forgotten meanwhile.
	}
	if due.isOver() {
		for name, newer := range answer.Rows {
			answer.Rows[name] = r.settings.Compact(newer, due.Period)
		}
		for _, row := range r.rows { // What the rounds have read may be what stays.
			row.timeline = r.settings.Compact(row.timeline, due.Period)
		}
	}
	hasLess := r.take(due.Period, answer.Rows)
	d := r.day(due.From)
	d.readTo = due.To
	d.readWith = due.values
	if answer.IsBlank {
		d.readWith = 0
	}
	d.noteTry(now, hasLess || d.readWith != due.values)
}

// FailDay notes that a day that was due at a time could not be read.
func (r *Record) FailDay(due DueDay, now time.Time) { r.day(due.From).noteTry(now, true) }

func (d *day) noteTry(now time.Time, isPoor bool) {
	d.triedAt = now
	if !isPoor {
		d.poorSince = time.Time{}
	} else if d.poorSince.IsZero() {
		d.poorSince = now
	}
}

// DaysRead returns how many days have been read.
func (r *Record) DaysRead() (count int) {
	for start, d := range r.days {
		if d.readTo > start {
			count++
		}
	}
	return count
}
