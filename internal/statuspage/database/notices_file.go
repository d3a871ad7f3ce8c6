package database

import (
	"context"
	"database/sql"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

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

func saveArchive(ctx context.Context, tx *sql.Tx, revision int64, data []byte) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM cluster_health_notices_file`)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO cluster_health_notices_file (revision, data) VALUES ($1, $2)`, revision, data)
	return err
}
