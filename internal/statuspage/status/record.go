package status

import (
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// These bound the spans that a group keeps. Only rows with more than minSpans share maxSpansInGroup,
// so the rows that behave never lose anything. A row's older days take a span each beyond its limit.
const (
	minSpans        = 64
	maxSpans        = 2 * MaxOutages
	maxSpansInGroup = 200_000
)

// Settings describes a group to its Record.
type Settings struct {
	timeline.Rules
	Header      string
	Display     Display
	HistoryOnly bool // the group has no query for states and outages
	// CanHideOutages means that a row may have an outage on a day whose value is 1.
	CanHideOutages bool
	// CanLackValues means that a row may have readings on a day with no value, as when its name comes from a series that an outage takes away.
	CanLackValues bool
	// Patience is how long the states count after they were fetched.
	Patience time.Duration
}

// Record is all that is known about one group. It is not safe for concurrent use.
type Record struct {
	settings Settings
	listings Listings
	planned  notices.Planned
	rows     map[string]*facts

	grid        snapshot.Grid
	history     []snapshot.Row   // in the store's order
	sharedDays  map[string][]int // of the history: see view.withSharedDays
	fingerprint fingerprint
	historyAt   time.Time // zero until there is a history
	isStale     bool

	today   int64     // the start of the day that the rows' values for today are of
	todayAt time.Time // when all of them were fetched; zero if they are unknown

	latest     timeline.Period // what the latest round has read
	recentFrom int64           // since when the rounds have read with no break
	recentAt   time.Time       // when the latest reply came; zero if the states are unknown
	hasFailed  bool            // the latest round has failed

	days          map[int64]dayRead // by their start
	hasPastFailed bool              // the latest try to read a day has failed
}

// facts is what is known about the rows that have one name.
type facts struct {
	timeline   timeline.Timeline
	values     snapshot.Values // empty if the name has no history
	today, now float64
	// Several series have this name: in the history, or in the latest round.
	isTwinInHistory, isTwinNow bool
	isTodayShared              bool // see view.withSharedDays
	isFragile                  bool // see Record.markFragile
}

func (f *facts) sharesName() bool { return f.isTwinInHistory || f.isTwinNow }

// NewRecord returns a Record that knows nothing.
func NewRecord(settings Settings) *Record {
	return &Record{
		settings: settings,
		listings: settings.Display.Listings(),
		rows:     map[string]*facts{},
		days:     map[int64]dayRead{},
	}
}

// Len returns the number of row names.
func (r *Record) Len() int { return len(r.rows) }

// IsEmpty reports whether the store has never answered.
func (r *Record) IsEmpty() bool { return r.historyAt.IsZero() && r.latest.To == 0 }

// Grid returns the grid of the history. It is zero if there is none.
func (r *Record) Grid() snapshot.Grid { return r.grid }

// SetPlanned takes the group's maintenance. DaysDue then returns the days on which that has changed.
func (r *Record) SetPlanned(planned notices.Planned) { r.planned = planned }

// SetDisplay changes how the group is shown. The rows' targets must stay as they are, since the outages rest on them.
func (r *Record) SetDisplay(d Display) {
	r.settings.Display = d
	r.listings = d.Listings()
}

func (r *Record) row(name string) *facts {
	if r.rows[name] == nil {
		r.rows[name] = &facts{today: math.NaN(), now: math.NaN()}
	}
	return r.rows[name]
}

// SetHistory takes the result of the daily query as of a time.
func (r *Record) SetHistory(grid snapshot.Grid, rows []snapshot.Row, at time.Time) {
	rows, r.sharedDays = mergeMasked(rows)
	if grid != r.grid {
		r.forgetBefore(grid.Start)
	}
	r.grid = grid
	r.history = rows
	r.fingerprint = fingerprintOf(grid, rows)
	r.historyAt = at
	r.isStale = false

	for _, row := range r.rows {
		row.values = snapshot.Values{}
		row.isTwinInHistory = false
	}
	for _, daily := range rows {
		row := r.row(daily.Name)
		row.isTwinInHistory = row.values.Len() > 0
		row.values = daily.Values
	}
	for name, row := range r.rows {
		if row.values.Len() == 0 && row.timeline.Len() == 0 && math.IsNaN(row.today) {
			delete(r.rows, name)
		}
	}
}

func (r *Record) forgetBefore(start int64) {
	for _, row := range r.rows {
		row.timeline = row.timeline.Replace(timeline.Period{To: start}, timeline.Timeline{})
	}
	for day := range r.days {
		if day < start {
			delete(r.days, day)
		}
	}
}

// FailHistory notes that a daily query has failed. The last history stays, and is stale.
func (r *Record) FailHistory() { r.isStale = true }

// Recent is what a round has read about one row.
type Recent struct {
	Timeline timeline.Timeline
	Now      float64
	IsTwin   bool // several series had this name
}

// SetRecent takes a round's readings for a period. A row that is not among them had no data in it.
func (r *Record) SetRecent(p timeline.Period, rows map[string]Recent, now time.Time) {
	for name := range rows {
		r.row(name)
	}
	for name, row := range r.rows {
		read, hasData := rows[name]
		row.now = read.Now
		row.isTwinNow = read.IsTwin
		if !hasData {
			row.now = math.NaN()
		}
		if hasData || row.timeline.End() > p.From {
			// This also drops anything later, in case the clock has been set back.
			row.timeline = row.timeline.Replace(timeline.Period{From: p.From, To: math.MaxInt64}, read.Timeline)
		}
		// A working history would have this row by now. Without one, a fleet that churns would fill the memory.
		if row.values.Len() == 0 && math.IsNaN(row.today) && row.timeline.End() < p.To-2*snapshot.DaySecs {
			delete(r.rows, name)
		}
	}
	if p.From > r.latest.To || p.From < r.recentFrom {
		r.recentFrom = p.From
	}
	r.latest = p
	r.recentAt = now
	r.hasFailed = false
	r.trim()
}

// FailRecent notes that a round has failed. The states and today are unknown until the next one succeeds.
func (r *Record) FailRecent() {
	r.recentAt = time.Time{}
	r.hasFailed = true
	r.FailToday()
}

// StatesExpire returns the time from which the states are too old to show.
func (r *Record) StatesExpire() time.Time { return r.recentAt.Add(r.settings.Patience) }

// TodayDue returns the rows whose value for the day that begins at start should be fetched: those that were in an outage
// in the latest round, those whose availability an old value would distort, and those that lack one. Every recentRecheck, all are due.
func (r *Record) TodayDue(start int64, now time.Time) (names []string, all bool) {
	if start != r.today || now.Sub(r.todayAt) >= recentRecheck {
		return nil, true
	}
	for name, row := range r.rows {
		_, downtime := row.timeline.Totals(r.latest)
		isAlive := !math.IsNaN(row.now) && !row.sharesName()
		if isAlive && (downtime > 0 || row.isFragile && row.today < 1 || math.IsNaN(row.today)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, false
}

// SetToday takes values for the day that begins at start. If all rows were asked for, one that is not among them has none.
func (r *Record) SetToday(start int64, values map[string]float64, all bool, now time.Time) {
	if all {
		r.FailToday()
		r.today = start
		r.todayAt = now
	}
	for name, value := range values {
		r.row(name).today = value
	}
}

// ShareToday notes that a row's value for today is the lowest of several series.
func (r *Record) ShareToday(name string) { r.row(name).isTodayShared = true }

// FailToday notes that the values for today are unknown.
func (r *Record) FailToday() {
	r.todayAt = time.Time{}
	for _, row := range r.rows {
		row.today = math.NaN()
		row.isTodayShared = false
	}
}

// trim keeps the timelines within their bounds.
func (r *Record) trim() {
	var long []*facts
	for _, row := range r.rows {
		if row.timeline.Len() > minSpans {
			long = append(long, row)
		}
	}
	edges := r.planned.Edges(timeline.Period{To: r.latest.To})
	for _, row := range long {
		row.timeline = r.settings.Trim(row.timeline, min(max(maxSpansInGroup/len(long), minSpans), maxSpans), edges...)
	}
}

// value returns a row's value on the day that begins at start, which may be today.
func (r *Record) value(row *facts, start int64) float64 {
	if start < r.grid.End() {
		return row.values.At(int((start - r.grid.Start) / snapshot.DaySecs))
	}
	if start == r.today {
		return row.today
	}
	return math.NaN()
}
