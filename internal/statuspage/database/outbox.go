package database

import (
	"context"
	"database/sql"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// The channels that are no webhooks.
const (
	Mail          = "mail" // to subscribers
	Confirmations = "confirmation"
)

const (
	// trySecs is how long a delivery is tried.
	trySecs = snapshot.DaySecs
	// rememberSecs is how long one that was given up stays listed, and how long a service may be stopped and still catch up.
	rememberSecs = 7 * snapshot.DaySecs
	// removalSecs is how long a channel outlives its place in the settings, since those of replicas differ during a rollout.
	removalSecs = 600
)

// Told is what a channel has had.
type Told struct {
	IsNew bool // so all that there is now counts as told
	ids   map[string]bool
}

// Has reports whether the channel has had something.
func (t Told) Has(id ids.ID) bool { return t.ids[id.URN()] }

// Telling is something that a channel is to have had.
type Telling struct {
	ID      ids.ID
	Expires int64           // from when it need not be remembered
	Message *events.Message // nil if it only counts as told
}

// Tell queues for a channel what it lacks of the tellings that choose gives. Replicas take turns at this, and so none queues what another has.
func (db *DB) Tell(ctx context.Context, channel string, now int64, choose func(Told) []Telling) error {
	return db.inTurn(ctx, func(t *turn) {
		var seen int64
		t.get(`SELECT seen FROM cluster_health_channels WHERE channel = $1`, []any{channel}, &seen)
		t.exec(`INSERT INTO cluster_health_channels (channel, seen) VALUES ($1, $2) ON CONFLICT (channel) DO UPDATE SET seen = excluded.seen`, channel, now)
		told := Told{IsNew: seen < now-rememberSecs, ids: map[string]bool{}}
		t.each(func(rows *sql.Rows) error {
			var id string
			err := rows.Scan(&id)
			told.ids[id] = true
			return err
		}, `SELECT id FROM cluster_health_told WHERE channel = $1`, channel)

		var rows [][]any
		for _, telling := range choose(told) {
			if told.Has(telling.ID) {
				continue
			}
			told.ids[telling.ID.URN()] = true
			rows = append(rows, []any{channel, telling.ID.URN(), telling.Expires})
			if telling.Message != nil {
				t.enqueue(channel, *telling.Message, t.recipients(channel, *telling.Message), now)
			}
		}
		t.insert(`INSERT INTO cluster_health_told (channel, id, expires) VALUES %s`, rows)
	})
}

func (t *turn) recipients(channel string, message events.Message) (tokens []string) {
	if channel != Mail {
		return []string{""}
	}
	var all []subscribers.Subscriber
	t.each(collectSubscribers(&all), selectSubscribers)
	for _, s := range all {
		if message.Concerns(s.Rows) {
			tokens = append(tokens, s.Token)
		}
	}
	return tokens
}

func (t *turn) enqueue(channel string, message events.Message, recipients []string, now int64) {
	// The time keeps a new message from the place of one that has been deleted, and may still be on its way.
	const placesPerSecond = 1_000_000
	var last int64
	t.get(`SELECT coalesce(max(place), 0) FROM cluster_health_messages`, nil, &last)
	place := max(last+1, now*placesPerSecond)
	t.exec(`INSERT INTO cluster_health_messages (place, id, data) VALUES ($1, $2, $3)`, place, message.ID.URN(), encode(storedMessage(message)))
	rows := make([][]any, len(recipients))
	for i, recipient := range recipients {
		rows[i] = []any{channel, recipient, place, now}
	}
	t.insert(`INSERT INTO cluster_health_deliveries (channel, recipient, place, queued) VALUES %s`, rows)
}

// Revise changes the deliveries of a channel that have not gone out yet: it corrects those of some events, by the id that each has had, and deletes those of others.
func (db *DB) Revise(ctx context.Context, channel string, corrected map[ids.ID]events.Message, withdrawn []ids.ID) error {
	return db.inTurn(ctx, func(t *turn) {
		for id, message := range corrected {
			t.exec(`UPDATE cluster_health_messages SET id = $1, data = $2 WHERE id = $3 AND place IN (SELECT place FROM cluster_health_deliveries WHERE channel = $4)`,
				message.ID.URN(), encode(storedMessage(message)), id.URN(), channel)
		}
		for _, id := range withdrawn {
			t.exec(`DELETE FROM cluster_health_deliveries WHERE channel = $1 AND place IN (SELECT place FROM cluster_health_messages WHERE id = $2)`, channel, id.URN())
		}
	})
}

// Tidy deletes what is too old to keep, and gives up the deliveries that have had their time. It returns how many, by channel.
func (db *DB) Tidy(ctx context.Context, now int64) (givenUp map[string]int, err error) {
	givenUp = map[string]int{}
	err = db.inTurn(ctx, func(t *turn) {
		t.forgetRequests(now)
		for _, table := range []string{"deliveries", "told", "channels"} {
			t.exec(`DELETE FROM cluster_health_`+table+` WHERE channel IN (SELECT channel FROM cluster_health_channels WHERE seen < $1)`, now-removalSecs)
		}
		t.each(func(rows *sql.Rows) error {
			var channel string
			err := rows.Scan(&channel)
			givenUp[channel]++
			return err
		}, `UPDATE cluster_health_deliveries SET given_up = $1 WHERE given_up = 0 AND lease < $1 AND queued <= $2 RETURNING channel`, now, now-trySecs)
		t.exec(`DELETE FROM cluster_health_deliveries WHERE given_up > 0 AND given_up < $1`, now-rememberSecs)
		t.exec(`DELETE FROM cluster_health_told WHERE expires < $1`, now)
		t.exec(`DELETE FROM cluster_health_messages WHERE place NOT IN (SELECT DISTINCT place FROM cluster_health_deliveries)`)
	})
	return givenUp, err
}
