package statuspage

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	// publishInterval is how often news is rendered while a round is still running.
	publishInterval = time.Second
	// maxPublishInterval bounds the wait after a slow rendering, so that a machine that was frozen in one does not then hold news back.
	maxPublishInterval = 30 * time.Second
	// firstPublish is how long the first round keeps its news back, so that the first page of a small fleet is whole.
	firstPublish = 2 * time.Second
)

// publisher renders the page when what is known has changed, and swaps it in. It never waits for the store.
type publisher struct {
	layout   *atomic.Pointer[layout]
	overview func(trackers []*collect.Tracker, now time.Time) (_ *status.Overview, expires time.Time)
	now      func() time.Time
	logger   *slog.Logger
	failures prometheus.Counter

	current    atomic.Pointer[renderedPage]
	hasChanged atomic.Bool

	mu      sync.Mutex // is held while rendering, so that an older page cannot replace a newer one
	expires time.Time  // when the clock alone will change the current page
}

// newPublisher returns a publisher that says that nothing is known, until the first change.
func newPublisher(opts Options, layout *atomic.Pointer[layout], overview func([]*collect.Tracker, time.Time) (*status.Overview, time.Time), failures prometheus.Counter) *publisher {
	p := &publisher{
		layout:   layout,
		overview: overview,
		now:      opts.Now,
		logger:   opts.Logger,
		failures: failures,
		expires:  opts.Now().Add(snapshot.Day),
	}
	p.current.Store(layout.Load().noData)
	return p
}

func (p *publisher) markChanged() { p.hasChanged.Store(true) }

// keepPublishing calls publish until ctx ends. After a slow rendering it waits longer, to leave the processor to others.
func (p *publisher) keepPublishing(ctx context.Context) {
	wait := publishInterval
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		began := time.Now()
		p.publish()
		wait = min(max(publishInterval, 5*time.Since(began)), maxPublishInterval)
	}
}

// publish renders the page if anything has changed, or if the clock has changed it.
func (p *publisher) publish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	hasChanged := p.hasChanged.Swap(false)
	if !hasChanged && now.Before(p.expires) {
		return
	}
	var next *renderedPage
	layout := p.layout.Load()
	err := panics.Catch(func() (err error) {
		var overview *status.Overview
		overview, p.expires = p.overview(layout.trackers, now)
		next, err = layout.site.render(overview, p.current.Load().changes)
		return err
	})
	if err != nil {
		// The last page would go on showing states that nobody checks. Try again at the next change.
		next = layout.noData
		p.expires = now.Add(layout.site.Refresh)
		p.failures.Inc()
		p.logger.Error("status", "result", "failure", "error", err)
	}
	p.current.Store(next)
}
