package statuspage

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// roundLog is a log that notes when each round ended.
type roundLog struct {
	slog.Handler
	began time.Time
	mu    sync.Mutex
	times []string
}

func (l *roundLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *roundLog) Handle(context.Context, slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times = append(l.times, time.Since(l.began).String())
	return nil
}

func (l *roundLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.times, ", ")
}

// withoutStore returns a Service with one group, whose store cannot be asked, since its token file is missing.
func withoutStore(t *testing.T) (*Service, *roundLog) {
	log := &roundLog{Handler: slog.DiscardHandler, began: time.Now()}
	store := promapi.Store{URL: &url.URL{}, Access: promapi.Access{TokenFile: "absent"}, Timeout: 30 * time.Second}
	s, err := New(Options{
		Options:    collect.Options{Store: promapi.NewConnector(store), Days: 1, HistoryDays: 1, Interval: time.Minute, Now: time.Now, Logger: slog.New(log)},
		Groups:     []collect.Group{nodesGroup(upQuery)},
		Registerer: prometheus.NewRegistry(),
	})
	must(t, err)
	return s, log
}

func withoutGroups(t *testing.T) *Service {
	rounds := collect.Options{Interval: time.Minute, Now: time.Now, Logger: slog.New(slog.DiscardHandler)}
	s, err := New(Options{Options: rounds, Registerer: prometheus.NewRegistry()})
	must(t, err)
	return s
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestARoundStartsAtOnceThenAfterEachIntervalOrReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, log := withoutStore(t)
		s.requestRound() // which the first round serves for
		if s.Ready() {
			t.Error("ready before a round")
		}
		go s.Run(t.Context())
		pass(70 * time.Second)
		s.requestRound()
		pass(30 * time.Second)
		s.SetNotices(notices.List{}) // which asks the store nothing
		pass(31 * time.Second)
		if want := "0s, 1m0s, 1m10s, 2m10s"; log.String() != want || !s.Ready() {
			t.Errorf("rounds at %s, want %s; ready is %v", log, want, s.Ready())
		}
	})
}

// A second rendering would give readers another ETag for the same news, and takes seconds on a large page.
func TestAQuickFirstRoundRendersThePageOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := withoutStore(t)
		var renderings atomic.Int32
		s.publisher.overview = func(trackers []*collect.Tracker, now time.Time) (*status.Overview, time.Time) {
			renderings.Add(1)
			return s.overview(trackers, now)
		}
		go s.Run(t.Context())
		pass(59 * time.Second)
		if renderings.Load() != 1 || !s.Ready() {
			t.Errorf("%d renderings; ready is %v", renderings.Load(), s.Ready())
		}
	})
}

func TestThePauseAfterARenderingIsFiveTimesAsLongButBounded(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{0: time.Second, 3 * time.Second: 15 * time.Second, time.Hour: 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := withoutGroups(t)
			var began []time.Time
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			s.publisher.overview = func(_ []*collect.Tracker, now time.Time) (*status.Overview, time.Time) {
				began = append(began, now)
				if len(began) == 2 {
					stop()
				}
				time.Sleep(took)
				return fleet(0, 1, 1), now
			}
			s.markChanged()
			s.keepPublishing(ctx)
			expect(t, began[1].Sub(began[0])-took, want)
		})
	}
}

func TestAPanicTakesTheStatesOffThePageUntilTheNextChange(t *testing.T) {
	calls := 0
	s := withoutGroups(t)
	p := s.publisher
	p.overview = func(_ []*collect.Tracker, now time.Time) (*status.Overview, time.Time) {
		calls++
		if calls == 2 {
			panic("bug")
		}
		return fleet(0, 1, 1), now.Add(time.Hour)
	}
	for _, want := range []bool{true, false, true} {
		p.markChanged()
		p.publish()
		p.publish()
		if (p.current.Load() != s.layout.Load().noData) != want {
			t.Errorf("after %d renderings, having data is not %v", calls, want)
		}
	}
}
