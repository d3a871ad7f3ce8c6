package status

import (
	"cmp"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// recheck is how often today and yesterday are read again while they have unknown time. It is also the longest wait after a poor answer.
const recheck = time.Hour

// day is what a Record remembers about one day, to tell when that is due.
type day struct {
	offer
	readWith     uint64  // the hash that it had when it was last read, or 0 if that gave no minutes
	readTo       int64   // how far it has been read
	source       string  // as in Settings, of the queries that it was read by
	targets      Targets // by which it was judged
	lacksMinutes bool    // each row has it as one stretch at its daily value
	triedAt      time.Time
	// poorSince is zero unless the latest tries have failed, or have given less than is known.
	poorSince time.Time

	changes, saved int // how often the store has added to it, and how many of those times the database has
}

// offer is what the daily query has last said about a day.
type offer struct {
	values uint64 // a hash of the rows' values, or 0 if none has one
	rows   int    // how many have one
	// hasUptime shows that the store has the day. Zeros do not, since a query with "default 0" gives them for any time.
	hasUptime bool
	held      map[string]float64 // the values that differ from those of the rows
}

func (o *offer) hold(name string, value float64) {
	if o.held == nil {
		o.held = map[string]float64{}
	}
	o.held[name] = value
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

func secondFrom(at int64) timeline.Period { return timeline.Period{From: at, To: at + 1} }

func startOfDay(at int64) int64 { return at - at%snapshot.DaySecs }

// isWhole reports whether the store has all of a day, as far as its values tell: it has the days on both sides too.
// Retention cuts into the oldest day that a store has, and a backup ends inside its newest.
func (r *Record) isWhole(start int64) bool {
	next := start + snapshot.DaySecs
	isNextOver := next < startOfDay(r.historyAt.Unix())
	return r.hasUptime(start-snapshot.DaySecs) && (r.hasUptime(next) || !isNextOver)
}

func (r *Record) hasUptime(start int64) bool { return r.days[start] != nil && r.days[start].hasUptime }

// DueDay is a day that should be read, as far as the rounds have left it behind.
type DueDay struct {
	timeline.Period
	Targets Targets // by which to judge it
	Rows    int     // how many to expect
	Limit   int64   // no later time may be asked for
	values  uint64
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
	newest := startOfDay(settled.To - 1)
	for start := newest; start >= max(from, r.first); start -= snapshot.DaySecs {
		d := r.day(start)
		due := DueDay{
			Period:  dayFrom(start).Intersect(settled),
			Targets: r.targetsAt(start, now),
			Rows:    cmp.Or(d.rows, r.liveRows),
			Limit:   r.latest.To,
			values:  d.values,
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
	isAsRead := due.values == d.readWith && d.source == r.settings.Source && d.targets.equal(due.Targets)
	hasChanged := due.values != 0 && !isAsRead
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
	d := r.day(due.From)
	isByOtherQueries := d.lacksMinutes || d.source != "" && d.source != r.settings.Source
	if isByOtherQueries && r.isWhole(due.From) && !answer.IsBlank { // These may rightly give less.
		for name := range answer.Rows {
			row := r.row(name)
			row.timeline = row.timeline.Replace(due.Period, timeline.Timeline{})
		}
	}
	for name, value := range d.held {
		row := r.row(name)
		if !r.settings.IsLess(answer.Rows[name], row.timeline, due.Period) {
			r.setValue(row, due.From, value)
		}
	}
	hasLess := r.take(due.Period, answer.Rows)

	d.changes++
	d.readTo = due.To
	d.readWith = due.values
	d.targets = due.Targets
	if answer.IsBlank {
		d.readWith = 0
	}
	if d.source == "" || !hasLess && !answer.IsBlank {
		d.source = r.settings.Source
		d.lacksMinutes = false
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
