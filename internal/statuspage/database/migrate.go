package database

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// Version is that of the schema, and the number of its last migration.
// A migration that has been released never changes. Each new one needs a fixture in testdata.
const Version = 3

//go:embed migrations
var migrationFiles embed.FS

// migrations returns the statements of each version, in order.
func migrations() (all []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // Neither fails for embedded files.
	for _, name := range names {
		text, _ := migrationFiles.ReadFile(name)
		all = append(all, string(text))
	}
	return all
}

// migrate applies the migrations that the database lacks, all or none. Replicas take turns at it.
func (db *DB) migrate(ctx context.Context, all []string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return db.inTransaction(ctx, func(tx *sql.Tx) error {
		if db.location.postgres != nil { // With SQLite, the transaction itself has the lock.
			_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, applicationID)
			if err != nil {
				return err
			}
		}
		version, err := db.version(ctx, tx)
		if err != nil || version >= len(all) {
			return err
		}
		for i := version; i < len(all); i++ {
			_, err = tx.ExecContext(ctx, all[i])
			if err != nil {
				return fmt.Errorf("migration %d: %w", i+1, err)
			}
		}
		if db.location.postgres == nil {
			_, err = tx.ExecContext(ctx, fmt.Sprint(`PRAGMA application_id = `, applicationID))
			if err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `UPDATE cluster_health_state SET version = $1`, len(all))
		return err
	})
}

// version returns that of the schema, or 0 if there is none.
func (db *DB) version(ctx context.Context, q querier) (version int, err error) {
	count := `SELECT count(*) FROM sqlite_schema WHERE name = 'cluster_health_state'`
	if db.location.postgres != nil {
		count = `SELECT count(*) FROM pg_tables WHERE tablename = 'cluster_health_state' AND schemaname = ANY (current_schemas(false))`
	}
	var tables int
	err = q.QueryRowContext(ctx, count).Scan(&tables)
	if err != nil || tables == 0 {
		return 0, err
	}
	err = q.QueryRowContext(ctx, `SELECT version FROM cluster_health_state`).Scan(&version)
	return version, err
}

func (db *DB) checkSchema(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	version, err := db.version(ctx, db.sql)
	if err != nil {
		return err
	}
	return checkVersion(version)
}

func checkVersion(version int) error {
	switch {
	case version == 0:
		return errEmpty
	case version < Version:
		return fmt.Errorf("its schema has the older version %d; start the service of this release, which migrates it", version)
	case version > Version:
		return fmt.Errorf("its schema has version %d and this release knows only %d, so nothing is written to it; "+
			"run the newer release, or restore a backup from before it", version, Version)
	}
	return nil
}
