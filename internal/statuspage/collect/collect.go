// Package collect asks the store for all that the status page shows. It sends two queries for a group: the daily one, and the readings.
// One Tracker for each group keeps a status.Record fresh: tracker.go reads the last minutes, and past.go each day that is due.
package collect

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// Options configures a Collector. Every field is required.
type Options struct {
	Store           promapi.Connector
	Days            int           // the number of completed UTC days in each row
	HistoryDays     int           // how many one daily query may cover
	IsKept          bool          // the records are filled from a database, and written to it
	MaxSeries       int           // the most series that one query may return
	Interval        time.Duration // from the start of one round to the start of the next
	HistoryInterval time.Duration // between two runs of a group's daily query

	// OnName is called with the label that names each row of a query, from several goroutines. It must not block.
	OnName func(group snapshot.GroupID, query string, name series.Label)

	Now    func() time.Time
	Logger *slog.Logger
}

// Collector runs the queries of trackers, a few at a time. It is safe for concurrent use.
type Collector struct {
	opts     Options
	allSlots slots // Every query takes one.
	// A query that can wait takes one of patientSlots too, which leaves the rest to the states.
	patientSlots slots
	pastSlot     slots // A query for the past takes this one too.

	// IsRestoring keeps the rounds from reading the past, while a database is giving it.
	IsRestoring atomic.Bool
}

// New returns a Collector. It asks nothing yet.
func New(opts Options) *Collector {
	return &Collector{
		opts:         opts,
		allSlots:     make(slots, promapi.ParallelQueries),
		patientSlots: make(slots, promapi.ParallelQueries/2),
		pastSlot:     make(slots, 1),
	}
}

// Round runs a round of every tracker, and returns the errors of the queries that failed. The next round need not wait for it.
// It calls onPresent once only the past is left to read. isSkipped means that every group was still busy with an earlier round.
func (c *Collector) Round(ctx context.Context, trackers []*Tracker, onPresent func()) (errs []error, isSkipped bool) {
	client, clientErr := c.opts.Store.NewClient()
	if clientErr == nil {
		defer client.Close()
	}
	var present, past sync.WaitGroup
	done := make([]steps, len(trackers))
	for i, t := range trackers {
		urgent := c.newQuerier(t, client, clientErr, func() int { return c.maxSeries(t, trackers) })
		patient := urgent.after(c.patientSlots)
		present.Go(func() {
			done[i] = t.readPresent(ctx, urgent, patient)
			if done[i].count > 0 && !c.IsRestoring.Load() {
				past.Go(func() {
					done[i].try(&t.readingPast, func() error { return t.readPast(ctx, patient.after(c.pastSlot)) })
				})
			}
		})
	}
	present.Wait()
	onPresent()
	past.Wait()

	var wasBusy, didWork bool
	for i, steps := range done {
		errs = append(errs, steps.errs...)
		if steps.count > 0 {
			didWork = true
		} else if !trackers[i].IsHistoryOnly() {
			wasBusy = true
		}
	}
	return errs, wasBusy && !didWork
}

// newQuerier returns a querier for a tracker, whose queries take the next free slot.
func (c *Collector) newQuerier(t *Tracker, client *promapi.Client, clientErr error, maxSeries func() int) querier {
	return querier{
		client:    client,
		clientErr: clientErr,
		maxSeries: maxSeries,
		slots:     []slots{c.allSlots},
		onName:    func(name series.Label) { c.opts.OnName(t.GroupID, t.Query, name) },
		warn:      t.warn,
	}
}

// maxSeries returns the limit for one of a group's queries. Until its daily query has shown that it fits beside
// the others, a group gets what they leave of MAX_SERIES, but never less than it has, or than an equal part.
func (c *Collector) maxSeries(t *Tracker, trackers []*Tracker) int {
	if t.historyAt.Load() != 0 {
		return c.opts.MaxSeries
	}
	left := c.opts.MaxSeries
	own := 0
	for _, other := range trackers {
		other.WithRecord(func(r *status.Record) {
			if other == t {
				own = r.Len()
			} else {
				left -= r.Len()
			}
		})
	}
	equalPart := c.opts.MaxSeries / len(trackers)
	return min(max(left, own, equalPart), c.opts.MaxSeries)
}
