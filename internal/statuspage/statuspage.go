// Package statuspage serves the built-in status page, with its JSON, feed and badges.
//
// Each round, package collect asks the store. Whenever it has learnt something, publish.go renders the main documents,
// and swaps them in. So it does for new notices, which notices.go takes from the file and the desk.
// What there are too many of, such as the pages of rows, is rendered on request: see request.go, limit.go and cache.go.
// With a database, kept.go has the page's memory filled and saved, and earlier.go reports on the months that have left that.
// With mail, subscribe.go lets visitors subscribe and leave.
// reload.go changes the groups and the brand of a page that is running.
//
// The page is public. It is rendered from a status.Overview, which holds no query, URL or error text,
// so none of those can leak through it.
package statuspage

import (
	"context"
	"log/slog"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/keep"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Options configures a Service. Every field is required, but for URL, Brand, Locale, HidesReports, Database, HasDesk and HasMail.
// IsKept follows from Database.
type Options struct {
	collect.Options
	Title        string
	URL          string // the page's public address
	Brand        ui.Brand
	Locale       locale.Locale
	HidesReports bool            // from the public, with targets, verdicts and budgets
	Groups       []collect.Group // no two may have the same header
	Origins      []string        // the origins that CORS allows, and that may frame the page
	Database     database.Location
	HasDesk      bool // so the database may have an open incident
	HasMail      bool // so visitors can subscribe
	Registerer   prometheus.Registerer
}

// Service keeps the status page fresh and serves it.
type Service struct {
	opts      Options
	layout    atomic.Pointer[layout]
	collector *collect.Collector
	successes prometheus.Counter
	failures  prometheus.Counter

	roundRequests chan struct{} // holds one if a round should begin before its time
	ready         atomic.Bool
	showsNews     atomic.Bool // the first round has had its time, so what a round learns is shown before it ends

	notices    *keep.Notices // of the file
	desk       keep.Desk
	caughtUpTo atomic.Int64    // the desk's changes that CatchUp has had shown
	warned     map[string]bool // the warnings about notices that the log has had; used only while publishing
	keeper     *keep.Keeper    // nil if there is no database

	*publisher
	pages   limit
	reports limit // and all else that reads the database. They are slow, and must hold up no page.
	// These keep visitors from taking the database from the outbox, and a flood of the form from keeping others subscribed.
	requests, links limit
	cors            web.CORS
}

// New returns a Service whose page says that there is no data, until Run has fetched some.
func New(opts Options) (*Service, error) {
	opts.IsKept = opts.Database.IsSet()
	rounds := promauto.With(opts.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "cluster_health_status_rounds_total",
		Help: "Rounds of the status page that asked the store; a failure is one with any failed query.",
	}, []string{"result"})
	s := &Service{
		opts:          opts,
		collector:     collect.New(opts.Options),
		successes:     rounds.WithLabelValues("success"),
		failures:      rounds.WithLabelValues("failure"),
		roundRequests: make(chan struct{}, 1),
		notices:       keep.NewNotices(opts.IsKept, opts.Now().Unix()),
		pages:         make(limit, max(runtime.GOMAXPROCS(0)/2, 1)),
		reports:       make(limit, 1),
		requests:      make(limit, 1),
		links:         make(limit, 1),
		cors:          web.NewCORS(opts.Origins, http.MethodGet, http.MethodHead),
	}
	first, err := s.newLayout(opts.Groups, opts.Brand)
	if err != nil {
		return nil, err
	}
	s.layout.Store(first)
	s.publisher = newPublisher(opts, &s.layout, s.overview, s.failures)
	if opts.IsKept {
		s.keeper = s.newKeeper()
	}
	return s, opts.Registerer.Register(newRowCollector(&s.current))
}

func (s *Service) requestRound() {
	select {
	case s.roundRequests <- struct{}{}:
	default:
	}
}

// markNews has the page show what a tracker has learnt, unless the first round still keeps that back.
func (s *Service) markNews() {
	s.save()
	if s.showsNews.Load() {
		s.markChanged()
	}
}

// Ready reports whether the first round has asked for the states and the history, however that went, or has had two query timeouts to do so.
// It does not wait for the past.
func (s *Service) Ready() bool { return s.ready.Load() }

// Run starts a round at once, and then after each interval, until ctx ends.
// A reload with new groups starts one too, and the interval then begins anew.
func (s *Service) Run(ctx context.Context) {
	go s.keepPublishing(ctx)
	select {
	case <-s.roundRequests: // The first round serves for it.
	default:
	}
	if s.keeper != nil {
		s.restore(ctx)
	}
	go s.firstRound(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.opts.Interval):
		case <-s.roundRequests:
		}
		go s.round(ctx, func() {})
	}
}

// firstRound also decides when news begins to show, and readiness.
func (s *Service) firstRound(ctx context.Context) {
	showNews := func() {
		if !s.showsNews.Swap(true) {
			s.markChanged()
		}
		s.publish()
	}
	becomeReady := func() {
		showNews()
		s.ready.Store(true)
	}
	began := time.Now()
	time.AfterFunc(firstPublish, showNews)
	time.AfterFunc(2*s.opts.Store.Timeout, becomeReady)
	s.round(ctx, func() { time.AfterFunc(firstPublish-time.Since(began), becomeReady) })
	becomeReady()
}

// round runs one round, and calls onPresent once only the past is left to read. A bug in it must not end the process, and so /health.
func (s *Service) round(ctx context.Context, onPresent func()) {
	err := panics.Catch(func() error {
		s.collectAndPublish(ctx, onPresent)
		return nil
	})
	if err != nil {
		s.failures.Inc()
		s.opts.Logger.Error("status", "result", "failure", "error", err)
	}
}

func (s *Service) collectAndPublish(ctx context.Context, onPresent func()) {
	began := time.Now()
	errs, isSkipped := s.collector.Round(ctx, s.layout.Load().trackers, onPresent)
	if isSkipped || ctx.Err() != nil {
		return // Neither says anything about the store.
	}
	s.showsNews.Store(true) // Nothing is kept back any longer.
	s.markChanged()         // If nothing else has, the page's time has.
	s.publish()

	duration := slog.Int64("duration_ms", time.Since(began).Milliseconds())
	if len(errs) > 0 {
		s.failures.Inc()
		s.opts.Logger.Warn("status", "result", "failure", duration, "failed_queries", len(errs), "error", errs[0])
	} else {
		s.successes.Inc()
		s.opts.Logger.Debug("status", "result", "success", duration)
	}
}
