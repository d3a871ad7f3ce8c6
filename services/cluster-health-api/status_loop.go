package healthapi

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/page"
	"github.com/cluster-health/cluster-health/internal/status"
)

// lastHistory is the history loop's last good value.
type lastHistory struct {
	snapshot history.Snapshot
	at       time.Time
	stale    bool // a refresh has failed since
}

// statusLoop keeps published equal to the page of its latest round. The history loop never waits for it.
type statusLoop struct {
	report    func(ctx context.Context, now time.Time, past lastHistory) (*status.Report, []error)
	site      page.Site
	published atomic.Pointer[edition]
	now       func() time.Time
	ready     *readiness
	rounds    *prometheus.CounterVec
	log       *slog.Logger

	past      atomic.Pointer[lastHistory]
	refreshed chan struct{} // with room for one
	noData    *edition
}

// newStatusLoop publishes the page that says that there is no data.
func newStatusLoop(cfg config.Config, now func() time.Time, ready *readiness, metrics *metrics, log *slog.Logger) (l *statusLoop, err error) {
	l = &statusLoop{
		report:    newReporter(cfg).report,
		site:      page.Site{Title: cfg.Page.Title, Refresh: cfg.Page.Refresh},
		now:       now,
		ready:     ready,
		rounds:    metrics.statusRounds,
		log:       log,
		refreshed: make(chan struct{}, 1),
	}
	var headers []string
	for _, group := range cfg.Groups {
		headers = append(headers, group.Header)
	}
	l.noData, err = newEdition(l.site, headers, nil)
	l.published.Store(l.noData)
	return l, err
}

// observe is called by the history loop, before readiness hears of the outcome.
func (l *statusLoop) observe(o outcome) {
	if o.err == nil {
		// A replica that is not ready yet waits for the page with this history. For a failure, the page is right already.
		l.ready.awaitsPage.CompareAndSwap(false, !l.ready.ready.Load())
		l.past.Store(&lastHistory{snapshot: o.snapshot, at: l.now()})
	} else if past := l.past.Load(); past != nil {
		l.past.Store(&lastHistory{past.snapshot, past.at, true})
	}
	select {
	case l.refreshed <- struct{}{}:
	default:
	}
}

func (l *statusLoop) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.refreshed:
		case <-time.After(l.site.Refresh):
		}
		if past := l.past.Load(); past != nil {
			if err := guarded(func() error { return l.round(ctx, *past) }); err != nil {
				l.published.Store(l.noData) // The last page would go on showing states that nobody checks.
				l.rounds.WithLabelValues("failure").Inc()
				l.log.Error("status", "result", "failure", "error", err)
			}
			l.ready.awaitsPage.Store(false)
		}
	}
}

// round fails only if it can make no page at all.
func (l *statusLoop) round(ctx context.Context, past lastHistory) error {
	began := time.Now()
	report, errs := l.report(ctx, l.now(), past)
	next, err := newEdition(l.site, nil, report)
	if err != nil || ctx.Err() != nil { // Shutdown says nothing about the store.
		return err
	}
	l.published.Store(next)

	duration := slog.Int64("duration_ms", time.Since(began).Milliseconds())
	switch {
	case len(errs) > 0:
		l.rounds.WithLabelValues("failure").Inc()
		l.log.Warn("status", "result", "failure", duration, "failed_queries", len(errs), "error", errs[0])
	case !past.stale:
		l.rounds.WithLabelValues("success").Inc()
		l.log.Debug("status", "result", "success", duration)
	}
	return nil
}
