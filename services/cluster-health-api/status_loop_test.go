package healthapi

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/status"
)

// startStatusLoop calls during in each round, and reports a page with no group.
func startStatusLoop(t *testing.T, during func(past lastHistory)) *statusLoop {
	cfg := config.Config{Page: &config.Page{Refresh: time.Minute}}
	l, err := newStatusLoop(cfg, time.Now, &readiness{}, newMetrics(cfg), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	l.report = func(_ context.Context, now time.Time, past lastHistory) (*status.Report, []error) {
		during(past)
		return &status.Report{GeneratedAt: now}, nil
	}
	go l.run(t.Context())
	return l
}

func TestTheStatusLoopRunsAfterEachRefreshAndEachInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, got := time.Now(), []string{}
		l := startStatusLoop(t, func(past lastHistory) {
			round := time.Since(began).String()
			if past.stale {
				round += " stale since " + past.at.Sub(began).String()
			}
			got = append(got, round)
		})
		l.observe(outcome{err: errors.New("down")})
		pass(90 * time.Second)
		l.observe(outcome{})
		pass(70 * time.Second)
		l.observe(outcome{err: errors.New("down")})
		pass(65 * time.Second)
		l.observe(outcome{})
		pass(time.Second)
		if want := "1m30s, 2m30s, 2m40s stale since 1m30s, 3m40s stale since 1m30s, 3m45s"; strings.Join(got, ", ") != want {
			t.Errorf("rounds at %q, want %s", got, want)
		}
	})
}

func TestAPanicTakesTheStatesOffThePageUntilTheNextRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		round := 0
		l := startStatusLoop(t, func(lastHistory) {
			if round++; round == 2 {
				panic("bug")
			}
		})
		l.observe(outcome{})
		pass(time.Second)
		for _, want := range []bool{true, false, true} {
			if l.published.Load().hasData != want {
				t.Errorf("after round %d, hasData is not %v", round, want)
			}
			pass(time.Minute)
		}
	})
	errs := forEach(2, func(i int) error { return []error{nil}[i] })
	if errs[0] != nil || !strings.Contains(errs[1].Error(), "index out of range") {
		t.Errorf("got %v", errs)
	}
}
