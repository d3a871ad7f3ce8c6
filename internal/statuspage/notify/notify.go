// Package notify sends the status page's events: to the team's webhooks, and by mail to subscribers.
//
// Two loops run on every replica, and share nothing but the database. One, in queue.go, puts each new event into the outbox,
// once for all replicas. The other, in send.go, takes deliveries from there, and notes how they went.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const (
	pollInterval = time.Second
	// logInterval is how often a failure that goes on is logged.
	logInterval = time.Minute
)

// Options configures a Notifier.
type Options struct {
	Site     html.Site // its Title, URL and Locale
	Webhooks []Webhook
	Mail     *Mail // nil if it is off

	DB      func() (*database.DB, error)
	Events  func() *events.List         // as the page has them now
	CatchUp func(context.Context) error // has Events take in what other replicas have posted

	Now        func() time.Time
	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// Channel is a way to reach people.
type Channel struct {
	Key    string // in the database
	Kind   string // "webhook", "mail" or "confirmation"
	Name   string // holds no part of a URL, which is a secret
	Format string // of a webhook
	Groups []notices.Target

	slots int // how many deliveries it sends at once
	send  func(context.Context, database.Delivery) *failure
}

const webhookKind = "webhook"

// failure is why a delivery has not arrived. Its text has no address and no secret.
type failure struct {
	text       string
	isGeneral  bool // the channel takes nothing from anyone
	isFinal    bool // there is no such recipient
	retryAfter time.Duration
}

// Notifier is safe for concurrent use.
type Notifier struct {
	opts     Options
	mailer   *mailer // nil if mail is off
	channels atomic.Pointer[[]Channel]
	queue    queue
	metrics  metrics
	stopped  chan struct{}
	loggedAt sync.Map // by the subject of a failure
}

// New returns a Notifier that sends nothing until Run.
func New(opts Options) (_ *Notifier, err error) {
	n := &Notifier{
		opts:    opts,
		queue:   newQueue(),
		metrics: newMetrics(opts.Registerer),
		stopped: make(chan struct{}),
	}
	if opts.Mail != nil {
		n.mailer, err = newMailer(*opts.Mail, opts.Site, opts.Now)
	}
	n.setChannels(opts.Webhooks)
	return n, err
}

// SetWebhooks replaces them. What there is by now counts as sent to a new one.
func (n *Notifier) SetWebhooks(ctx context.Context, hooks []Webhook) {
	n.setChannels(hooks)
	n.Queue(ctx)
}

func (n *Notifier) setChannels(hooks []Webhook) {
	var all []Channel
	for i, hook := range hooks {
		all = append(all, hook.channel(fmt.Sprint("webhook ", i+1), n.opts.Site))
	}
	if n.mailer != nil {
		// Requests to confirm have a connection of their own, so that they cannot hold up an incident's mail.
		all = append(all,
			Channel{Key: database.Mail, Kind: database.Mail, Name: "mail to subscribers", slots: mailConnections, send: n.mailer.send},
			Channel{Key: database.Confirmations, Kind: database.Confirmations, Name: "requests to confirm", slots: 1, send: n.mailer.send})
	}
	for _, channel := range all {
		n.metrics.add(channel.Kind)
	}
	n.channels.Store(&all)
}

// Channels returns the webhooks in the order of their file, and then those of mail.
func (n *Notifier) Channels() []Channel { return *n.channels.Load() }

// HasMail reports whether there can be subscribers.
func (n *Notifier) HasMail() bool { return n.mailer != nil }

// Run sends until ctx ends. It then gives what is on its way a moment to arrive, and needs the database until it returns.
func (n *Notifier) Run(ctx context.Context) {
	defer close(n.stopped)
	go n.keepQueueing(ctx)
	newSender(n).run(ctx)
}

// AwaitStop returns once Run has, after its context has ended. It does not wait for a disk that hangs.
func (n *Notifier) AwaitStop() {
	select {
	case <-n.stopped:
	case <-time.After(lastSend + time.Second):
	}
}

// withDB runs one step of a loop, and reports whether it has succeeded. A bug in it must not end the process, and so /health.
func (n *Notifier) withDB(ctx context.Context, step func(*database.DB) error) bool {
	db, err := n.opts.DB()
	if err != nil { // The page logs that.
		return false
	}
	err = panics.Catch(func() error { return step(db) })
	if err != nil && ctx.Err() == nil && n.mayLog("outbox") {
		n.opts.Logger.Error("delivery", "result", "failure", "error", err)
	}
	return err == nil
}

// mayLog keeps thousands of deliveries that fail from filling the log.
func (n *Notifier) mayLog(subject string) bool {
	value, _ := n.loggedAt.Load(subject)
	last, _ := value.(time.Time)
	if time.Since(last) < logInterval {
		return false
	}
	n.loggedAt.Store(subject, time.Now())
	return true
}
