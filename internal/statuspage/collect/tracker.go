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
)

// warningInterval is how often the log warns about a group.
const warningInterval = time.Hour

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
	readingNow, readingHistory, readingToday, readingPast sync.Mutex

	label         rowLabel
	isFailing     atomic.Bool  // its latest query for now has failed
	warnedAt      atomic.Int64 // when, in Unix seconds
	historyAt     atomic.Int64 // when its daily query last succeeded, in Unix seconds; 0 if that is due
	maxDaysAtOnce int          // in a query for the times with data; guarded by readingPast

	mu     sync.Mutex
	record *status.Record
}

// NewTracker returns a tracker that knows nothing yet. It calls onChange whenever it has learnt something.
func (c *Collector) NewTracker(group Group, onChange func()) *Tracker {
	opts := c.opts
	record := status.NewRecord(status.Settings{
		Rules:          group.rules(),
		Header:         group.Header,
		Display:        group.Display,
		HistoryOnly:    group.isHistoryOnly(),
		CanHideOutages: !group.isHistoryOnly() && group.source().CanHideOutages(), // With history alone, the query may be unfit to parse.
		CanLackValues:  !group.isHistoryOnly() && group.source().HasInfoJoin(),
		Patience:       2*opts.Interval + time.Minute, // room for a slow round, or a long wait for a slot
	})
	return &Tracker{
		Group:    group,
		opts:     opts,
		onChange: onChange,
		memory:   &memory{maxDaysAtOnce: snapshot.MaxDays, record: record},
	}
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

// round brings the record up to date: the states first, then the history if it is due, then today and the past.
// The querier urgent gets its turn sooner than patient.
func (t *Tracker) round(ctx context.Context, urgent, patient querier) (done steps) {
	hasStates := false
	if !t.isHistoryOnly() {
		if t.isFailing.Load() {
			urgent = patient // Groups whose queries hang must not take all the slots.
		}
		// A group in trouble needs several queries. They share one turn, or it would be the last to be shown.
		hasStates = done.try(&t.readingNow, func() error {
			return urgent.inTurn(ctx, func(q querier) error { return t.readNow(ctx, q) })
		})
	}
	if t.isHistoryDue() {
		done.try(&t.readingHistory, func() error { return t.readHistory(ctx, patient) })
	}
	if hasStates && t.IsShortenable {
		done.try(&t.readingToday, func() error { return t.readToday(ctx, urgent) })
	}
	if hasStates {
		done.try(&t.readingPast, func() error { return t.readPast(ctx, patient) })
	}
	return done
}

// steps is what a tracker has done in one round.
type steps struct {
	count int
	errs  []error
}

// try runs a step unless an earlier round is still at it, and reports whether it has succeeded.
func (s *steps) try(running *sync.Mutex, step func() error) bool {
	if !running.TryLock() {
		return false
	}
	defer running.Unlock()
	err := panics.Catch(step)
	s.count++
	if err != nil {
		s.errs = append(s.errs, err)
	}
	return err == nil
}

// readNow fetches the last few minutes, which give the states.
func (t *Tracker) readNow(ctx context.Context, q querier) error {
	period, rows, err := t.readRecent(ctx, q, t.opts.Now())
	t.isFailing.Store(err != nil)
	if err != nil {
		t.update((*status.Record).FailRecent)
		return t.failed("now", err)
	}
	t.update(func(r *status.Record) { r.SetRecent(period, rows, t.opts.Now()) })
	return nil
}

// readToday fetches today's value of the rows for which it is due.
func (t *Tracker) readToday(ctx context.Context, q querier) error {
	now := t.opts.Now()
	var (
		start = snapshot.Midnight(now).Unix()
		names []string
		all   bool
		count int
	)
	t.WithRecord(func(r *status.Record) {
		if grid := r.Grid(); grid.Days > 0 {
			start = grid.End()
		}
		names, all = r.TodayDue(start, now)
		count = r.Len()
	})
	if !all && len(names) == 0 {
		return nil
	}
	var shared []string
	q.onMerge = func(name string) { shared = append(shared, name) }
	values, err := q.lastValues(ctx, t.label.selecting(names, count), t.todayQuery(now), t.todayRange(start))
	if err != nil {
		t.update((*status.Record).FailToday)
		return t.failed("today", err)
	}
	t.update(func(r *status.Record) {
		r.SetToday(start, values, all, now)
		for _, name := range shared {
			r.ShareToday(name)
		}
	})
	return nil
}

// isHistoryDue reports whether this is the round nearest to the end of the HistoryInterval, or the first of a new day.
func (t *Tracker) isHistoryDue() bool {
	now := t.opts.Now()
	last := time.Unix(t.historyAt.Load(), 0)
	isNewDay := !snapshot.Midnight(now).Equal(snapshot.Midnight(last))
	return isNewDay || now.Sub(last) >= t.opts.HistoryInterval-t.opts.Interval/2
}

// readHistory runs the group's daily query.
func (t *Tracker) readHistory(ctx context.Context, q querier) error {
	now := t.opts.Now()
	grid := snapshot.GridAt(now, t.opts.Days)
	t.historyAt.Store(0)
	rows, err := q.history(ctx, t.Query, grid)
	if err != nil {
		t.update((*status.Record).FailHistory)
		return t.failed("the days", err)
	}
	t.historyAt.Store(now.Unix())
	t.update(func(r *status.Record) { r.SetHistory(grid, rows, now) })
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
