package collect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// firstDay returns the start of the oldest day that the page needs at a time, for its bars or for the report on last month.
func (t *Tracker) firstDay(now time.Time) int64 {
	lastMonth := sla.MonthOf(now.Unix()).Previous()
	return min(snapshot.GridAt(now, t.opts.Days).Start, lastMonth.From-t.marginDays()*snapshot.DaySecs)
}

// readPast reads what is due of the days that the page shows, and then of the older ones.
func (t *Tracker) readPast(ctx context.Context, q querier) error {
	now := t.opts.Now()
	shownFrom := snapshot.GridAt(now, t.opts.Days).Start
	older := timeline.Period{From: t.firstDay(now), To: shownFrom}
	err := t.readDays(ctx, q, shownFrom, now)
	if promapi.IsUnavailable(err) {
		return err
	}
	if t.areOlderValuesDue.Swap(false) {
		// Many stores keep too little for this, which is no failure of the page.
		olderErr := t.readValues(ctx, q, older)
		if olderErr != nil && ctx.Err() == nil {
			t.warn(fmt.Errorf("the daily query fails for the days before the history, so the report on last month may lack them: %w", olderErr))
		}
	}
	return cmp.Or(err, t.readDays(ctx, q, older.From, now))
}

// readDays reads the days that are due at a time, from the newest back to one.
// It goes on after a day that the store rejects, but not if the store is down or busy.
func (t *Tracker) readDays(ctx context.Context, q querier, from int64, now time.Time) (rejected error) {
	reader := minuteReader{Group: t.Group, q: q}
	for ctx.Err() == nil {
		var day status.DueDay
		var isDue bool
		t.WithRecord(func(r *status.Record) { day, isDue = r.NextDay(from, now) })
		if !isDue {
			return rejected
		}
		answer, err := reader.read(ctx, day.Period, day.Rows, day.Limit)
		if err == nil {
			t.update(func(r *status.Record) { r.SetDay(day, answer, now) })
			continue
		}
		t.update(func(r *status.Record) { r.FailDay(day, now) })
		err = t.failed("the minutes of "+time.Unix(day.From, 0).UTC().Format(time.DateOnly), err)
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
		count := min(int64(t.opts.Days), days.Secs()/snapshot.DaySecs)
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
