package healthapi

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// parallelQueries leaves most of a small store's query slots to its other users.
const parallelQueries = 4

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
		hearAllUntil = hearAllUntil.Add(r.cfg.QueryTimeout)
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

// round is what the queries of one refresh share.
type round struct {
	store       *promapi.Client
	grid        history.Grid
	maxSeries   int
	seriesCount atomic.Int64
}

// beginRound reads the credentials anew, so that they can rotate. The caller must close the store.
func beginRound(cfg config.Config, now time.Time) (*round, error) {
	credentials, err := cfg.Access.Read()
	if err != nil {
		return nil, err
	}
	return &round{
		store:     credentials.Open(cfg.MetricsURL, cfg.QueryTimeout),
		grid:      history.GridAt(now, cfg.Days),
		maxSeries: cfg.MaxSeries,
	}, nil
}

func (r *round) queryRows(ctx context.Context, query string) (rows []history.Row, warnings []string, err error) {
	warnings, err = r.store.QueryRange(ctx, query, r.grid.Range(), func(series promapi.Series) (err error) {
		if r.seriesCount.Add(1) > int64(r.maxSeries) {
			return fmt.Errorf("the groups together have more series than MAX_SERIES (%d); narrow the queries, or raise MAX_SERIES", r.maxSeries)
		}
		rows, err = r.grid.AppendRow(rows, series)
		return err
	})
	return rows, warnings, err
}
