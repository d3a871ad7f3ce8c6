package healthapi

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
)

// rig runs a historyLoop in fake time, which starts at a UTC midnight.
type rig struct {
	loop   historyLoop
	began  time.Time
	skew   atomic.Int64 // of the wall clock
	starts []time.Duration
	stop   context.CancelFunc
}

// startLoop lets result decide how each round, counted from 0, goes.
func startLoop(t *testing.T, interval time.Duration, result func(ctx context.Context, round int) error) *rig {
	r := &rig{began: time.Now()}
	r.loop = historyLoop{
		interval:  interval,
		now:       func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) },
		published: new(atomic.Pointer[answer]),
		observe:   func(outcome) {},
		log:       slog.New(slog.DiscardHandler),
		refresh: func(ctx context.Context, now time.Time) (history.Snapshot, error) {
			r.starts = append(r.starts, time.Since(r.began))
			return history.Snapshot{Start: history.GridAt(now, 30).Start}, result(ctx, len(r.starts)-1)
		},
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(t.Context())
	go r.loop.run(ctx)
	return r
}

func succeed(context.Context, int) error { return nil }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) wantStarts(t *testing.T, seconds ...float64) {
	t.Helper()
	if !slices.EqualFunc(r.starts, seconds, func(got time.Duration, want float64) bool { return got.Seconds() == want }) {
		t.Errorf("refreshes started at %v, want %v seconds", r.starts, seconds)
	}
}

func (r *rig) wantPublished(t *testing.T, start time.Time) {
	t.Helper()
	current := r.loop.published.Load()
	if current == nil {
		t.Fatal("nothing is published")
	}
	if got, err := history.Decode(current.plain); err != nil || got.Start != start.Unix() {
		t.Errorf("published start = %d, %v; want %d", got.Start, err, start.Unix())
	}
}

func TestIntervalRunsFromTheEndOfARefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLoop(t, time.Minute, func(ctx context.Context, _ int) error {
			select {
			case <-time.After(7 * time.Second):
			case <-ctx.Done():
			}
			return nil
		})
		if pass(6 * time.Second); r.loop.published.Load() != nil {
			t.Error("an answer is published before the first success")
		}
		pass(3 * time.Minute)
		r.wantStarts(t, 0, 67, 134)
	})
}

func TestRetriesDoubleUpToTheIntervalAndStartOverAfterASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLoop(t, 10*time.Second, func(_ context.Context, round int) error {
			if round == 6 {
				return nil
			}
			return errors.New("down")
		})
		pass(44 * time.Second)
		r.wantPublished(t, r.began.AddDate(0, 0, -30))
		if pass(time.Second); r.loop.published.Load() != nil {
			t.Error("the old answer outlives a failed refresh")
		}
		pass(4 * time.Second)
		r.wantStarts(t, 0, 1, 3, 7, 15, 25, 35, 45, 46, 48)
	})
}

func TestTheChangeOfDayBringsARefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pass(history.Day - 2500*time.Millisecond)
		r := startLoop(t, time.Hour, succeed)
		pass(2499 * time.Millisecond)
		r.wantPublished(t, time.Date(1999, 12, 2, 0, 0, 0, 0, time.UTC))
		pass(time.Millisecond)
		r.wantPublished(t, time.Date(1999, 12, 3, 0, 0, 0, 0, time.UTC))
		pass(time.Hour)
		r.wantStarts(t, 0, 2.5, 3602.5)
	})
}

func TestTheDayChangesDuringARefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pass(history.Day - 5*time.Second)
		r := startLoop(t, time.Hour, func(_ context.Context, round int) error {
			if round == 0 {
				time.Sleep(8 * time.Second)
			}
			return nil
		})
		pass(time.Minute)
		r.wantStarts(t, 0, 8)
		r.wantPublished(t, time.Date(1999, 12, 3, 0, 0, 0, 0, time.UTC))
	})
}

func TestAWallClockThatJumpsIsFollowed(t *testing.T) {
	for _, days := range []int{3, -1} {
		synctest.Test(t, func(t *testing.T) {
			r := startLoop(t, time.Hour, succeed)
			pass(10500 * time.Millisecond)
			r.skew.Store(int64(days) * int64(history.Day))
			pass(time.Minute)
			r.wantStarts(t, 0, 11)
			r.wantPublished(t, r.began.AddDate(0, 0, days-30))
		})
	}
}

func TestShutdownDuringARefreshKeepsTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLoop(t, time.Second, func(ctx context.Context, round int) error {
			if round > 0 {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		pass(time.Minute)
		r.stop()
		pass(time.Minute)
		r.wantStarts(t, 0, 1)
		r.wantPublished(t, r.began.AddDate(0, 0, -30))
	})
}
