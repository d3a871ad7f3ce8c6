package database

import (
	"context"
	"database/sql"
	"fmt"
	"iter"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// Batch is what one write saves. Its zero value is empty.
type Batch struct {
	days    []encodedDay
	notices []byte
	posted  []Posted
	bytes   int
}

type encodedDay struct {
	header string
	start  int64
	rows   int
	data   []byte
}

// AddDay adds a day of a group.
func (b *Batch) AddDay(header string, day status.Day) {
	data := encodeDay(day)
	b.days = append(b.days, encodedDay{header, day.Start, len(day.Rows), data})
	b.bytes += len(data)
}

// SetNotices adds what is kept of the notices file.
func (b *Batch) SetNotices(archive notices.Archive) { b.notices = encodeArchive(archive) }

// AddPosted adds notices of the desk that the database has lost. New ones go through ChangeNotice.
func (b *Batch) AddPosted(all []Posted) { b.posted = append(b.posted, all...) }

// IsEmpty reports whether there is nothing to save.
func (b *Batch) IsEmpty() bool { return b.days == nil && b.notices == nil && b.posted == nil }

// IsFull reports whether more should wait for the next write, so that each is quick even on a slow link.
func (b *Batch) IsFull() bool { return len(b.days) >= 100 || b.bytes >= 4<<20 }

// Save writes a batch, all or nothing, as the revision after seen. It fails with ErrConflict if that is taken.
func (db *DB) Save(ctx context.Context, seen int64, batch *Batch) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return db.write(ctx, seen, func(tx *sql.Tx, revision int64) error {
		for _, posted := range batch.posted {
			err := savePosted(ctx, tx, revision, posted)
			if err != nil {
				return err
			}
		}
		err := saveDays(ctx, tx, revision, batch.days)
		if err != nil || batch.notices == nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM cluster_health_notices_file`)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO cluster_health_notices_file (revision, data) VALUES ($1, $2)`, revision, batch.notices)
		return err
	})
}

func saveDays(ctx context.Context, tx *sql.Tx, revision int64, days []encodedDay) error {
	for _, day := range days {
		_, err := tx.ExecContext(ctx, `INSERT INTO cluster_health_days (header, day, revision, row_count, data) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (header, day) DO UPDATE SET revision = excluded.revision, row_count = excluded.row_count, data = excluded.data`,
			[]byte(day.header), day.start, revision, day.rows, day.data)
		if err != nil {
			return err
		}
	}
	return nil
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

// Notices returns what is kept of the notices file, if that was written after a revision.
func (db *DB) Notices(ctx context.Context, revision int64) (archive notices.Archive, found bool, err error) {
	err = db.each(ctx, func(rows *sql.Rows) error {
		var data []byte
		err := rows.Scan(&data)
		if err != nil {
			return err
		}
		found = true
		archive, err = decodeArchive(data)
		if err != nil {
			return errDamaged
		}
		return nil
	}, `SELECT data FROM cluster_health_notices_file WHERE revision > $1`, revision)
	return archive, found, db.explain(err)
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
