package health

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

const pageOrigin = "https://status.example.com"

// testOptions returns options with no store and no groups.
func testOptions() Options {
	return Options{
		Days:       30,
		MaxSeries:  100_000,
		Origins:    []string{pageOrigin},
		Log:        func(context.Context, Refresh) {},
		Now:        time.Now,
		Registerer: prometheus.NewRegistry(),
	}
}

// newService returns a Service that needs no store.
func newService(opts Options, fetch func(context.Context, snapshot.Grid) (snapshot.Snapshot, error)) *Service {
	s := New(opts)
	s.fetch = func(ctx context.Context, _ promapi.Connector, _ []Group, grid snapshot.Grid) Refresh {
		snap, err := fetch(ctx, grid)
		return Refresh{Snapshot: snap, Err: err}
	}
	return s
}

// refreshAt runs one refresh, outside the loop.
func (s *Service) refreshAt(ctx context.Context, now time.Time) (snapshot.Snapshot, error) {
	refresh := s.build(ctx, s.opts.Store, s.opts.Groups, now)
	s.swap(ctx, refresh)
	return refresh.Snapshot, refresh.Err
}

// rig runs a Service in fake time, which starts at a UTC midnight.
type rig struct {
	service *Service
	began   time.Time
	skew    atomic.Int64 // of the wall clock
	starts  []time.Duration
	stop    context.CancelFunc
}

// startLoop runs a Service whose refreshes, counted from 0, end as result says.
func startLoop(t *testing.T, interval time.Duration, result func(ctx context.Context, refresh int) error) *rig {
	ctx, stop := context.WithCancel(t.Context())
	r := &rig{began: time.Now(), stop: stop}
	opts := testOptions()
	opts.Interval = interval
	opts.Now = func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) }
	r.service = newService(opts, func(ctx context.Context, grid snapshot.Grid) (snapshot.Snapshot, error) {
		r.starts = append(r.starts, time.Since(r.began))
		return snapshot.Snapshot{Start: grid.Start}, result(ctx, len(r.starts)-1)
	})
	go r.service.Run(ctx)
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
	current := r.service.current.Load()
	if current == nil {
		t.Fatal("nothing is published")
	}
	if got, err := snapshot.Decode(current.Body()); err != nil || got.Start != start.Unix() {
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
		pass(6 * time.Second)
		if r.service.current.Load() != nil {
			t.Error("a snapshot is published before the first success")
		}
		pass(3 * time.Minute)
		r.wantStarts(t, 0, 67, 134)
	})
}

func TestRetriesDoubleUpToTheIntervalAndStartOverAfterASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLoop(t, 10*time.Second, func(_ context.Context, refresh int) error {
			if refresh == 6 {
				return nil
			}
			return errors.New("down")
		})
		pass(44 * time.Second)
		r.wantPublished(t, r.began.AddDate(0, 0, -30))
		pass(time.Second)
		if r.service.current.Load() != nil {
			t.Error("the old snapshot outlives a failed refresh")
		}
		pass(4 * time.Second)
		r.wantStarts(t, 0, 1, 3, 7, 15, 25, 35, 45, 46, 48)
	})
}

func TestTheChangeOfDayBringsARefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pass(snapshot.Day - 2500*time.Millisecond)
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
		pass(snapshot.Day - 5*time.Second)
		r := startLoop(t, time.Hour, func(_ context.Context, refresh int) error {
			if refresh == 0 {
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
			r.skew.Store(int64(days) * int64(snapshot.Day))
			pass(time.Minute)
			r.wantStarts(t, 0, 11)
			r.wantPublished(t, r.began.AddDate(0, 0, days-30))
		})
	}
}

func TestShutdownDuringARefreshKeepsTheSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLoop(t, time.Second, func(ctx context.Context, refresh int) error {
			if refresh > 0 {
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

func TestOnlyALoopThatHangsHasStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		r := startLoop(t, time.Hour, func(_ context.Context, refresh int) error {
			if refresh == 1 {
				<-resume
			}
			return nil
		})
		pass(time.Hour + 29*time.Second)
		if r.service.Stalled() {
			t.Error("a long wait and a slow refresh count as a stall")
		}
		pass(2 * time.Second)
		if !r.service.Stalled() {
			t.Error("a refresh that hangs does not count as a stall")
		}
		close(resume)
		pass(time.Second)
		if r.service.Stalled() {
			t.Error("the stall outlasts the refresh")
		}
	})
}
