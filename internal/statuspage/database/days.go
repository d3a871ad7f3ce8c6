package database

import (
	"context"
	"database/sql"
	"fmt"
	"iter"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// encodedDay is a day of a group as its table has it.
type encodedDay struct {
	header string
	start  int64
	rows   int
	data   []byte
}

func newEncodedDay(header string, day status.Day) encodedDay {
	return encodedDay{header: header, start: day.Start, rows: len(day.Rows), data: encodeDay(day)}
}

func saveDay(ctx context.Context, tx *sql.Tx, revision int64, day encodedDay) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO cluster_health_days (header, day, revision, row_count, data) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (header, day) DO UPDATE SET revision = excluded.revision, row_count = excluded.row_count, data = excluded.data`,
		[]byte(day.header), day.start, revision, day.rows, day.data)
	return err
}

// Days yields the days of a group from one on, oldest first, that were written after a revision.
// It goes on after a day that is damaged, and yields that error last. It holds one day at a time, and no lock between two.
func (db *DB) Days(ctx context.Context, header string, from, revision int64) iter.Seq2[status.Day, error] {
	return func(yield func(status.Day, error) bool) {
		var damage error
		for {
			var start int64
			var data []byte
			scan := func(rows *sql.Rows) error { return rows.Scan(&start, &data) }
			err := db.each(ctx, scan, `SELECT day, data FROM cluster_health_days
				WHERE header = $1 AND day >= $2 AND revision > $3 ORDER BY day LIMIT 1`, []byte(header), from, revision)
			if err != nil {
				yield(status.Day{}, db.explain(err))
				return
			}
			if start == 0 {
				break
			}
			from = start + 1
			day, err := decodeDay(start, data)
			if err != nil {
				date := format.ISODate(start)
				damage = fmt.Errorf("%w, or run forget --group %q --from %s --to %[3]s", errDamaged, header, date)
			} else if !yield(day, nil) {
				return
			}
		}
		if damage != nil {
			yield(status.Day{}, db.explain(damage))
		}
	}
}

// Contents returns the starts of the days that have any row, oldest first, by the header of their group.
func (db *DB) Contents(ctx context.Context) (map[string][]int64, error) {
	contents := map[string][]int64{}
	err := db.each(ctx, func(rows *sql.Rows) error {
		var header []byte
		var start int64
		err := rows.Scan(&header, &start)
		contents[string(header)] = append(contents[string(header)], start)
		return err
	}, `SELECT header, day FROM cluster_health_days WHERE row_count > 0 ORDER BY day`)
	return contents, db.explain(err)
}
