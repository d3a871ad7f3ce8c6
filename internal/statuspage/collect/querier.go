package collect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// querier sends one group's queries, and validates each series. Its methods are safe for concurrent use.
type querier struct {
	client    *promapi.Client
	clientErr error      // why there is no client. Every query then fails with it.
	maxSeries func() int // applies to each query by itself
	slots     []slots    // a query takes one of each, in this order
	label     *rowLabel
	onName    func(series.Label)
	onMerge   func(name string) // is told, unless it is nil, when several series have one masked name
	// warn is told of a fault that the page can do without, such as a series with no name.
	warn func(error)
}

// slots limits how many queries run at once. Those that wait get their turns in order.
type slots chan struct{}

// rowLabel is the label that names a group's rows, as its results have shown it. It is safe for concurrent use.
type rowLabel struct {
	name atomic.Pointer[string] // nil before any is seen, and empty if there are several
}

func (l *rowLabel) note(name string) {
	if seen := l.name.Load(); seen == nil {
		l.name.Store(new(name))
	} else if *seen != name && *seen != "" {
		l.name.Store(new(""))
	}
}

// get returns the label, or "" if no one label is known to name the rows.
func (l *rowLabel) get() string {
	if name := l.name.Load(); name != nil {
		return *name
	}
	return ""
}

// selecting returns the filter for some rows, out of count.
// It selects all if a filter would spare the store little, or if no one label names the rows.
func (l *rowLabel) selecting(names []string, count int) query.Rows {
	label := l.get()
	if label == "" || 2*len(names) > count {
		return query.Rows{}
	}
	return query.Rows{Label: label, Names: names}
}

// visitor takes one series of a result. It must not keep the points.
type visitor = func(name string, points []series.Point)

// run sends a query, and calls visit for each series that has a name.
// Series with one masked name count as one, so a row goes on when its token is changed.
func (q querier) run(ctx context.Context, text string, r series.Range, visit visitor) error {
	masked := map[string][]series.Point{}
	err := q.each(ctx, text, r, func(name string, s series.Series) error {
		switch {
		case !r.Contains(s.Points):
			return errors.New("a series has timestamps that were not asked for; " +
				"check that no proxy or cache in front of the store changes a query's start, end or step")
		case safetext.IsMasked(name):
			if masked[name] != nil && q.onMerge != nil {
				q.onMerge(name)
			}
			masked[name] = series.Merge(masked[name], s.Points)
		default:
			visit(name, s.Points)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for name, points := range masked {
		visit(name, points)
	}
	return nil
}

// runFor is run for some rows. It sends several queries if their names do not fit in one.
func (q querier) runFor(ctx context.Context, rows query.Rows, textFor func(query.Rows) string, r series.Range, visit visitor) error {
	text := textFor(rows)
	if len(rows.Names) == 0 {
		return q.run(ctx, text, r, visit)
	}
	visitWanted := func(name string, points []series.Point) {
		if slices.Contains(rows.Names, name) {
			visit(name, points)
		}
	}
	if len(text) <= query.MaxBytes {
		return q.run(ctx, text, r, visitWanted)
	}
	if len(rows.Names) == 1 {
		return q.run(ctx, textFor(query.Rows{}), r, visitWanted)
	}
	for half := range slices.Chunk(rows.Names, (len(rows.Names)+1)/2) {
		if err := q.runFor(ctx, query.Rows{Label: rows.Label, Names: half}, textFor, r, visit); err != nil {
			return err
		}
	}
	return nil
}

// lastValues returns the value of each row at the end of a range. A range of one point stands in
// for an instant query, which VictoriaMetrics would move into the past if it is for now.
func (q querier) lastValues(ctx context.Context, rows query.Rows, textFor func(query.Rows) string, r series.Range) (map[string]float64, error) {
	values := map[string]float64{}
	return values, q.runFor(ctx, rows, textFor, r, func(name string, points []series.Point) {
		last := len(points) - 1
		if last >= 0 && int64(points[last].Time) == r.End && !math.IsNaN(points[last].Value) {
			values[name] = points[last].Value
		}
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

// inTurn waits for the querier's slots, and calls f with a querier that need not wait again.
// A query's timeout begins after this wait, so a slow store makes a group late, but does not fail it.
func (q querier) inTurn(ctx context.Context, f func(querier) error) error {
	for _, pool := range q.slots {
		select {
		case pool <- struct{}{}:
			defer func() { <-pool }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	q.slots = nil
	return f(q)
}

func (q querier) each(ctx context.Context, text string, r series.Range, visit func(name string, s series.Series) error) error {
	if q.clientErr != nil {
		return q.clientErr
	}
	if q.slots != nil {
		return q.inTurn(ctx, func(q querier) error { return q.each(ctx, text, r, visit) })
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
			q.label.note(s.Labels[0].Name)
			q.onName(s.Labels[0])
			return visit(name, s)
		},
	})
	return err
}
