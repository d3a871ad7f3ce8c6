package html

import (
	"io"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// The addresses of subscriptions, from the front page. The last two are in mails, and so must never change.
const (
	SubscribePath   = "subscribe"
	ConfirmPath     = "confirm"
	UnsubscribePath = "unsubscribe"
)

// SubscribeForm is what a visitor has filled in.
type SubscribeForm struct {
	Email string
	Rows  []notices.Target // which the page must have
	Fault string
}

// subscribePage is what subscribe.html shows.
type subscribePage struct {
	ui.Frame
	SubscribeForm
	Groups    []BoxGroup
	IsWhole   bool
	Feed, URL string
}

// Subscribe writes the ways to hear of news: the feed, and with mail a form on which rows can be chosen.
func (r Renderer) Subscribe(w io.Writer, overview *status.Overview, form SubscribeForm) error {
	groups, isWhole := Picker(r.Locale, overview, form.Rows)
	return r.subscribe.Execute(w, subscribePage{
		Frame:         r.stillFrame(r.Say("Subscribe"), overview.State()),
		SubscribeForm: form,
		Groups:        groups,
		IsWhole:       isWhole,
		Feed:          r.Link("feed.atom"),
		URL:           r.URL,
	})
}

// Step is a page on the way into a subscription, or out of it.
type Step struct {
	Heading, Text  string
	Action, Button string // empty in the last step
}

// Step writes one.
func (r Renderer) Step(w io.Writer, step Step) error {
	return r.step.Execute(w, struct {
		ui.Frame
		Step
	}{r.stillFrame(step.Heading, status.Unknown), step})
}
