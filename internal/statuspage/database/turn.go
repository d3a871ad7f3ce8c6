package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// turn is a transaction beside which no other writes. After a failure its methods do nothing, and inTurn returns that.
type turn struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

// inTurn runs a transaction that leaves the revision as it is.
func (db *DB) inTurn(ctx context.Context, change func(*turn)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return db.explain(db.inTransaction(ctx, func(tx *sql.Tx) error {
		t := &turn{ctx: ctx, tx: tx}
		var version int
		t.get(`UPDATE cluster_health_state SET revision = revision RETURNING version`, nil, &version)
		if t.err == nil {
			t.err = checkVersion(version)
		}
		change(t)
		return t.err
	}))
}

func (t *turn) exec(statement string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.ExecContext(t.ctx, statement, args...)
	}
}

func (t *turn) each(scan func(*sql.Rows) error, query string, args ...any) {
	if t.err == nil {
		t.err = eachIn(t.ctx, t.tx, scan, query, args...)
	}
}

// get reads the one row of a query. With none, it leaves the values as they are.
func (t *turn) get(query string, args []any, into ...any) {
	t.each(func(rows *sql.Rows) error { return rows.Scan(into...) }, query, args...)
}

// insert runs a statement whose %s stands for some rows of values. It sends many at once, since the database may be far away.
func (t *turn) insert(statement string, rows [][]any) {
	const rowsAtOnce = 100
	for some := range slices.Chunk(rows, rowsAtOnce) {
		var tuples []string
		var args []any
		for _, row := range some {
			var places []string
			for _, value := range row {
				args = append(args, value)
				places = append(places, fmt.Sprint("$", len(args)))
			}
			tuples = append(tuples, "("+strings.Join(places, ", ")+")")
		}
		t.exec(fmt.Sprintf(statement, strings.Join(tuples, ", ")), args...)
	}
}
