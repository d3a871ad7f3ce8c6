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
	cfg   config.Config
	store *promapi.Client
	log   *slog.Logger
}

func newRefresher(cfg config.Config, log *slog.Logger) refresher {
	return refresher{cfg: cfg, store: promapi.New(cfg.MetricsURL, cfg.QueryTimeout), log: log}
}

// refresh builds the snapshot for the UTC day of now. One failed group fails it whole, and at once.
func (r refresher) refresh(ctx context.Context, now time.Time) (history.Snapshot, error) {
	grid := history.GridAt(now, r.cfg.Days)
	groups := make([]history.Group, len(r.cfg.Groups))
	var seriesCount atomic.Int64

	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(parallelQueries)
	for i, group := range r.cfg.Groups {
		queries.Go(func() error {
			rows, warnings, err := r.queryRows(ctx, grid, group.Query, &seriesCount)
			if err != nil {
				return fmt.Errorf("%s: %w", group.Label(i), err)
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
	return history.Snapshot{Start: grid.Start, Groups: groups}, nil
}

// queryRows adds to seriesCount, which all groups of a refresh share.
func (r refresher) queryRows(ctx context.Context, grid history.Grid, query string, seriesCount *atomic.Int64) (rows []history.Row, warnings []string, err error) {
	warnings, err = r.store.QueryRange(ctx, query, grid.Range(), func(series promapi.Series) (err error) {
		if seriesCount.Add(1) > int64(r.cfg.MaxSeries) {
			return fmt.Errorf("the groups together have more series than MAX_SERIES (%d); narrow the queries, or raise MAX_SERIES", r.cfg.MaxSeries)
		}
		rows, err = grid.AppendRow(rows, series)
		return err
	})
	return rows, warnings, err
}
