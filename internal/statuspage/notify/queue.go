package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// tidySecs is how often the outbox is tidied, and told that the channels are still in use.
	tidySecs = 60
	// queuePatience is how long a post or a reload waits for the outbox. After that the loop does its work.
	queuePatience = 5 * time.Second
)

// queue is what a replica remembers between two looks at the events.
type queue struct {
	turn     chan struct{} // is held during one
	list     *events.List  // that the last was at
	channels *[]Channel
	tidiedAt int64
	since    map[string]int64 // when this process first had each group, by header
}

func newQueue() queue { return queue{turn: make(chan struct{}, 1), since: map[string]int64{}} }

func (n *Notifier) keepQueueing(ctx context.Context) {
	for ctx.Err() == nil {
		n.withDB(ctx, func(db *database.DB) error { return n.queueNews(ctx, db) })
		n.withDB(ctx, func(db *database.DB) error { return n.measure(ctx, db) })
		time.Sleep(pollInterval)
	}
}

// Queue puts what is new into the outbox, without waiting for the loop.
func (n *Notifier) Queue(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, queuePatience)
	defer cancel()
	n.withDB(ctx, func(db *database.DB) error { return n.queueNews(ctx, db) })
}

func (n *Notifier) queueNews(ctx context.Context, db *database.DB) error {
	q := &n.queue
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	now := n.opts.Now().Unix()
	channels := n.channels.Load()
	isTidy := now-q.tidiedAt < tidySecs
	if isTidy && q.list == n.opts.Events() && q.channels == channels {
		return nil
	}

	err := n.opts.CatchUp(ctx) // or a new channel would later take the desk's old notices for news
	if err != nil {
		return err
	}
	list := n.opts.Events()
	for header := range list.HasOutages {
		if q.since[header] == 0 {
			q.since[header] = now
		}
	}
	for _, channel := range *channels {
		if channel.Key == database.Confirmations {
			continue
		}
		err = q.follow(ctx, db, channel, list, now)
		if err != nil {
			return err
		}
	}
	q.list = list
	q.channels = channels
	if isTidy {
		return nil
	}
	return n.tidy(ctx, db, now)
}

// follow brings a channel's outbox from the last list to this one. It queues what is new, and corrects or withdraws what still waits.
func (q *queue) follow(ctx context.Context, db *database.DB, channel Channel, list *events.List, now int64) error {
	changes := channel.reads(list).Since(channel.reads(q.list), now)
	err := db.Tell(ctx, channel.Key, now, func(told database.Told) []database.Telling {
		return append(q.choose(channel, told, list, now), channel.ends(told, changes, now)...)
	})
	if err != nil || len(changes.Corrected)+len(changes.Gone) == 0 {
		return err
	}
	return db.Revise(ctx, channel.Key, changes.Corrected, changes.Gone)
}

// ends returns those of the ends in some changes whose start the channel has had.
func (c Channel) ends(told database.Told, changes events.Changes, now int64) (all []database.Telling) {
	for start, end := range changes.Ends {
		if told.Has(start) && end.IsNewTo(told.Has) && c.gets(end, now) {
			all = append(all, database.Telling{ID: end.ID, Expires: end.NewsUntil, Message: &end.Message})
		}
	}
	return all
}

// choose returns all that a channel is to have had, with the message of each event that it lacks and is to get.
func (q *queue) choose(channel Channel, told database.Told, list *events.List, now int64) (all []database.Telling) {
	// The outages of a group are fetched after a start, so what was there at first goes on arriving for a while.
	fetched := func(header string) ids.ID { return ids.Of("all outages of", header) }
	wasThere := func(e events.Event) bool {
		if e.Kind != events.Outage {
			return told.IsNew
		}
		header := e.Affects[0].Group
		return told.IsNew || !told.Has(fetched(header)) && e.At < q.since[header]
	}
	for _, event := range channel.reads(list).Events {
		telling := database.Telling{ID: event.ID, Expires: event.NewsUntil + snapshot.DaySecs}
		if event.IsUpdate {
			telling.Expires = timeline.Forever
		}
		if telling.Expires <= now {
			continue
		}
		if event.IsNewTo(told.Has) && channel.gets(event, now) && !wasThere(event) {
			telling.Message = new(event.SentAt(now))
		}
		all = append(all, telling)
		for _, id := range event.Includes {
			all = append(all, database.Telling{ID: id, Expires: telling.Expires})
		}
	}
	for header, hasAll := range list.HasOutages {
		if hasAll {
			all = append(all, database.Telling{ID: fetched(header), Expires: timeline.Forever})
		}
	}
	return all
}

// reads returns a list in the channel's language. Programs read the webhooks, so those are in English.
func (c Channel) reads(list *events.List) *events.List {
	if c.Kind == webhookKind || list == nil {
		return list
	}
	return list.ForReaders()
}

// gets reports whether an event is one for the channel at a time. Customers get only what the operator has written.
func (c Channel) gets(event events.Event, now int64) bool {
	return event.IsNews(now) && event.Concerns(c.Groups) && (c.Kind == webhookKind || event.Kind != events.Outage)
}

func (n *Notifier) tidy(ctx context.Context, db *database.DB, now int64) error {
	givenUp, err := db.Tidy(ctx, now)
	if err != nil {
		return err
	}
	n.queue.tidiedAt = now
	for _, channel := range n.Channels() {
		count := givenUp[channel.Key]
		if count > 0 {
			n.metrics.count(channel, resultGivenUp, count)
			n.opts.Logger.Error("delivery", "channel", channel.Name, "result", resultGivenUp, "error", fmt.Sprint("a day of tries has not got ", format.PlainCount(count, "message"), " through"))
		}
	}
	return nil
}

// Around makes a change to a notice, and has the outbox follow it before it returns.
func (n *Notifier) Around(ctx context.Context, change func() error) error {
	n.Queue(ctx) // or just after a first start, the change would count as having been there
	err := change()
	if err == nil {
		n.Queue(ctx)
	}
	return err
}
