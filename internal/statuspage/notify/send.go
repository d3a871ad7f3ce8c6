package notify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
)

const (
	// A replica holds a delivery under a lease, which it renews. Once it has crashed, another takes over.
	leaseSecs = 30
	renewSecs = 5
	// settleSecs is how long a replica that has had no database leaves the others to note what they have sent meanwhile.
	settleSecs = 20

	// The wait after a failure grows with a delivery's age, between these.
	minRetrySecs = 5
	maxRetrySecs = 300
	// restSecs is how long a slot stays empty after its channel has failed as a whole.
	// So a server that is down is not tried for each subscriber, and one that takes few connections gets few.
	restSecs = 10

	// lastSend is how long a shutdown waits for the deliveries that are on their way. It is longer than webhookTimeout.
	lastSend = 12 * time.Second
)

// sender is the loop that sends. It alone talks to the database, so that many deliveries share one commit.
// It takes only what it can send at once, and so a crash repeats no more than that.
type sender struct {
	*Notifier
	outcomes chan outcome

	held    map[database.DeliveryKey]bool // on their way
	tried   []database.Delivery           // whose outcome the database lacks
	resting map[string][]int64            // until when, by channel

	renewedAt   int64
	steadySince int64 // since when the database has answered, or 0
}

type outcome struct {
	database.Delivery
	channel Channel
	failure *failure
}

func newSender(n *Notifier) *sender {
	return &sender{
		Notifier: n,
		outcomes: make(chan outcome, mailConnections),
		held:     map[database.DeliveryKey]bool{},
		resting:  map[string][]int64{},
	}
}

func (s *sender) run(ctx context.Context) {
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastSend, cancel) })
	for ctx.Err() == nil {
		s.exchange(work, s.Channels())
		s.await(ctx)
	}
	for len(s.held)+len(s.tried) > 0 && work.Err() == nil {
		s.exchange(work, nil)
		if len(s.held)+len(s.tried) > 0 {
			s.await(work)
		}
	}
}

// await notes the outcomes that there are, once there is one or it is time to poll.
func (s *sender) await(ctx context.Context) {
	select {
	case first := <-s.outcomes:
		s.note(first)
		for range len(s.outcomes) {
			s.note(<-s.outcomes)
		}
	case <-ctx.Done():
	case <-time.After(pollInterval):
		if s.mailer != nil {
			go s.mailer.server.hangUp()
		}
	}
}

// exchange tells the database what has happened, and starts the deliveries that some channels have room for.
func (s *sender) exchange(ctx context.Context, channels []Channel) {
	now := s.opts.Now().Unix()
	e := database.Exchange{Now: now, Tried: s.tried, Room: s.room(channels, now), Lease: now + leaseSecs, Orphans: 1}
	if s.steadySince != 0 && now-s.steadySince >= settleSecs {
		e.Orphans = now
	}
	isRenewal := now-s.renewedAt >= renewSecs
	if isRenewal {
		e.Held = slices.Collect(maps.Keys(s.held))
	}
	var taken []database.Delivery
	ok := s.withDB(ctx, func(db *database.DB) (err error) {
		taken, err = db.Exchange(ctx, e)
		return err
	})
	hasHung := s.opts.Now().Unix()-now >= renewSecs
	if !ok || hasHung {
		s.steadySince = 0
	} else if s.steadySince == 0 {
		s.steadySince = now
	}
	if !ok {
		return
	}
	s.tried = nil
	if isRenewal {
		s.renewedAt = now
	}
	for _, delivery := range taken {
		channel := channels[slices.IndexFunc(channels, func(c Channel) bool { return c.Key == delivery.Channel })]
		s.held[delivery.DeliveryKey] = true
		go s.deliver(ctx, channel, delivery)
	}
}

// room returns the free slots of the channels that have any.
func (s *sender) room(channels []Channel, now int64) map[string]int {
	room := map[string]int{}
	for _, c := range channels {
		s.resting[c.Key] = slices.DeleteFunc(s.resting[c.Key], func(until int64) bool { return until <= now })
		room[c.Key] = c.slots - len(s.resting[c.Key])
	}
	for key := range s.held {
		room[key.Channel]--
	}
	maps.DeleteFunc(room, func(_ string, free int) bool { return free <= 0 })
	return room
}

func (s *sender) deliver(ctx context.Context, channel Channel, delivery database.Delivery) {
	result := outcome{Delivery: delivery, channel: channel}
	err := panics.Catch(func() error {
		result.failure = channel.send(ctx, delivery)
		return nil
	})
	if err != nil {
		result.failure = &failure{text: err.Error()}
	}
	select {
	case s.outcomes <- result:
	case <-ctx.Done():
	}
}

// note takes in how a delivery has gone.
func (s *sender) note(o outcome) {
	now := s.opts.Now().Unix()
	result := resultSuccess
	o.Error = ""
	if o.failure != nil {
		result = resultFailure
		o.Error = o.failure.text
		wait := min(max((now-o.Queued)/2, minRetrySecs), maxRetrySecs)
		o.Due = now + max(wait, int64(o.failure.retryAfter.Seconds()))
	}
	switch {
	case o.failure == nil:
	case o.failure.isFinal:
		result = resultGivenUp
		o.GivenUp = now
	case o.failure.isGeneral:
		result = resultUnreachable
		s.resting[o.Channel] = append(s.resting[o.Channel], now+restSecs)
	}
	delete(s.held, o.DeliveryKey)
	s.tried = append(s.tried, o.Delivery)
	s.metrics.count(o.channel, result, 1)
	if o.failure != nil && s.mayLog(o.Channel) {
		s.opts.Logger.Warn("delivery", "channel", o.channel.Name, "result", result, "error", o.Error)
	}
}
