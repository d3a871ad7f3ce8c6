// Package statuspage serves the built-in status page, with its JSON, feed and badges.
//
// The page starts from the daily results, which it is given through Observe. One tracker for each group asks the
// store for the rest: see tracker.go and past.go. Whenever a tracker has learnt something, publish.go renders
// every document, and swaps them in.
//
// The page is public. It is rendered from a status.Overview, which holds no query, URL or error text,
// so none of those can leak through it.
package statuspage

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/panics"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Options configures a Service. Every field is required.
type Options struct {
	Title     string
	Store     promapi.Connector
	Groups    []Group       // no two may have the same header
	Days      int           // the number of completed UTC days in each row
	MaxSeries int           // the most series that one query may return
	Interval  time.Duration // from the start of one round to the start of the next
	Origins   []string      // the origins that CORS allows

	// OnName is called with the label that names each row, from several goroutines. It must not block.
	OnName func(history.GroupID, series.Label)

	Now        func() time.Time
	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// Service keeps the status page fresh and serves it.
type Service struct {
	opts     Options
	trackers []*tracker // in the order of the groups
	// Every query takes one of allSlots. Those that can wait take one of patientSlots too, which leaves the rest to the states.
	allSlots, patientSlots slots
	successes, failures    prometheus.Counter

	refreshes chan refresh // the latest that Run has not taken yet
	ready     atomic.Bool

	*publisher
	cors           web.CORS
	securityPolicy []string // the value of the Content-Security-Policy header
}

// refresh is the result of a refresh of the core.
type refresh struct {
	snapshot history.Snapshot
	failed   bool
}

// New returns a Service whose page says that there is no data, until Run has fetched some.
func New(opts Options) (*Service, error) {
	rounds := promauto.With(opts.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "cluster_health_status_rounds_total",
		Help: "Rounds of the status page that asked the store; a failure is one with any failed query.",
	}, []string{"result"})
	s := &Service{
		opts:           opts,
		allSlots:       make(slots, promapi.ParallelQueries),
		patientSlots:   make(slots, promapi.ParallelQueries/2),
		successes:      rounds.WithLabelValues("success"),
		failures:       rounds.WithLabelValues("failure"),
		refreshes:      make(chan refresh, 1),
		cors:           web.NewCORS(opts.Origins, http.MethodGet, http.MethodHead),
		securityPolicy: []string{web.SecurityPolicy()},
	}
	var err error
	if s.publisher, err = newPublisher(opts, s.overview, s.failures); err != nil {
		return nil, err
	}
	for _, group := range opts.Groups {
		s.trackers = append(s.trackers, newTracker(group, opts, s.markChanged))
	}
	return s, nil
}

// Observe gives the page the result of a refresh. It never blocks. Call it from one goroutine at a time.
func (s *Service) Observe(snapshot history.Snapshot, refreshErr error) {
	select {
	case <-s.refreshes: // Only the latest matters.
	default:
	}
	s.refreshes <- refresh{snapshot: snapshot, failed: refreshErr != nil}
}

// Ready reports whether the first round has ended, however it went, or has had two query timeouts to do so.
func (s *Service) Ready() bool { return s.ready.Load() }

// Run starts a round after each interval, until ctx ends. A refresh starts one only if it brings news, and the interval
// then begins anew. The first round waits for the first refresh, but no longer than a query may take.
func (s *Service) Run(ctx context.Context) {
	timer, refreshesFail := time.NewTimer(s.opts.Store.Timeout), false
	for isFirst := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case latest := <-s.refreshes:
			hasNews := latest.failed != refreshesFail
			if refreshesFail = latest.failed; !latest.failed {
				s.contain(func() { hasNews = s.takeHistory(latest.snapshot) || hasNews })
			}
			if !hasNews {
				continue
			}
		}
		timer.Reset(s.opts.Interval)
		go s.runRound(ctx, refreshesFail, isFirst)
		isFirst = false
	}
}

// runRound runs one round. The first also starts the publishing, and decides readiness.
func (s *Service) runRound(ctx context.Context, refreshesFail, isFirst bool) {
	if isFirst {
		go s.keepPublishing(ctx)
		becomeReady := func() {
			s.publish()
			s.ready.Store(true)
		}
		time.AfterFunc(2*s.opts.Store.Timeout, becomeReady)
		defer becomeReady()
	}
	s.contain(func() { s.round(ctx, refreshesFail) })
}

// contain keeps a bug in f from ending the process, and so /health.
func (s *Service) contain(f func()) {
	if err := panics.Catch(func() error { f(); return nil }); err != nil {
		s.failures.Inc()
		s.opts.Logger.Error("status", "result", "failure", "error", err)
	}
}

// takeHistory hands each group its rows from a successful refresh, and reports whether any differ from before.
func (s *Service) takeHistory(snapshot history.Snapshot) (isNew bool) {
	grid := history.Grid{Start: snapshot.Start, Days: s.opts.Days}
	for i, group := range snapshot.Groups {
		isNew = s.trackers[i].setHistory(grid, group.Rows) || isNew
	}
	return isNew
}
