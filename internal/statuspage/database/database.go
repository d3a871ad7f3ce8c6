// Package database keeps the status page's days, notices, subscribers and outbox, in SQLite or in PostgreSQL, with the same statements for both.
//
// Every write of days or notices counts up one revision, and stamps what it writes. So a replica learns of the others' writes by polling that
// number, and a write fails if its author has not seen them all. The outbox is not held in memory,
// so its writes only take turns. No replica leads.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

// timeout bounds each statement or transaction that the service runs.
const timeout = 30 * time.Second

var (
	// ErrConflict means that another has written since the revision that was given. Read that, and try again.
	ErrConflict = errors.New("the database has changed meanwhile; try again")

	errDamaged = errors.New("it is damaged, so nothing is written to it; restore a backup, or move it away to start anew")
	errEmpty   = errors.New("it holds no status page; give the DATABASE of the service, which fills it when it first runs")
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	location Location
	sql      *sql.DB
}

// State is what replicas poll.
type State struct {
	Revision int64
	Forgets  int64 // how many of the writes have removed something
}

// Open opens a database for the service. It creates one that is missing, and migrates one that is old.
func Open(ctx context.Context, location Location) (*DB, error) { return open(ctx, location, true) }

// OpenExisting is Open for a command. It changes nothing, and so refuses what Open would create or migrate.
func OpenExisting(ctx context.Context, location Location) (*DB, error) {
	return open(ctx, location, false)
}

// OpenToFill is OpenExisting for a command that may come before the service's first start. It creates what is missing.
func OpenToFill(ctx context.Context, location Location) (_ *DB, isNew bool, err error) {
	db, err := OpenExisting(ctx, location)
	isNew = errors.Is(err, fs.ErrNotExist) || errors.Is(err, errEmpty)
	if isNew {
		db, err = Open(ctx, location)
	}
	return db, isNew, err
}

func open(ctx context.Context, location Location, mayMigrate bool) (_ *DB, err error) {
	db := &DB{location: location}
	if location.postgres != nil {
		db.sql = stdlib.OpenDB(*location.postgres)
	} else {
		db.sql, err = openFile(ctx, location.path, mayMigrate)
		if err != nil {
			return nil, db.explain(err)
		}
	}
	if mayMigrate {
		err = db.migrate(ctx, migrations())
	}
	if err == nil {
		err = db.checkSchema(ctx)
	}
	if err != nil {
		db.Close()
		return nil, db.explain(err)
	}
	return db, nil
}

// Close ends the connections. Every write has been committed by then, so there is no failure to tell of.
func (db *DB) Close() { _ = db.sql.Close() }

// State returns the counters. It fails once a newer release has migrated the database.
func (db *DB) State(ctx context.Context) (state State, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var version int
	err = db.sql.QueryRowContext(ctx, `SELECT version, revision, forgets FROM cluster_health_state`).Scan(&version, &state.Revision, &state.Forgets)
	if err == nil {
		err = checkVersion(version)
	}
	return state, db.explain(err)
}

// write runs a transaction as the revision after seen, unless another has taken that.
func (db *DB) write(ctx context.Context, seen int64, change func(tx *sql.Tx, revision int64) error) error {
	err := db.inTransaction(ctx, func(tx *sql.Tx) error {
		var revision int64
		err := tx.QueryRowContext(ctx, `UPDATE cluster_health_state SET revision = revision + 1
			WHERE revision = $1 AND version = $2 RETURNING revision`, seen, Version).Scan(&revision)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrConflict
		}
		if err != nil {
			return err
		}
		return change(tx, revision)
	})
	return db.explain(err)
}

func (db *DB) inTransaction(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.sql.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	err = change(tx)
	if err != nil {
		return err
	}
	return tx.Commit()
}

// each runs a query, and calls scan for each row.
func (db *DB) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return eachIn(ctx, db.sql, scan, query, args...)
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func eachIn(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		err = scan(rows)
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// explain names the database in an error, if there is one.
func (db *DB) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("DATABASE: %s: %w", db.location, withRemedy(err))
}
