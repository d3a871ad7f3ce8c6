package promapi

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// FirstTime returns the Unix time at which the store begins its answer for a range, or 0 if it gives no point.
// That is the start of the range, unless the store moves it up to its retention, as Mimir does.
// It asks for a series that has a point at every step, since a real one may be younger than the retention.
func (c *Client) FirstTime(ctx context.Context, r series.Range) (first float64, err error) {
	_, err = c.QueryRange(ctx, Request{
		Query: "vector(1)",
		Range: r,
		Visit: func(s series.Series) error {
			if len(s.Points) > 0 && (first == 0 || s.Points[0].Time < first) {
				first = s.Points[0].Time
			}
			return nil
		},
	})
	return first, err
}
