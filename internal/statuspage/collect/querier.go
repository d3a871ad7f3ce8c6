package collect

import (
	"context"
	"errors"
	"fmt"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
)

// querier sends one group's queries, and validates each series. Its methods are safe for concurrent use.
type querier struct {
	client    *promapi.Client
	clientErr error      // why there is no client. Every query then fails with it.
	maxSeries func() int // applies to each query by itself
	slots     []slots    // a query takes one of each, in this order
	onName    func(series.Label)
	// warn is told of a fault that the page can do without, such as a series with no name.
	warn func(error)
}

// slots limits how many queries run at once. Those that wait get their turns in order.
type slots chan struct{}

// after returns a querier whose queries first wait for another slot.
func (q querier) after(first slots) querier {
	q.slots = append([]slots{first}, q.slots...)
	return q
}

// visitor takes one series of a result. It must not keep the points.
type visitor = func(name string, points []series.Point)

// run sends a query, and calls visit for each series that has a name.
func (q querier) run(ctx context.Context, text string, r series.Range, visit visitor) error {
	return q.each(ctx, text, r, func(name string, s series.Series) error {
		if !r.Contains(s.Points) {
			return errors.New("a series has timestamps that were not asked for; " +
				"check that no proxy or cache in front of the store changes a query's start, end or step")
		}
		visit(name, s.Points)
		return nil
	})
}

// history runs a daily query as a refresh does, except that a series with no name is left out.
func (q querier) history(ctx context.Context, text string, grid snapshot.Grid) (rows []snapshot.Row, err error) {
	err = q.each(ctx, text, grid.Range(), func(_ string, s series.Series) (err error) {
		rows, err = grid.AppendRow(rows, s)
		return err
	})
	return rows, err
}

// each waits for the querier's slots, and then sends a query.
// Its timeout begins after that wait, so a slow store makes a group late, but does not fail it.
func (q querier) each(ctx context.Context, text string, r series.Range, visit func(name string, s series.Series) error) error {
	if q.clientErr != nil {
		return q.clientErr
	}
	for _, pool := range q.slots {
		select {
		case pool <- struct{}{}:
			defer func() { <-pool }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	count := 0
	limit := q.maxSeries()
	_, err := q.client.QueryRange(ctx, promapi.Request{
		Query: text,
		Range: r,
		Visit: func(s series.Series) error {
			count++
			if count > limit {
				return errors.New("there are more series than MAX_SERIES allows; narrow the query, or raise MAX_SERIES")
			}
			name, err := snapshot.RowName(s)
			if err != nil {
				q.warn(fmt.Errorf("a series is left off the status page: %w", diagnose.NoLabel(text, err)))
				return nil // One stray series must not cost the group its other rows.
			}
			q.onName(s.Labels[0])
			return visit(name, s)
		},
	})
	return err
}
