package database

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Selection names what to forget. Each part narrows it.
type Selection struct {
	Header *string // nil for every group
	Row    string  // empty for every row
	Days   timeline.Period
}

// Find returns the starts of the days that hold some of a selection, oldest first, by the header of their group.
func (db *DB) Find(ctx context.Context, s Selection) (map[string][]int64, error) {
	contents, err := db.Contents(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string][]int64{}
	for header, starts := range contents {
		if s.Header != nil && header != *s.Header {
			continue
		}
		if s.Row != "" {
			starts, err = db.daysOfRow(ctx, header, s)
			if err != nil {
				return nil, err
			}
		}
		starts = slices.DeleteFunc(starts, func(start int64) bool { return start < s.Days.From || start >= s.Days.To })
		if len(starts) > 0 {
			found[header] = starts
		}
	}
	return found, nil
}

func (db *DB) daysOfRow(ctx context.Context, header string, s Selection) (starts []int64, _ error) {
	for day, err := range db.Days(ctx, header, s.Days.From, 0) {
		if err != nil {
			return nil, err
		}
		_, hasTarget := day.Targets.Rows[s.Row]
		if hasTarget || slices.ContainsFunc(day.Rows, s.isRow) {
			starts = append(starts, day.Start)
		}
	}
	return starts, nil
}

func (s Selection) isRow(row status.DayOfRow) bool { return row.Name == s.Row }

// Forget removes a selection from the days that Find has given, all or nothing. Running replicas then drop it too.
func (db *DB) Forget(ctx context.Context, s Selection, found map[string][]int64) error {
	for {
		state, err := db.State(ctx)
		if err != nil {
			return err
		}
		err = db.write(ctx, state.Revision, func(tx *sql.Tx, revision int64) error {
			for _, header := range slices.Sorted(maps.Keys(found)) {
				err := forgetInGroup(ctx, tx, revision, s, header, found[header])
				if err != nil {
					return err
				}
			}
			_, err := tx.ExecContext(ctx, `UPDATE cluster_health_state SET forgets = forgets + 1`)
			return err
		})
		if !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

func forgetInGroup(ctx context.Context, tx *sql.Tx, revision int64, s Selection, header string, starts []int64) error {
	if s.Row == "" { // The days with no rows go too, since they have the targets of their month.
		_, err := tx.ExecContext(ctx, `DELETE FROM cluster_health_days WHERE header = $1 AND day >= $2 AND day < $3`, []byte(header), s.Days.From, s.Days.To)
		return err
	}
	for _, start := range starts {
		var data []byte
		err := tx.QueryRowContext(ctx, `SELECT data FROM cluster_health_days WHERE header = $1 AND day = $2`, []byte(header), start).Scan(&data)
		if err != nil {
			return err
		}
		day, err := decodeDay(start, data)
		if err != nil {
			return errDamaged
		}
		day.Rows = slices.DeleteFunc(day.Rows, s.isRow)
		delete(day.Targets.Rows, s.Row)
		day.ReadWith = 0
		err = saveDay(ctx, tx, revision, newEncodedDay(header, day))
		if err != nil {
			return err
		}
	}
	return nil
}
