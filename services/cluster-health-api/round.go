package healthapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
)

// parallelQueries leaves most of a small store's query slots to its other users.
const parallelQueries = 4

// round is what the queries of one turn of a loop share.
type round struct {
	store       *promapi.Client
	grid        history.Grid
	maxSeries   int
	seriesCount atomic.Int64
}

// beginRound reads the credentials anew, so that they can rotate. The caller must close the store.
func beginRound(cfg config.Config, now time.Time) (*round, error) {
	client, err := cfg.Store.NewClient()
	if err != nil {
		return nil, err
	}
	return &round{
		store:     client,
		grid:      history.GridAt(now, cfg.Days),
		maxSeries: cfg.MaxSeries,
	}, nil
}

func (r *round) queryRows(ctx context.Context, query string) (rows []history.Row, warnings []string, err error) {
	warnings, err = r.store.QueryRange(ctx, query, r.grid.Range(), func(s series.Series) (err error) {
		if r.seriesCount.Add(1) > int64(r.maxSeries) {
			return fmt.Errorf("the groups together have more series than MAX_SERIES (%d); narrow the queries, or raise MAX_SERIES", r.maxSeries)
		}
		rows, err = r.grid.AppendRow(rows, s)
		return err
	})
	return rows, warnings, err
}

// fetcher is for the status page's queries. MAX_SERIES holds for each alone.
func (r *round) fetcher(ctx context.Context, query string) status.Fetch {
	return func(at series.Range, visit func(string, []series.Point)) error {
		seriesCount := 0
		_, err := r.store.QueryRange(ctx, query, at, func(s series.Series) error {
			if seriesCount++; seriesCount > r.maxSeries {
				return fmt.Errorf("it has more series than MAX_SERIES (%d); narrow the query, or raise MAX_SERIES", r.maxSeries)
			}
			name, err := history.RowName(s)
			if err != nil {
				return err
			}
			if !at.Contains(s.Points) {
				return errors.New("a series has timestamps that were not asked for; " +
					"check that no proxy or cache in front of the store changes a query's start, end or step")
			}
			visit(name, s.Points)
			return nil
		})
		return err
	}
}

// readToday asks at the midnight to come, where a one-day window covers the day so far.
func (r *round) readToday(ctx context.Context, query string, grid history.Grid) ([]status.Reading, error) {
	at := grid.Range()
	return r.readAt(ctx, query, at.End+at.Step, at.Step)
}

func (r *round) readNow(ctx context.Context, group config.PageGroup, now time.Time) ([]status.Reading, error) {
	// With a step of under a minute, VictoriaMetrics blanks the points of the last 30 s.
	return r.readAt(ctx, group.Current, now.Unix(), int64(max(group.Window, time.Minute)/time.Second))
}

// readAt is a range of one point, since VictoriaMetrics moves an instant query for now into the past.
func (r *round) readAt(ctx context.Context, query string, at, step int64) (readings []status.Reading, err error) {
	err = r.fetcher(ctx, query)(series.Range{Start: at, End: at, Step: step}, func(name string, points []series.Point) {
		if len(points) > 0 && !math.IsNaN(points[0].Value) {
			readings = append(readings, status.Reading{Name: name, Value: points[0].Value})
		}
	})
	if err != nil {
		return nil, err
	}
	return readings, nil
}

// forEach runs task for 0 to count-1, a few at a time and in that order, and returns the error of each.
func forEach(count int, task func(i int) error) []error {
	errs := make([]error, count)
	var tasks errgroup.Group
	tasks.SetLimit(parallelQueries)
	for i := range count {
		tasks.Go(func() error {
			errs[i] = guarded(func() error { return task(i) })
			return nil
		})
	}
	_ = tasks.Wait() // the errors are in errs
	return errs
}

// guarded turns a panic into an error, so that a bug in an extra cannot take /health down.
func guarded(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug, which is worth reporting: %v\n%s", cause, debug.Stack())
		}
	}()
	return task()
}
