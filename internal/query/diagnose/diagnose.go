// Package diagnose explains what a daily query's result shows about the query or the store.
// The core only says what it has found. Whoever logs or prints that adds the likely cause and the remedy from here.
package diagnose

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
)

// Failure returns the error of a daily query with its remedy. It may send the store one query to find that.
func Failure(ctx context.Context, store promapi.Connector, grid snapshot.Grid, text string, err error) error {
	if errors.Is(err, snapshot.ErrOffGrid) {
		return offGrid(ctx, store, grid, err)
	}
	return NoLabel(text, err)
}

// NoLabel adds a remedy to the error of a series that has no label. It returns any other error as it is.
func NoLabel(text string, err error) error {
	if errors.Is(err, snapshot.ErrNoLabel) {
		return fmt.Errorf("%w; %s", err, forNoLabel(text))
	}
	return err
}

// offGrid names the store's retention as the cause, if the store has moved the start of the range up, as Mimir does.
func offGrid(ctx context.Context, store promapi.Connector, grid snapshot.Grid, found error) error {
	client, err := store.NewClient()
	if err != nil {
		return found
	}
	defer client.Close()

	asked := grid.Range()
	start, err := client.FirstTime(ctx, asked)
	isMovedUp := start > float64(asked.Start) && start <= float64(asked.End)
	if err != nil || !isMovedUp {
		return found
	}

	const clockError = 5 * time.Minute // or a retention of exactly 14 days could round down to 13
	retention := clock.Now().Sub(time.Unix(int64(start), 0)) + clockError
	days := int(retention / snapshot.Day)
	remedy := "raise its retention"
	switch {
	case days >= grid.Days:
		return found // The range lies within such a retention, so something else has moved it.
	case days > 1:
		remedy += fmt.Sprintf(", or set HISTORY_DAYS=%d (or %d, for the oldest day to be whole)", days, days-1)
	case days == 1:
		remedy += ", or set HISTORY_DAYS=1"
	}
	return fmt.Errorf("the store keeps about %s, and moves the query's start up to that limit, which %w; %s",
		format.PlainCount(days, "day"), snapshot.ErrOffGrid, remedy)
}

// forNoLabel says what to do about a query that has given a series with no label.
func forNoLabel(text string) string {
	label := query.NamingLabel(text)
	if label != "" {
		return fmt.Sprintf(`if only stray samples lack the label, leave them out with %s!="" in each selector; `+
			`otherwise the label in by (...) is probably absent from the data, so name one that it has; "or vector(0)" gives such a series too`, label)
	}
	return `group it by a label that the data has, as in: avg by (instance) (...); "or vector(0)" gives such a series too`
}
