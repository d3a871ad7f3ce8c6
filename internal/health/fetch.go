package health

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// fetchFromStore runs the query of every group, and returns the snapshot of their rows. It is all or nothing.
func (s *Service) fetchFromStore(ctx context.Context, store promapi.Connector, groups []Group, grid snapshot.Grid) Refresh {
	client, err := store.NewClient()
	if err != nil {
		return Refresh{Err: err}
	}
	defer client.Close()

	querier := &Querier{Client: client, Grid: grid, MaxSeries: s.opts.MaxSeries}
	results, err := s.queryAll(ctx, querier, groups)
	s.metrics.retries.Add(float64(client.Retries()))
	refresh := Refresh{Err: err, Results: results, ClockWarning: client.ClockWarning()}
	if err != nil {
		return refresh
	}

	refresh.Snapshot.Start = grid.Start
	for _, result := range results {
		refresh.Snapshot.Groups = append(refresh.Snapshot.Groups, result.Served())
	}
	return refresh
}

// queryAll runs the queries a few at a time, and returns the results of those that succeed.
// The first that fails cancels the others, except in the case that Options.TryAllGroupsAtStart describes.
func (s *Service) queryAll(ctx context.Context, querier *Querier, groups []Group) ([]Result, error) {
	var goOnUntil time.Time
	if s.opts.TryAllGroupsAtStart && s.StartState() == Starting {
		goOnUntil = time.Now().Add(s.opts.Store.Timeout)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	results := make([]Result, len(groups))
	var queries errgroup.Group
	queries.SetLimit(promapi.ParallelQueries)
	for i, group := range groups {
		queries.Go(func() (err error) {
			defer s.beat()
			results[i], err = querier.Query(ctx, group)
			if err == nil {
				return nil
			}
			failure := &GroupError{Group: group, Err: err}
			mayGoOn := promapi.IsUnavailable(err) && time.Now().Before(goOnUntil)
			if !mayGoOn {
				cancel(failure)
			}
			return failure
		})
	}
	err := queries.Wait()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	hasFailed := func(result Result) bool { return result.Group.Query == "" }
	return slices.DeleteFunc(results, hasFailed), err
}

// GroupError says which group failed a refresh, and why.
type GroupError struct {
	Group Group
	Err   error
}

func (e *GroupError) Error() string { return e.Group.Label() + ": " + e.Err.Error() }
func (e *GroupError) Unwrap() error { return e.Err }
