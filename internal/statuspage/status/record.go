package status

import (
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Settings describes a group to its Record.
type Settings struct {
	timeline.Rules
	Header      string
	Display     Display
	HistoryOnly bool // the group has no query for readings
	// Patience is how long the states count after they were fetched.
	Patience time.Duration
}

// Record is all that is known about one group. It is not safe for concurrent use.
type Record struct {
	settings Settings
	rows     map[string]*facts
	withData timeline.Periods // the time in which any row has data
	first    int64            // the start of the oldest day that is kept
	days     map[int64]*day   // by their start
	seed     maphash.Seed

	grid      snapshot.Grid
	history   []string  // the names in it, in the store's order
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
	values   snapshot.Values  // empty if the row is not in the history
	valued   timeline.Periods // the days for which the daily query has given it a value, older ones too
	oddDays  timeline.Periods // those of them on which that was no share
	odd      float64          // its latest reading if that is no share, and otherwise 0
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
		rows:     map[string]*facts{},
		days:     map[int64]*day{},
		seed:     maphash.MakeSeed(),
	}
}

// Len returns the number of rows in the history or in the latest round, whichever has more.
func (r *Record) Len() int { return max(len(r.history), r.liveRows) }

// LiveRows returns the number of rows that the next round can expect.
func (r *Record) LiveRows() int { return r.liveRows }

// IsEmpty reports whether the store has never answered.
func (r *Record) IsEmpty() bool { return r.historyAt.IsZero() && r.latest.To == 0 }

// Grid returns the grid of the history. It is zero if there is none.
func (r *Record) Grid() snapshot.Grid { return r.grid }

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
	r.first = first
	old := timeline.Period{To: first}
	r.withData = r.withData.Without(old)
	for start := range r.days {
		if start < first {
			delete(r.days, start)
		}
	}
	for name, row := range r.rows {
		row.timeline = row.timeline.Replace(old, timeline.Timeline{})
		row.valued = row.valued.Without(old)
		row.oddDays = row.oddDays.Without(old)
		hasNothing := row.timeline.Extent().To == 0 && row.valued == nil && row.values.Len() == 0
		if hasNothing {
			delete(r.rows, name)
		}
	}
}

// SetHistory takes the result of the daily query for the days that the page shows, as of a time.
func (r *Record) SetHistory(grid snapshot.Grid, rows []snapshot.Row, at time.Time) {
	r.grid = grid
	r.historyAt = at
	r.isStale = false
	for _, name := range r.history {
		r.rows[name].values = snapshot.Values{}
	}
	rows = mergeTwins(rows)
	r.history = make([]string, len(rows))
	for i, daily := range rows {
		r.history[i] = daily.Name
		r.row(daily.Name).values = daily.Values
	}
	r.SetValues(grid, rows)
}

// FailHistory notes that a daily query has failed. The last history stays, and is stale.
func (r *Record) FailHistory() { r.isStale = true }

// mergeTwins returns one row for each name, with the lowest value of each day.
func mergeTwins(rows []snapshot.Row) (merged []snapshot.Row) {
	places := make(map[string]int, len(rows))
	for _, row := range rows {
		i, isSeen := places[row.Name]
		if !isSeen {
			places[row.Name] = len(merged)
			merged = append(merged, row)
			continue
		}
		days := slices.Collect(merged[i].Values.All())
		for day, value := range row.Values.WithData() {
			if math.IsNaN(days[day]) || value < days[day] {
				days[day] = value
			}
		}
		merged[i].Values = snapshot.ValuesOf(days...)
	}
	return merged
}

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
		updated, isLess := row.timeline.Update(p, newer)
		row.timeline = updated
		hasLess = hasLess || isLess
		withData = append(withData, newer.WithData(p)...)
	}
	r.withData = r.withData.With(withData...)
	return hasLess
}
