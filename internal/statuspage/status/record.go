package status

import (
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Settings describes a group to its Record.
type Settings struct {
	timeline.Rules
	Header string
	// Source stands for the group's queries. Rows and days that were kept may come from others.
	Source      string
	Display     Display
	HistoryOnly bool // the group has no query for readings
	IsKept      bool // a database has its days
	// Patience is how long the states count after they were fetched.
	Patience time.Duration
}

// Record is all that is known about one group. It is not safe for concurrent use.
type Record struct {
	settings Settings
	targets  Targets // of the settings
	rows     map[string]*facts
	withData timeline.Periods // the time in which any row has data
	first    int64            // the start of the oldest day that is kept
	days     map[int64]*day   // by their start
	// isRestored means that it has been given all that a database has of those days.
	isRestored bool

	history   []string  // the names that the daily query has last given, in the store's order
	historyAt time.Time // zero until there is a history
	isStale   bool

	latest     timeline.Period // what the latest round that succeeded has read
	recentFrom int64           // since when the rounds have read with no break
	answeredTo int64           // the end of the round from which the next goes on: the latest that got any row, or the first after a break
	liveRows   int             // how many rows it got
	recentAt   time.Time       // when the latest reply came; zero if the states are unknown
	hasFailed  bool            // the latest round has failed
}

// facts is what is known about one row.
type facts struct {
	timeline timeline.Timeline
	values   dailyValues
	source   string  // as in Settings, of the queries that have last given it
	odd      float64 // its latest reading if that is no share, and otherwise 0
}

// Answer is what the store has said about the minutes of a period.
type Answer struct {
	timeline.Period
	Rows map[string]timeline.Timeline
	// Odd has the latest reading of each row, if that is no share.
	Odd map[string]float64
	// IsBlank means that a query for it came back with no series at all.
	IsBlank bool
}

// NewRecord returns a Record that knows nothing.
func NewRecord(settings Settings) *Record {
	return &Record{
		settings: settings,
		targets:  settings.Display.Targets(settings.Target),
		rows:     map[string]*facts{},
		days:     map[int64]*day{},
	}
}

// Len returns the number of rows in the history or in the latest round, whichever has more.
func (r *Record) Len() int { return max(len(r.history), r.liveRows) }

// LiveRows returns the number of rows that the next round can expect.
func (r *Record) LiveRows() int { return r.liveRows }

// IsEmpty reports whether the store has never answered.
func (r *Record) IsEmpty() bool { return r.historyAt.IsZero() && r.latest.To == 0 }

// HistoryAt returns when the daily query has last succeeded, or zero.
func (r *Record) HistoryAt() time.Time { return r.historyAt }

// SetDisplay changes how the group is shown. The rows' targets must stay as they are, since the outages rest on them.
func (r *Record) SetDisplay(d Display) { r.settings.Display = d }

func (r *Record) row(name string) *facts {
	if r.rows[name] == nil {
		r.rows[name] = &facts{}
	}
	return r.rows[name]
}

// KeepFrom says with which day the record begins. It forgets what is older.
func (r *Record) KeepFrom(first int64) {
	if first == r.first {
		return
	}
	r.isRestored = r.isRestored && first > r.first // A clock that is set back brings in older days.
	r.first = first
	for start := range r.days {
		if start < first {
			delete(r.days, start)
		}
	}
	r.drop(timeline.Period{To: first}, timeline.Period{To: first})
}

// drop takes away the minutes of one period and the values of another, and the rows that are left with nothing.
func (r *Record) drop(minutes, values timeline.Period) {
	r.withData = r.withData.Without(minutes)
	for name, row := range r.rows {
		row.timeline = row.timeline.Replace(minutes, timeline.Timeline{})
		row.values.set(values, math.NaN())
		if row.timeline.Extent().To == 0 && len(row.values) == 0 {
			delete(r.rows, name)
		}
	}
}

// SetHistory takes the result of the daily query for the latest days, as of a time.
func (r *Record) SetHistory(grid snapshot.Grid, rows []snapshot.Row, at time.Time) {
	r.historyAt = at
	r.isStale = false
	rows = mergeTwins(rows)
	r.history = make([]string, len(rows))
	for i, daily := range rows {
		r.history[i] = daily.Name
	}
	r.setValues(grid, rows)
}

// FailHistory notes that a daily query has failed. The last history stays, and is stale.
func (r *Record) FailHistory() { r.isStale = true }

// RecentDue returns the period that a round should read. It goes on from the last one that got any row,
// unless that is over catchUp seconds ago. The time between is then read with its days.
func (r *Record) RecentDue(now time.Time, catchUp int64) timeline.Period {
	due := r.settings.Recent(now.Unix())
	if due.To-r.answeredTo <= catchUp {
		due.From = min(due.From, r.settings.Recent(r.answeredTo).From)
	}
	return due
}

// SetRecent takes a round's answer.
func (r *Record) SetRecent(answer Answer, now time.Time) {
	// What is new does not wait until the store has as much of the minutes before as it once had.
	edge := min(max(r.latest.To, answer.From), answer.To)
	r.take(timeline.Period{From: answer.From, To: edge}, answer.Rows)
	r.take(timeline.Period{From: edge, To: answer.To}, answer.Rows)
	for name, row := range r.rows {
		row.odd = answer.Odd[name]
	}
	for start := startOfDay(answer.From); start < answer.To; start += snapshot.DaySecs {
		d := r.day(start)
		d.changes++
		if d.targets.isZero() {
			d.targets = r.targetsAt(start, now)
		}
	}

	followsBreak := answer.From > r.latest.To
	if followsBreak || answer.From < r.recentFrom { // as when the clock is set back
		r.recentFrom = answer.From
	}
	if followsBreak || !answer.IsBlank {
		r.answeredTo = answer.To
		r.liveRows = len(answer.Rows)
	}
	r.latest = answer.Period
	r.recentAt = now
	r.hasFailed = false
}

// FailRecent notes that a round has failed. The states are unknown until the next one succeeds.
func (r *Record) FailRecent() {
	r.recentAt = time.Time{}
	r.hasFailed = true
}

// StatesExpire returns the time from which the states are too old to show.
func (r *Record) StatesExpire() time.Time { return r.recentAt.Add(r.settings.Patience) }

// take updates the rows for a period, and reports whether the store now has less of any than is known.
func (r *Record) take(p timeline.Period, rows map[string]timeline.Timeline) (hasLess bool) {
	var withData []timeline.Period
	for name, newer := range rows {
		row := r.row(name)
		row.source = r.settings.Source
		updated, isLess := r.settings.Update(row.timeline, p, newer)
		row.timeline = updated
		hasLess = hasLess || isLess
		withData = append(withData, newer.WithData(p)...)
	}
	r.withData = r.withData.With(withData...)
	return hasLess
}
