package collect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// oldValuesInterval is how often the daily query runs for the days before last month, which hardly ever change.
const oldValuesInterval = time.Hour

// FirstDay returns the start of the oldest day that the page needs at a time, for its bars or its reports.
// Only a database can make the oldest month of the bars whole, so without one the page does not try.
func (t *Tracker) FirstDay(now time.Time) int64 {
	first := snapshot.GridAt(now, t.opts.Days).Start
	if t.opts.IsKept {
		first = t.withMargin(sla.MonthOf(first))
	}
	return min(first, t.withMargin(sla.MonthOf(now.Unix()).MonthBefore()))
}

// withMargin returns the start of the first day that is read for a month.
func (g Group) withMargin(month sla.Term) int64 { return month.From - g.marginDays()*snapshot.DaySecs }

// readPast reads what is due of the days of the history, and then of the older ones.
func (t *Tracker) readPast(ctx context.Context, q querier) error {
	now := t.opts.Now()
	older := timeline.Period{From: t.FirstDay(now), To: t.historyGrid(now).Start}
	err := t.readDays(ctx, q, older.To, now)
	if promapi.IsUnavailable(err) {
		return err
	}
	t.readOlderValues(ctx, q, older, now)
	return cmp.Or(err, t.readDays(ctx, q, older.From, now))
}

// readOlderValues runs the daily query for the days before the history, if that is due.
// A start that finds them all in the database leaves it to the next refresh.
func (t *Tracker) readOlderValues(ctx context.Context, q querier, older timeline.Period, now time.Time) {
	isRestored := false
	if !t.hasReadPast.Swap(true) {
		t.WithRecord(func(r *status.Record) { isRestored = r.IsUpToDate(older) })
	}
	areDue := t.areOlderValuesDue.Swap(false)
	if !areDue || isRestored {
		return
	}
	areAllDue := seconds(now.Unix()-t.allValuesAt.Load()) >= oldValuesInterval
	if !areAllDue {
		older.From = t.withMargin(sla.MonthOf(now.Unix()).MonthBefore())
	}
	// Many stores keep too little for this, which is no failure of the page.
	err := t.readValues(ctx, q, older)
	if err == nil && areAllDue {
		t.allValuesAt.Store(now.Unix())
	}
	if err != nil && ctx.Err() == nil {
		t.warn(fmt.Errorf("the daily query fails for the days before the history, so the report on last month may lack them: %w", err))
	}
}

// readDays reads the days that are due at a time, from the newest back to one.
// It goes on after a day that the store rejects, but not if the store is down or busy.
func (t *Tracker) readDays(ctx context.Context, q querier, from int64, now time.Time) (rejected error) {
	reader := newMinuteReader(t.Group, q)
	for ctx.Err() == nil {
		var day status.DueDay
		var isDue bool
		t.WithRecord(func(r *status.Record) { day, isDue = r.NextDay(from, now) })
		if !isDue {
			return rejected
		}
		reader.targets = day.Targets
		answer, err := reader.read(ctx, day.Period, day.Rows, day.Limit)
		if err == nil {
			t.update(func(r *status.Record) { r.SetDay(day, answer, now) })
			continue
		}
		t.update(func(r *status.Record) { r.FailDay(day, now) })
		err = t.failed("the minutes of "+format.ISODate(day.From), err)
		if promapi.IsUnavailable(err) {
			return err
		}
		rejected = cmp.Or(rejected, err)
	}
	return ctx.Err()
}

// readValues runs the daily query for some days before the history. Stores limit a range, so none is longer than that.
func (t *Tracker) readValues(ctx context.Context, q querier, days timeline.Period) error {
	for days.Secs() > 0 {
		count := min(int64(t.opts.HistoryDays), days.Secs()/snapshot.DaySecs)
		grid := snapshot.Grid{Start: days.To - count*snapshot.DaySecs, Days: int(count)}
		rows, err := q.history(ctx, t.Query, grid)
		if err != nil {
			return err
		}
		t.update(func(r *status.Record) { r.SetValues(grid, rows) })
		days.To = grid.Start
	}
	return nil
}
