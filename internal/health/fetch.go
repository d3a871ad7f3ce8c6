package health

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/series"
)

// fetcher reads snapshots from the store, one at a time.
type fetcher struct {
	opts   Options
	tryAll bool // the next fetch is the first, and Options.TryAllGroupsAtStart is set
}

func newFetcher(opts Options) *fetcher {
	return &fetcher{opts: opts, tryAll: opts.TryAllGroupsAtStart}
}

// fetch runs the query of every group, a few at a time, and returns the snapshot for the UTC day of now.
// It is all or nothing. The first group that fails is named in the error, and cancels the others,
// except in the case that Options.TryAllGroupsAtStart describes.
func (f *fetcher) fetch(ctx context.Context, now time.Time) (history.Snapshot, error) {
	// Until this time, a query that finds the store unavailable does not cancel the others.
	var goOnUntil time.Time
	if f.tryAll {
		goOnUntil, f.tryAll = time.Now().Add(f.opts.Store.Timeout), false
	}
	var firstUnavailable atomic.Pointer[groupError]

	client, err := f.opts.Store.NewClient()
	if err != nil {
		return history.Snapshot{}, err
	}
	defer client.Close()
	grid := history.GridAt(now, f.opts.Days)
	querier := NewQuerier(client, grid, f.opts.MaxSeries)

	groups := make([]history.Group, len(f.opts.Groups))
	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(promapi.ParallelQueries)
	for i, group := range f.opts.Groups {
		queries.Go(func() error {
			rows, warnings, err := querier.Rows(ctx, group.Query)
			if promapi.IsUnavailable(err) && time.Now().Before(goOnUntil) {
				firstUnavailable.CompareAndSwap(nil, &groupError{group.GroupID, err})
				return nil
			}
			if err != nil {
				return &groupError{group.GroupID, err}
			}
			for _, warning := range warnings {
				f.opts.Logger.Warn("store warning", "warning", group.Label()+": "+warning)
			}
			f.opts.Logger.Debug("queried", "group", group.Label(), "rows", len(rows))
			groups[i] = history.Group{Header: group.Header, Position: group.Position, Rows: rows}
			return nil
		})
	}
	if err := queries.Wait(); err != nil {
		return history.Snapshot{}, err
	}
	if err := firstUnavailable.Load(); err != nil {
		return history.Snapshot{}, err
	}
	return history.Snapshot{Start: grid.Start, Groups: groups}, nil
}

// Querier runs the queries of one refresh, which share one limit on series. It is safe for concurrent use.
// The check command uses it too, so that it judges a query exactly as a refresh does.
type Querier struct {
	client      *promapi.Client
	grid        history.Grid
	maxSeries   int
	seriesCount atomic.Int64
}

// NewQuerier returns a Querier for the days of grid.
func NewQuerier(client *promapi.Client, grid history.Grid, maxSeries int) *Querier {
	return &Querier{client: client, grid: grid, maxSeries: maxSeries}
}

// Rows runs a group's query, and returns the rows in the store's order, with any warnings from the store.
// Each series is validated as it arrives, by history.Grid.AppendRow.
func (q *Querier) Rows(ctx context.Context, query string) (rows []history.Row, warnings []string, err error) {
	warnings, err = q.client.QueryRange(ctx, query, q.grid.Range(), func(s series.Series) (err error) {
		if q.seriesCount.Add(1) > int64(q.maxSeries) {
			return fmt.Errorf("the groups together have more series than MAX_SERIES (%d); narrow the queries, or raise MAX_SERIES", q.maxSeries)
		}
		rows, err = q.grid.AppendRow(rows, s)
		return err
	})
	return rows, warnings, err
}

// groupError says which group failed a refresh, and why.
type groupError struct {
	group history.GroupID
	cause error
}

func (e *groupError) Error() string { return e.group.Label() + ": " + e.cause.Error() }
func (e *groupError) Unwrap() error { return e.cause }
