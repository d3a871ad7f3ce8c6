package healthapi

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

type refresher struct {
	cfg config.Config
	log *slog.Logger
	// decidesReadiness, if set, tells whether this refresh must look for a rejection behind an outage.
	decidesReadiness func() bool
}

func newRefresher(cfg config.Config, log *slog.Logger) refresher {
	return refresher{cfg: cfg, log: log}
}

// refresh builds the snapshot for the UTC day of now. One failed group fails it whole, and as a rule at once.
func (r refresher) refresh(ctx context.Context, now time.Time) (history.Snapshot, error) {
	round, err := beginRound(r.cfg, now)
	if err != nil {
		return history.Snapshot{}, err
	}
	defer round.store.Close()
	groups := make([]history.Group, len(r.cfg.Groups))

	// A busy store may turn one group away before it rejects another, and only the second must stall a rollout.
	hearAllUntil := time.Now()
	if r.decidesReadiness != nil && r.decidesReadiness() {
		hearAllUntil = hearAllUntil.Add(r.cfg.Store.Timeout)
	}
	var outage atomic.Pointer[groupError]

	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(parallelQueries)
	for i, group := range r.cfg.Groups {
		queries.Go(func() error {
			rows, warnings, err := round.queryRows(ctx, group.Query)
			if promapi.IsUnavailable(err) && time.Now().Before(hearAllUntil) {
				outage.CompareAndSwap(nil, &groupError{group, i, err})
				return nil
			}
			if err != nil {
				return groupError{group, i, err}
			}
			for _, warning := range warnings {
				r.log.Warn("store warning", "warning", group.Label(i)+": "+warning)
			}
			r.log.Debug("queried", "group", group.Label(i), "rows", len(rows))
			groups[i] = history.Group{Header: group.Header, Rows: rows}
			return nil
		})
	}
	if err := queries.Wait(); err != nil {
		return history.Snapshot{}, err
	}
	if failure := outage.Load(); failure != nil {
		return history.Snapshot{}, *failure
	}
	return history.Snapshot{Start: round.grid.Start, Groups: groups}, nil
}

// groupError is the failure of the group at an index.
type groupError struct {
	group config.Group
	index int
	cause error
}

func (e groupError) Error() string { return e.group.Label(e.index) + ": " + e.cause.Error() }
func (e groupError) Unwrap() error { return e.cause }
