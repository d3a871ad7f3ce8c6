package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Reach is how many get something.
type Reach struct{ Subscribers, Webhooks int }

// Reach returns how many get any of some events, if those are sent now.
func (n *Notifier) Reach(ctx context.Context, all []events.Event) (reach Reach, _ error) {
	now := n.opts.Now().Unix()
	for _, channel := range n.Channels() {
		news := slices.DeleteFunc(slices.Clone(all), func(e events.Event) bool { return !channel.gets(e, now) })
		switch {
		case len(news) == 0:
		case channel.Kind == webhookKind:
			reach.Webhooks++
		case channel.Kind == database.Mail:
			count, err := n.countSubscribers(ctx, news)
			if err != nil {
				return Reach{}, err
			}
			reach.Subscribers = count
		}
	}
	return reach, nil
}

func (n *Notifier) countSubscribers(ctx context.Context, news []events.Event) (count int, _ error) {
	db, err := n.opts.DB()
	if err != nil {
		return 0, err
	}
	all, err := db.Subscribers(ctx)
	for _, s := range all {
		if slices.ContainsFunc(news, func(e events.Event) bool { return e.Concerns(s.Rows) }) {
			count++
		}
	}
	return count, err
}

// Test sends a message through a channel at once, and says why if that fails. Only mail needs an address.
func (n *Notifier) Test(ctx context.Context, channel Channel, address string) error {
	const text = "This is a test from the desk. Nothing is wrong."
	id := ids.Of("test", rand.Text())
	failed := channel.send(ctx, database.Delivery{
		Token:   rand.Text(),
		Address: address,
		Message: &events.Message{
			ID:     id,
			Thread: id,
			First:  id,
			Kind:   events.Test,
			Status: "sent",
			Impact: notices.None.String(),
			At:     n.opts.Now().Unix(),
			Title:  "Test",
			Text:   text,
			HTML:   "<p>" + text + "</p>",
		},
	})
	if failed != nil {
		return errors.New(failed.text)
	}
	return nil
}
