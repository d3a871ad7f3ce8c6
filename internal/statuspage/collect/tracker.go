package collect

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// warningInterval is how often the log warns about a group.
	warningInterval = time.Hour
	// longestCatchUp is the seconds that a round makes up for. It leaves more to the days, since the states must not wait for it.
	longestCatchUp = 2 * 3600
)

// Tracker keeps one group's record fresh. Trackers share only the slots for their queries, so groups fail apart.
type Tracker struct {
	Group
	opts     Options
	onChange func()
	*memory
}

// memory is what a tracker has learnt, and what it is busy with. A reload hands it on if the group is measured as before.
type memory struct {
	// Each is held during one step of a round. A later round passes over a step that is still running,
	// so a long read of the past does not hold up the states.
	readingNow, readingHistory, readingPast sync.Mutex

	isFailing         atomic.Bool  // its latest query for now has failed
	warnedAt          atomic.Int64 // when, in Unix seconds
	historyAt         atomic.Int64 // when its daily query last succeeded, in Unix seconds; 0 if that is due
	areOlderValuesDue atomic.Bool  // the daily query has run since it last did for the days before the history
	allValuesAt       atomic.Int64 // when it last ran for those before last month too, in Unix seconds
	hasReadPast       atomic.Bool  // readPast has run before

	mu     sync.Mutex
	record *status.Record
}

// NewTracker returns a tracker that knows nothing yet. It calls onChange whenever it has learnt something.
func (c *Collector) NewTracker(group Group, onChange func()) *Tracker {
	patience := 2*c.opts.Interval + time.Minute // room for a slow round, or a long wait for a slot
	return &Tracker{
		Group:    group,
		opts:     c.opts,
		onChange: onChange,
		memory:   &memory{record: group.newRecord(c.opts.IsKept, patience)},
	}
}

// ForgetPast drops what the tracker has learnt, and has it asked for again.
func (t *Tracker) ForgetPast() {
	t.WithRecord((*status.Record).ForgetPast)
	t.historyAt.Store(0)
	t.allValuesAt.Store(0)
}

// WithRecord calls f with the record, which f must not keep.
func (t *Tracker) WithRecord(f func(*status.Record)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f(t.record)
}

// update is WithRecord for an f that changes what the page shows.
func (t *Tracker) update(f func(*status.Record)) {
	t.WithRecord(f)
	t.onChange()
}

// readPresent fetches the states, and then the history if that is due. The querier urgent gets its turn sooner than patient.
func (t *Tracker) readPresent(ctx context.Context, urgent, patient querier) (done steps) {
	t.WithRecord(func(r *status.Record) { r.KeepFrom(t.FirstDay(t.opts.Now())) })
	if t.isFailing.Load() {
		urgent = patient // Groups whose queries hang must not take all the slots.
	}
	if !t.IsHistoryOnly() {
		done.try(&t.readingNow, func() error { return t.readNow(ctx, urgent) })
	}
	if t.isHistoryDue() {
		done.try(&t.readingHistory, func() error { return t.readHistory(ctx, patient) })
	}
	return done
}

// steps is what a tracker has done in one round.
type steps struct {
	count int
	errs  []error
}

// try runs a step unless an earlier round is still at it.
func (s *steps) try(running *sync.Mutex, step func() error) {
	if !running.TryLock() {
		return
	}
	defer running.Unlock()
	s.count++
	err := panics.Catch(step)
	if err != nil {
		s.errs = append(s.errs, err)
	}
}

// readNow fetches the last few minutes, which give the states.
func (t *Tracker) readNow(ctx context.Context, q querier) error {
	reader := newMinuteReader(t.Group, q)
	var due timeline.Period
	var rows int
	t.WithRecord(func(r *status.Record) {
		rows = r.LiveRows()
		due = r.RecentDue(t.opts.Now(), min(reader.longestPart(rows), longestCatchUp))
	})
	answer, err := reader.read(ctx, due, rows, due.To)
	t.isFailing.Store(err != nil)
	if err != nil {
		t.update((*status.Record).FailRecent)
		return t.failed("now", err)
	}
	t.update(func(r *status.Record) { r.SetRecent(answer, t.opts.Now()) })
	return nil
}

// isHistoryDue reports whether this is the round nearest to the end of the HistoryInterval, or the first of a new day.
func (t *Tracker) isHistoryDue() bool {
	now := t.opts.Now()
	last := time.Unix(t.historyAt.Load(), 0)
	isNewDay := !snapshot.Midnight(now).Equal(snapshot.Midnight(last))
	return isNewDay || now.Sub(last) >= t.opts.HistoryInterval-t.opts.Interval/2
}

// historyGrid returns the days for which the daily query runs first.
func (t *Tracker) historyGrid(now time.Time) snapshot.Grid {
	return snapshot.GridAt(now, min(t.opts.Days, t.opts.HistoryDays))
}

// readHistory runs the group's daily query.
func (t *Tracker) readHistory(ctx context.Context, q querier) error {
	now := t.opts.Now()
	grid := t.historyGrid(now)
	t.historyAt.Store(0)
	rows, err := q.history(ctx, t.Query, grid)
	if err != nil {
		t.update((*status.Record).FailHistory)
		return t.failed("the days", err)
	}
	if len(rows) > 0 { // A store that is starting may answer from nothing for a moment.
		t.historyAt.Store(now.Unix())
	}
	t.update(func(r *status.Record) { r.SetHistory(grid, rows, now) })
	t.areOlderValuesDue.Store(true)
	return nil
}

// warn logs a fault that may come back in every round, but not each time.
func (t *Tracker) warn(err error) {
	now := t.opts.Now().Unix()
	last := t.warnedAt.Load()
	if seconds(now-last) >= warningInterval && t.warnedAt.CompareAndSwap(last, now) {
		t.opts.Logger.Warn("status warning", "warning", t.Label()+": "+err.Error())
	}
}

// failed adds the group and the query's purpose to an error.
func (t *Tracker) failed(purpose string, err error) error {
	return fmt.Errorf("%s: the query for %s: %w", t.Label(), purpose, err)
}
