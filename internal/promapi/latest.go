package promapi

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// Sample is a series with one of its values.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// Latest returns each series of a query with its latest value in a range. It leaves out those that have only NaN.
func (c *Client) Latest(ctx context.Context, query string, r series.Range, limit int) (all []Sample, err error) {
	visit := func(s series.Series) error {
		points := slices.DeleteFunc(s.Points, func(point series.Point) bool { return math.IsNaN(point.Value) })
		if len(points) == 0 {
			return nil
		}
		if len(all) == limit {
			return fmt.Errorf("the query has more than %d series; narrow it", limit)
		}
		labels := make(map[string]string, len(s.Labels))
		for _, label := range s.Labels {
			labels[label.Name] = label.Value
		}
		all = append(all, Sample{Labels: labels, Value: points[len(points)-1].Value})
		return nil
	}
	_, err = c.QueryRange(ctx, Request{
		Query:   query,
		Range:   r,
		Visit:   visit,
		Discard: func() { all = nil },
	})
	return all, err
}
