package database

import (
	"context"
	"database/sql"

	"github.com/cluster-health/cluster-health/internal/statuspage/events"
)

// Delivery is one message for one recipient.
type Delivery struct {
	DeliveryKey
	Message *events.Message
	Address string // of a mail
	Token   string // that unsubscribes it. That of a change lasts longer than the request's own.
	Queued  int64

	// These tell of the last try. Error is empty if that has succeeded, or if there has been none.
	Error   string
	Due     int64 // when the next is
	GivenUp int64 // when there was to be no next, or 0
}

// DeliveryKey tells a delivery from all others.
type DeliveryKey struct {
	Channel   string
	Recipient string // a token, or empty for a webhook
	Place     int64
}

const isDelivery = ` WHERE channel = $1 AND recipient = $2 AND place = $3`

// isNext holds for a delivery d that may be sent at $1, if no lease from $2 on counts as over. A recipient gets one at a time, in order.
const isNext = `d.given_up = 0 AND d.due <= $1 AND d.lease < $2 AND NOT EXISTS (SELECT 1 FROM cluster_health_deliveries e
	WHERE e.recipient = d.recipient AND e.channel = d.channel AND e.place < d.place AND e.given_up = 0)`

// Exchange is what a replica has to say about its deliveries, and how many more it can take.
type Exchange struct {
	Now   int64
	Tried []Delivery
	Held  []DeliveryKey  // are still being sent, and get a new lease
	Room  map[string]int // by channel
	// Lease is until when those that it holds or takes are its own. It takes those of others whose lease has ended before Orphans.
	Lease, Orphans int64
}

// Exchange notes how deliveries have gone, and returns the next ones to send. With nothing to do, it does not write.
func (db *DB) Exchange(ctx context.Context, e Exchange) (taken []Delivery, err error) {
	hasWork := len(e.Tried)+len(e.Held) > 0
	if !hasWork {
		err = db.each(ctx, func(*sql.Rows) error {
			hasWork = true
			return nil
		}, `SELECT 1 FROM cluster_health_deliveries d WHERE `+isNext+` LIMIT 1`, e.Now, e.Orphans)
	}
	if !hasWork || err != nil {
		return nil, db.explain(err)
	}
	err = db.inTurn(ctx, func(t *turn) {
		for _, d := range e.Tried {
			if d.Error == "" {
				t.exec(`DELETE FROM cluster_health_deliveries`+isDelivery, d.Channel, d.Recipient, d.Place)
			} else {
				t.exec(`UPDATE cluster_health_deliveries SET lease = 0, error = $4, due = $5, given_up = $6`+isDelivery, d.Channel, d.Recipient, d.Place, d.Error, d.Due, d.GivenUp)
			}
		}
		for _, key := range e.Held {
			t.lease(key, e.Lease)
		}
		for channel, room := range e.Room {
			taken = append(taken, t.deliveries(isNext+` AND d.channel = $3 ORDER BY d.place LIMIT $4`, e.Now, e.Orphans, channel, room)...)
		}
		for _, d := range taken {
			t.lease(d.DeliveryKey, e.Lease)
		}
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

func (t *turn) lease(key DeliveryKey, until int64) {
	t.exec(`UPDATE cluster_health_deliveries SET lease = $4`+isDelivery, key.Channel, key.Recipient, key.Place, until)
}

// deliveries returns those for which a condition on d holds.
func (t *turn) deliveries(condition string, args ...any) (all []Delivery) {
	t.each(func(rows *sql.Rows) error {
		var d Delivery
		err := rows.Scan(&d.Channel, &d.Recipient, &d.Place, &d.Queued, &d.Error, &d.Due, &d.GivenUp, &d.Address, &d.Token)
		all = append(all, d)
		return err
	}, `SELECT channel, recipient, place, queued, error, due, given_up, coalesce(
			(SELECT address FROM cluster_health_subscribers WHERE token = d.recipient),
			(SELECT address FROM cluster_health_requests WHERE token = d.recipient), ''), coalesce(
			(SELECT s.token FROM cluster_health_subscribers s JOIN cluster_health_requests r USING (address) WHERE r.token = d.recipient), recipient)
		FROM cluster_health_deliveries d WHERE `+condition, args...)
	messages := map[int64]*events.Message{}
	for i := range all {
		all[i].Message = t.message(all[i].Place, messages)
	}
	return all
}

// Failures returns the newest deliveries of a channel that have failed, whether they are still tried or not.
func (db *DB) Failures(ctx context.Context, channel string, limit int) (all []Delivery, err error) {
	err = db.inTurn(ctx, func(t *turn) {
		all = t.deliveries(`d.channel = $1 AND (d.error <> '' OR d.given_up > 0) ORDER BY d.place DESC LIMIT $2`, channel, limit)
	})
	return all, err
}

// Backlog is what has not arrived through one channel.
type Backlog struct {
	Waiting int
	Failing int   // of those that wait
	Oldest  int64 // when the first that waits was queued, or 0
	GivenUp int
}

// Backlogs returns that of each channel that has one.
func (db *DB) Backlogs(ctx context.Context) (map[string]Backlog, error) {
	all := map[string]Backlog{}
	err := db.each(ctx, func(rows *sql.Rows) error {
		var channel string
		var b Backlog
		err := rows.Scan(&channel, &b.Waiting, &b.Failing, &b.Oldest, &b.GivenUp)
		all[channel] = b
		return err
	}, `SELECT channel, count(*) FILTER (WHERE given_up = 0), count(*) FILTER (WHERE given_up = 0 AND error <> ''),
		coalesce(min(queued) FILTER (WHERE given_up = 0), 0), count(*) FILTER (WHERE given_up > 0)
		FROM cluster_health_deliveries GROUP BY channel`)
	return all, db.explain(err)
}
