package statuspage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
)

// Querier runs the page's queries for one round. It is safe for concurrent use.
type Querier struct {
	client    *promapi.Client
	grid      history.Grid
	maxSeries int
}

// NewQuerier returns a Querier for the day that follows grid. The limit on series applies to each query by itself.
func NewQuerier(client *promapi.Client, grid history.Grid, maxSeries int) *Querier {
	return &Querier{client: client, grid: grid, maxSeries: maxSeries}
}

// readToday returns each row's value for today. It asks at the coming midnight, where a one-day window covers the day so far.
func (q *Querier) readToday(ctx context.Context, group Group) ([]status.Reading, error) {
	days := q.grid.Range()
	return q.readAt(ctx, group.TodayQuery, days.End+days.Step, days.Step)
}

// readNow returns each row's value for the window that ends now.
func (q *Querier) readNow(ctx context.Context, group Group, now time.Time) ([]status.Reading, error) {
	// With a step of under a minute, VictoriaMetrics leaves out the points of the last 30 s.
	return q.readAt(ctx, group.CurrentQuery, now.Unix(), int64(max(group.Window, time.Minute)/time.Second))
}

// readAt evaluates a query at one time. It sends a range of one point, because VictoriaMetrics
// would move an instant query for now into the past.
func (q *Querier) readAt(ctx context.Context, query string, at, step int64) (readings []status.Reading, err error) {
	err = q.fetchFor(ctx, query)(series.Range{Start: at, End: at, Step: step}, func(name string, points []series.Point) {
		if len(points) > 0 && !math.IsNaN(points[0].Value) {
			readings = append(readings, status.Reading{Name: name, Value: points[0].Value})
		}
	})
	if err != nil {
		return nil, err
	}
	return readings, nil
}

// fetchFor returns a function that runs the query over any range, and validates each series.
func (q *Querier) fetchFor(ctx context.Context, query string) status.Fetch {
	return func(r series.Range, visit func(string, []series.Point)) error {
		seriesCount := 0
		_, err := q.client.QueryRange(ctx, query, r, func(s series.Series) error {
			if seriesCount++; seriesCount > q.maxSeries {
				return fmt.Errorf("it has more series than MAX_SERIES (%d); narrow the query, or raise MAX_SERIES", q.maxSeries)
			}
			name, err := history.RowName(s)
			if err != nil {
				return err
			}
			if !r.Contains(s.Points) {
				return errors.New("a series has timestamps that were not asked for; " +
					"check that no proxy or cache in front of the store changes a query's start, end or step")
			}
			visit(name, s.Points)
			return nil
		})
		return err
	}
}
