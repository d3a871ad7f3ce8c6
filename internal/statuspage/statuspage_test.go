package statuspage

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/status"
)

// startLoop runs a Service that calls during in each round, and shows a page with no group.
func startLoop(t *testing.T, during func(daily dailyResults)) *Service {
	opts := Options{Interval: time.Minute, Now: time.Now, Logger: slog.New(slog.DiscardHandler), Registerer: prometheus.NewRegistry()}
	s, err := newService(opts, func(_ context.Context, now time.Time, daily dailyResults) (*status.Overview, []error) {
		during(daily)
		return &status.Overview{GeneratedAt: now}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	go s.Run(t.Context())
	return s
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTheStatusLoopRunsAfterEachRefreshAndEachInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, got := time.Now(), []string{}
		s := startLoop(t, func(daily dailyResults) {
			round := time.Since(began).String()
			if daily.stale {
				round += " stale since " + daily.at.Sub(began).String()
			}
			got = append(got, round)
		})
		s.Observe(history.Snapshot{}, errors.New("down"))
		pass(90 * time.Second)
		s.Observe(history.Snapshot{}, nil)
		pass(70 * time.Second)
		s.Observe(history.Snapshot{}, errors.New("down"))
		pass(65 * time.Second)
		s.Observe(history.Snapshot{}, nil)
		pass(time.Second)
		if want := "1m30s, 2m30s, 2m40s stale since 1m30s, 3m40s stale since 1m30s, 3m45s"; strings.Join(got, ", ") != want {
			t.Errorf("rounds at %q, want %s", got, want)
		}
	})
}

func TestAPanicTakesTheStatesOffThePageUntilTheNextRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		round := 0
		s := startLoop(t, func(dailyResults) {
			if round++; round == 2 {
				panic("bug")
			}
		})
		s.Observe(history.Snapshot{}, nil)
		pass(time.Second)
		for _, want := range []bool{true, false, true} {
			if s.current.Load().hasData != want {
				t.Errorf("after round %d, hasData is not %v", round, want)
			}
			pass(time.Minute)
		}
	})
}

func TestAPanicInOneQueryIsThatQuerysError(t *testing.T) {
	errs := runAll([]func() error{func() error { return nil }, func() error { panic("the cause") }})
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "the cause") {
		t.Errorf("got %v", errs)
	}
}
