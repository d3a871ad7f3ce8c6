package notify

import (
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

func TestKeptMailIsInThePagesLanguageAndAWebhookInEnglish(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, err := w.db.Import(t.Context(), []subscribers.Subscriber{{Address: "ann@example.com"}}, w.now.Load())
	must(t, err)
	w.language, err = locale.Load("de")
	must(t, err)
	s := w.start(&Mail{Server: &url.URL{Scheme: "smtp", Host: "127.0.0.1:0"}, From: &mail.Address{Address: "status@example.com"}}, newReceiver(t).Webhook)
	w.add(events.Incident, "n", 0)
	for _, texts := range [][2]string{{"first", "zuerst"}, {"corrected", "berichtigt"}} {
		must(t, s.Around(t.Context(), func() error {
			w.list = &events.List{Events: slices.Clone(w.list.Events), Translated: &events.List{Events: slices.Clone(w.list.Events)}}
			w.list.Events[0].Text = texts[0]
			w.list.Translated.Events[0].Text = texts[1]
			return nil
		}))
	}
	take := func(channel string) database.Delivery {
		taken, err := w.db.Exchange(t.Context(), database.Exchange{Room: map[string]int{channel: 1}, Lease: 1, Orphans: 1})
		must(t, err)
		return taken[0]
	}
	expect(t, take(s.Channels()[0].Key).Message.Text, "corrected")
	message, err := s.mailer.write(take(database.Mail))
	must(t, err)
	for _, part := range message.GetParts() {
		text, err := part.GetContent()
		must(t, err)
		for _, want := range []string{"15. Jan. 2027, 08:00 UTC", "Auf der Statusseite ansehen", "weil Sie Status abonniert haben", "Abbestellen"} {
			expect(t, strings.Contains(string(text), want), true)
		}
		expect(t, strings.Contains(string(text), "berichtigt") || strings.Contains(string(text), `lang="de"`), true)
	}
}
