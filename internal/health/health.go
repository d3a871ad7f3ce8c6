// Package health is the core of the service. In the background it refreshes a snapshot: it runs each
// group's query, validates each series, places its points on a grid of days, and swaps the new snapshot in.
// GET /health serves that snapshot, or 503 if the latest refresh failed.
//
// Read this file, then fetch.go, querier.go and serve.go. The rest is for operating it: reload.go, probes.go and metrics.go.
// The contract that they keep is in services/cluster-health-api/README.md.
package health

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	// firstRetry is the wait after a failed refresh. It doubles with each further failure, up to the interval.
	firstRetry = time.Second
	// dateCheckInterval is how often a wait looks at the date. A timer alone would miss
	// midnight if the wall clock is set, or if the machine is suspended.
	dateCheckInterval = time.Second
)

// Options configures a Service. Only TryAllGroupsAtStart may be left unset.
type Options struct {
	Store     promapi.Connector
	Groups    []Group       // until a Reload
	Days      int           // the number of completed UTC days in each row
	MaxSeries int           // the most series that one refresh may read, over all groups
	Interval  time.Duration // from the end of a successful refresh to the start of the next
	Origins   []string      // the origins that CORS allows

	// TryAllGroupsAtStart makes the first refresh go on when a query finds the store down or busy, as with a 5xx.
	// Set it if that refresh decides readiness, so that a bad query in another group still stalls the rollout.
	TryAllGroupsAtStart bool

	// Log is told of each refresh once it is served. The core itself writes nothing.
	Log func(context.Context, Refresh)

	Now        func() time.Time // the wall clock, which decides the UTC day
	Registerer prometheus.Registerer
}

// Refresh is how one run of every group's query has ended.
type Refresh struct {
	Err          error             // why /health answers 503, or nil; a *GroupError if one group is the cause
	Snapshot     snapshot.Snapshot // what it serves otherwise
	Size         int               // of the encoded snapshot, in bytes
	Results      []Result          // of the groups whose query succeeded, in their order
	ClockWarning string            // empty unless the store's clock is far from ours
	Took         time.Duration

	response *web.Response
}

// Service keeps the snapshot fresh and serves it.
type Service struct {
	opts    Options
	cors    web.CORS
	metrics *metrics

	// fetch is fetchFromStore, except in tests of the loop, which need no store.
	fetch func(context.Context, promapi.Connector, []Group, snapshot.Grid) Refresh
	// current is the encoded snapshot. It is nil before the first success, and after a failed refresh.
	current atomic.Pointer[web.Response]

	reloads     chan reloadRequest
	reloadStore promapi.Connector // A Retry-After for a reload's queries must not hold up the old groups.

	heartbeat  atomic.Pointer[time.Time]
	startState atomic.Int32
}

// New returns a Service that answers 503 until Run has made the first snapshot.
func New(opts Options) *Service {
	s := &Service{
		opts:        opts,
		cors:        web.NewCORS(opts.Origins, http.MethodGet),
		metrics:     newMetrics(opts),
		reloads:     make(chan reloadRequest),
		reloadStore: opts.Store.Secondary(),
	}
	s.fetch = s.fetchFromStore
	return s
}

// Run refreshes the snapshot until ctx ends.
func (s *Service) Run(ctx context.Context) {
	retry := firstRetry
	for ctx.Err() == nil {
		s.beat()
		now := s.opts.Now()
		refresh := s.build(ctx, s.opts.Store, s.opts.Groups, now)
		if ctx.Err() != nil {
			return // We are shutting down, and the open requests still need the last snapshot.
		}
		s.swap(ctx, refresh)

		if refresh.Err == nil {
			s.wait(ctx, s.opts.Interval, now)
			retry = firstRetry
		} else {
			s.wait(ctx, max(retry, s.opts.Store.PausedFor()), now)
			retry = min(2*retry, s.opts.Interval)
		}
	}
}

// build fetches and encodes the snapshot for the UTC day of now.
func (s *Service) build(ctx context.Context, store promapi.Connector, groups []Group, now time.Time) Refresh {
	began := time.Now()
	refresh := s.fetch(ctx, store, groups, snapshot.GridAt(now, s.opts.Days))
	if refresh.Err == nil {
		refresh.response, refresh.Err = s.encode(refresh.Snapshot)
	}
	if refresh.response != nil {
		refresh.Size = len(refresh.response.Body())
	}
	refresh.Took = time.Since(began)
	return refresh
}

// encode turns a snapshot into a response. If the bytes have not changed, which is usual for completed
// days, it returns the current response. Slow clients then share one copy, and do not each hold their own.
func (s *Service) encode(snap snapshot.Snapshot) (*web.Response, error) {
	body, err := snap.Encode()
	if err != nil {
		return nil, fmt.Errorf("encode the snapshot: %w", err)
	}
	if current := s.current.Load(); current != nil && bytes.Equal(current.Body(), body) {
		return current, nil
	}
	return web.NewResponse(snapshot.ContentType, body), nil
}

// swap serves a refresh from now on. A failed one has no response, so old data is never served.
func (s *Service) swap(ctx context.Context, refresh Refresh) {
	s.current.Store(refresh.response)
	s.startState.Store(int32(s.StartState().after(refresh.Err)))
	s.metrics.observe(refresh)
	s.opts.Log(ctx, refresh)
}

// wait sleeps for d, or until ctx ends. It also returns when the UTC day changes,
// because the snapshot of the last refresh then covers the wrong days. Meanwhile it carries out any reload.
func (s *Service) wait(ctx context.Context, d time.Duration, lastRefresh time.Time) {
	over := time.After(d)
	day := snapshot.Midnight(lastRefresh)
	for now := s.opts.Now(); snapshot.Midnight(now).Equal(day); now = s.opts.Now() {
		s.beat()
		untilMidnight := day.Add(snapshot.Day).Sub(now)
		select {
		case <-ctx.Done():
			return
		case <-over:
			return
		case request := <-s.reloads:
			request.done <- s.reload(ctx, request.groups)
		case <-time.After(min(dateCheckInterval, untilMidnight)):
		}
	}
}
