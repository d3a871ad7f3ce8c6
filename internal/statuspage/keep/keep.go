// Package keep holds the status page's memory and its database in step.
//
// The page renders from memory alone. One loop fills that from the database at the start, takes in what other replicas
// write, and saves what is new. So a database that is slow or away holds up only this loop, which catches up afterwards.
package keep

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

const (
	pollInterval = time.Second
	maxRetry     = 10 * time.Second
	// logInterval is how often a failure that goes on is logged.
	logInterval = time.Minute
	// lastSave is how long a shutdown waits for the database.
	lastSave = 3 * time.Second
)

// Options configures a Keeper. Every field is required.
type Options struct {
	Location database.Location
	Trackers func() []*collect.Tracker // those that are on the page now
	Notices  *Notices
	Desk     *Desk
	OnChange func() // is called when the database has changed what the page shows
	OnForget func() // is called when the trackers must ask the store again

	Now        func() time.Time
	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// Keeper is the loop. Only Run, or else Sync, may be running at a time; its other methods are safe for concurrent use.
type Keeper struct {
	opts     Options
	up       prometheus.Gauge
	syncedAt prometheus.Gauge
	news     chan struct{} // holds one if there is something to save
	tried    chan struct{} // is closed after the first try
	stopped  chan struct{}

	db     atomic.Pointer[database.DB] // nil while it is not open
	months atomic.Pointer[[]sla.Term]

	seen     database.State     // what memory has taken in
	trackers []*collect.Tracker // that have taken it in
	hasSeen  bool               // it has read a State, even if all else has failed
	listedAt time.Time          // when months was read
	loggedAt time.Time          // when a failure was logged; zero after a success
}

// New returns a Keeper that has not opened its database yet.
func New(opts Options) *Keeper {
	metrics := promauto.With(opts.Registerer)
	return &Keeper{
		opts: opts,
		up: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "cluster_health_database_up",
			Help: "1 if the latest try to read DATABASE and to save what is new has succeeded, and otherwise 0.",
		}),
		syncedAt: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "cluster_health_database_last_success_timestamp_seconds",
			Help: "When such a try has last succeeded, or 0.",
		}),
		news:    make(chan struct{}, 1),
		tried:   make(chan struct{}),
		stopped: make(chan struct{}),
	}
}

// Run keeps the two in step until ctx ends, and then saves once more.
func (k *Keeper) Run(ctx context.Context) {
	defer close(k.stopped)
	defer k.Close()
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastSave, cancel) })

	err := k.try(work)
	close(k.tried)
	wait := pollInterval
	for isLast := false; !isLast; {
		news := k.news
		if err != nil {
			news = nil
			wait = min(2*wait, maxRetry)
		} else {
			wait = pollInterval
		}
		select {
		case <-ctx.Done():
			isLast = true
		case <-news:
		case <-time.After(wait):
		}
		err = k.try(work)
	}
}

// try runs Sync, and tells the log and the metrics how that went.
func (k *Keeper) try(ctx context.Context) error {
	err := panics.Catch(func() error { return k.Sync(ctx) })
	if err != nil {
		k.up.Set(0)
		if time.Since(k.loggedAt) >= logInterval {
			k.loggedAt = time.Now()
			k.opts.Logger.Error("database", "result", "failure", "error", err)
		}
		return err
	}
	k.up.Set(1)
	k.syncedAt.Set(float64(k.opts.Now().Unix()))
	if !k.loggedAt.IsZero() {
		k.loggedAt = time.Time{}
		k.opts.Logger.Info("database", "result", "recovered")
	}
	return nil
}

// Close closes the database. The next Sync opens it again.
func (k *Keeper) Close() {
	db := k.db.Swap(nil)
	if db != nil {
		db.Close()
	}
}

// Wake has what is new saved without waiting for the next poll.
func (k *Keeper) Wake() {
	select {
	case k.news <- struct{}{}:
	default:
	}
}

// Tried is closed once Run has filled the memory, or has failed to.
func (k *Keeper) Tried() <-chan struct{} { return k.tried }

// AwaitStop returns once Run has, after its context has ended. It does not wait for a disk that hangs.
func (k *Keeper) AwaitStop() {
	select {
	case <-k.stopped:
	case <-time.After(lastSave + time.Second):
	}
}

// DB returns the database, or nil while it is not open.
func (k *Keeper) DB() *database.DB { return k.db.Load() }

// Months returns the months of which the database has a day for a group of the page, newest first.
// isKnown is false until the database has been read.
func (k *Keeper) Months() (_ []sla.Term, isKnown bool) {
	months := k.months.Load()
	if months == nil {
		return nil, false
	}
	return *months, true
}
