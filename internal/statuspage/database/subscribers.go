package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"

	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// ErrTooManyRequests means that the limit on requests to confirm has been reached, for all addresses together.
var ErrTooManyRequests = errors.New("too many addresses wait to be confirmed")

const (
	selectSubscribers = `SELECT token, address, targets, since FROM cluster_health_subscribers`
	selectRequests    = `SELECT token, address, targets, asked FROM cluster_health_requests`
	insertSubscribers = `INSERT INTO cluster_health_subscribers (token, address, targets, since) VALUES %s ON CONFLICT (address) DO UPDATE SET targets = excluded.targets`
)

// Subscribers returns them all, in order of address.
func (db *DB) Subscribers(ctx context.Context) (all []subscribers.Subscriber, err error) {
	err = db.each(ctx, collectSubscribers(&all), selectSubscribers+` ORDER BY address`)
	return all, db.explain(err)
}

func collectSubscribers(into *[]subscribers.Subscriber) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var s subscribers.Subscriber
		var targets string
		err := rows.Scan(&s.Token, &s.Address, &targets, &s.Since)
		if err != nil {
			return err
		}
		s.Rows, err = subscribers.ParseRows(targets)
		if err != nil {
			return errDamaged
		}
		*into = append(*into, s)
		return nil
	}
}

// Import adds subscribers as confirmed, and returns how many were new. One that is known changes only if it comes with rows.
func (db *DB) Import(ctx context.Context, all []subscribers.Subscriber, now int64) (added int, err error) {
	err = db.inTurn(ctx, func(t *turn) {
		var known []subscribers.Subscriber
		t.each(collectSubscribers(&known), selectSubscribers)
		isKnown := map[string]bool{}
		for _, s := range known {
			isKnown[s.Address] = true
		}
		var rows [][]any
		for _, s := range all {
			if !isKnown[s.Address] {
				added++
			}
			if !isKnown[s.Address] || s.Rows != nil {
				rows = append(rows, []any{rand.Text(), s.Address, subscribers.FormatRows(s.Rows), now})
			}
		}
		t.insert(insertSubscribers, rows)
	})
	return added, err
}

// Request notes that someone has asked for a subscription, and queues the message that asks to confirm it.
// It does nothing for a mailbox that has been asked lately. Whether the address is subscribed makes no difference.
func (db *DB) Request(ctx context.Context, wanted subscribers.Subscriber, message events.Message, now int64) error {
	const hour = 3600
	mailbox := wanted.Mailbox()
	var isOverLimit bool
	err := db.inTurn(ctx, func(t *turn) {
		t.forgetRequests(now)
		var lately int
		t.get(`SELECT count(*) FROM cluster_health_requests WHERE asked > $1`, []any{now - hour}, &lately)
		isOverLimit = lately >= subscribers.MaxRequestsPerHour
		var earlier string
		t.get(`SELECT token FROM cluster_health_requests WHERE mailbox = $1`, []any{mailbox}, &earlier)
		if earlier != "" || isOverLimit {
			return
		}
		token := rand.Text()
		t.exec(`INSERT INTO cluster_health_requests (token, mailbox, address, targets, asked) VALUES ($1, $2, $3, $4, $5)`,
			token, mailbox, wanted.Address, subscribers.FormatRows(wanted.Rows), now)
		t.enqueue(Confirmations, message, []string{token}, now)
	})
	if isOverLimit {
		return ErrTooManyRequests
	}
	return err
}

// forgetRequests deletes those that have not been confirmed in time.
func (t *turn) forgetRequests(now int64) {
	oldest := now - subscribers.ConfirmWithinSecs
	t.exec(`DELETE FROM cluster_health_deliveries WHERE recipient IN (SELECT token FROM cluster_health_requests WHERE asked <= $1)`, oldest)
	t.exec(`DELETE FROM cluster_health_requests WHERE asked <= $1`, oldest)
}

// Confirm carries out the request with a token, and reports whether the token is known.
func (db *DB) Confirm(ctx context.Context, token string, now int64) (isKnown bool, err error) {
	var found []subscribers.Subscriber
	err = db.inTurn(ctx, func(t *turn) {
		t.forgetRequests(now)
		t.each(collectSubscribers(&found), selectRequests+` WHERE token = $1 AND address <> ''`, token)
		if found == nil { // The button may have been pressed twice.
			t.each(collectSubscribers(&found), selectSubscribers+` WHERE token = $1`, token)
			return
		}
		// One who is subscribed keeps the old token, since the links in earlier mails must go on working.
		t.insert(insertSubscribers, [][]any{{token, found[0].Address, subscribers.FormatRows(found[0].Rows), now}})
		t.exec(`DELETE FROM cluster_health_deliveries WHERE recipient = $1`, token)
		t.exec(`DELETE FROM cluster_health_requests WHERE token = $1`, token)
	})
	return found != nil, err
}

// Unsubscribe deletes the address of a subscriber's or a request's token, with all that waits for it.
func (db *DB) Unsubscribe(ctx context.Context, token string) (found bool, err error) {
	err = db.inTurn(ctx, func(t *turn) {
		var address string
		t.get(`SELECT address FROM cluster_health_subscribers WHERE token = $1
			UNION SELECT address FROM cluster_health_requests WHERE token = $1`, []any{token}, &address)
		found = address != ""
		if !found {
			return
		}
		t.exec(`DELETE FROM cluster_health_deliveries WHERE recipient IN (
			SELECT token FROM cluster_health_subscribers WHERE address = $1 UNION SELECT token FROM cluster_health_requests WHERE address = $1)`, address)
		t.exec(`DELETE FROM cluster_health_subscribers WHERE address = $1`, address)
		t.exec(`UPDATE cluster_health_requests SET address = '', targets = '' WHERE address = $1`, address)
	})
	return found, err
}
