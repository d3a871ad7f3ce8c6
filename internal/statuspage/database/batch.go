package database

import (
	"context"
	"database/sql"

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

// AddDay adds a day of a group.
func (b *Batch) AddDay(header string, day status.Day) {
	encoded := newEncodedDay(header, day)
	b.days = append(b.days, encoded)
	b.bytes += len(encoded.data)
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
		for _, day := range batch.days {
			err := saveDay(ctx, tx, revision, day)
			if err != nil {
				return err
			}
		}
		if batch.notices == nil {
			return nil
		}
		return saveArchive(ctx, tx, revision, batch.notices)
	})
}
