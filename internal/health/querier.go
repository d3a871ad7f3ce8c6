package health

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Group is a query whose series become the rows under one header.
type Group struct {
	snapshot.GroupID
	Query  string          // never empty
	Hidden map[string]bool // the names of the rows that are not served
}

// Result is what one group's query has given.
type Result struct {
	Group    Group
	Rows     []snapshot.Row // in the store's order, the hidden ones too
	Warnings []string       // the store's own
	Masked   series.Label   // a label in which a secret was masked, if there was any; never print its value as it is
}

// Served returns the group as /health has it.
func (r Result) Served() snapshot.Group {
	rows := r.Rows
	if len(r.Group.Hidden) > 0 {
		isHidden := func(row snapshot.Row) bool { return r.Group.Hidden[row.Name] }
		rows = slices.DeleteFunc(slices.Clone(rows), isHidden)
	}
	return snapshot.Group{Header: r.Group.Header, Position: r.Group.Position, Rows: rows}
}

// Querier runs the queries of one refresh, which share one limit on series. It is safe for concurrent use.
// The check command uses it too, so that it judges a query exactly as a refresh does.
type Querier struct {
	Client    *promapi.Client
	Grid      snapshot.Grid
	MaxSeries int

	seriesCount atomic.Int64
}

// Query runs a group's query. Each series is validated and placed on the grid as it arrives.
func (q *Querier) Query(ctx context.Context, group Group) (Result, error) {
	result := Result{Group: group}
	var ownCount int64

	visit := func(s series.Series) (err error) {
		ownCount++
		if q.seriesCount.Add(1) > int64(q.MaxSeries) {
			return fmt.Errorf("the groups together have more series than MAX_SERIES (%d); narrow the queries, or raise MAX_SERIES", q.MaxSeries)
		}
		result.Rows, err = q.Grid.AppendRow(result.Rows, s)
		if err == nil && result.Masked.Name == "" && safetext.HasSecret(s.Labels[0].Value) {
			result.Masked = s.Labels[0]
		}
		return err
	}
	discard := func() {
		q.seriesCount.Add(-ownCount)
		ownCount = 0
		result.Rows = nil
	}

	warnings, err := q.Client.QueryRange(ctx, promapi.Request{
		Query:   group.Query,
		Range:   q.Grid.Range(),
		Visit:   visit,
		Discard: discard,
	})
	if err != nil {
		return Result{}, err
	}
	result.Warnings = warnings
	return result, nil
}
