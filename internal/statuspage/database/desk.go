package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Posted is one notice of the desk, as of a revision.
type Posted struct {
	ID       string
	Revision int64
	Notice   *notices.Notice // nil if it has been deleted
}

// Change returns what is to become of a notice. In both, nil stands for none. After an error nothing is written.
type Change func(old *notices.Notice) (*notices.Notice, error)

// ChangeNotice applies a change to the latest form of a notice on the desk, and returns once that is on the disk.
// Changes take turns, so none is lost to another, whichever replicas make them. An error of change is returned as it is.
func (db *DB) ChangeNotice(ctx context.Context, id string, change Change) (Posted, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	posted := Posted{ID: id}
	var refusal error
	err := db.inTransaction(ctx, func(tx *sql.Tx) error {
		var version int
		err := tx.QueryRowContext(ctx, `UPDATE cluster_health_state SET revision = revision + 1 RETURNING revision, version`).Scan(&posted.Revision, &version)
		if err == nil {
			err = checkVersion(version)
		}
		if err != nil {
			return err
		}
		var data []byte
		err = tx.QueryRowContext(ctx, `SELECT data FROM cluster_health_notices WHERE id = $1`, []byte(id)).Scan(&data)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		old, err := decodePosted(data)
		if err != nil {
			return err
		}
		posted.Notice, refusal = change(old)
		if refusal != nil {
			return refusal
		}
		return savePosted(ctx, tx, posted.Revision, posted)
	})
	if refusal != nil {
		return Posted{}, refusal
	}
	return posted, db.explain(err)
}

func savePosted(ctx context.Context, tx *sql.Tx, revision int64, posted Posted) error {
	var data any // NULL
	if posted.Notice != nil {
		data = encode(storeNotice(*posted.Notice))
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO cluster_health_notices (id, revision, data) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, data = excluded.data`, []byte(posted.ID), revision, data)
	return err
}

// PostedSince returns the notices of the desk that were written after a revision.
func (db *DB) PostedSince(ctx context.Context, revision int64) (all []Posted, err error) {
	err = db.each(ctx, func(rows *sql.Rows) error {
		var id, data []byte
		var posted Posted
		err := rows.Scan(&id, &posted.Revision, &data)
		if err != nil {
			return err
		}
		posted.ID = string(id)
		posted.Notice, err = decodePosted(data)
		all = append(all, posted)
		return err
	}, `SELECT id, revision, data FROM cluster_health_notices WHERE revision > $1 ORDER BY id`, revision)
	return all, db.explain(err)
}
