package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// world is a database, a list of events and a clock, which replicas share.
type world struct {
	t    *testing.T
	db   *database.DB
	list *events.List
	now  atomic.Int64
	log  strings.Builder

	language locale.Locale
}

func newWorld(t *testing.T) *world {
	location, err := database.ParseLocation(testbed.Database(t))
	must(t, err)
	w := &world{t: t, list: &events.List{HasOutages: map[string]bool{"A": true}}}
	w.now.Store(1_800_000_000)
	w.db, err = database.Open(t.Context(), location)
	must(t, err)
	t.Cleanup(w.db.Close)
	return w
}

// add puts an event into the list that is some seconds old, and is about any rows of the group A.
func (w *world) add(kind, title string, age int64, names ...string) *events.Event {
	at := w.now.Load() - age
	event := events.Event{
		Message: events.Message{
			ID: ids.Of(title), Thread: ids.Of("thread"), First: ids.Of("first"), Kind: kind, Status: "began", Notice: title,
			Title: title, At: at, IsPageWide: names == nil,
		},
		NewsUntil: at + 86400,
		IsUpdate:  kind == events.Incident,
	}
	for _, name := range names {
		event.Affects = append(event.Affects, notices.Target{Group: "A", Name: name})
	}
	w.list = &events.List{Events: append(w.list.Events, event), HasOutages: w.list.HasOutages}
	return &w.list.Events[len(w.list.Events)-1]
}

// start returns a replica that has had its first look at the events.
func (w *world) start(mail *Mail, hooks ...Webhook) *sender {
	n, err := New(Options{
		Site:       html.Site{Locale: w.language, Title: "Status", URL: "https://status.example.com/"},
		Webhooks:   hooks,
		Mail:       mail,
		DB:         func() (*database.DB, error) { return w.db, nil },
		Events:     func() *events.List { return w.list },
		CatchUp:    func(context.Context) error { return nil },
		Now:        func() time.Time { return time.Unix(w.now.Load(), 0) },
		Logger:     slog.New(slog.NewTextHandler(&w.log, nil)),
		Registerer: prometheus.NewRegistry(),
	})
	must(w.t, err)
	s := newSender(n)
	must(w.t, s.queueNews(w.t.Context(), w.db))
	return s
}

// after lets some seconds pass, and then has each replica do all that it can.
func (w *world) after(secs int64, replicas ...*sender) {
	w.t.Helper()
	w.now.Add(secs)
	for _, s := range replicas {
		must(w.t, s.queueNews(w.t.Context(), w.db))
		for s.exchange(w.t.Context(), s.Channels()); len(s.held) > 0; s.exchange(w.t.Context(), s.Channels()) {
			s.note(<-s.outcomes)
		}
		expect(w.t, len(s.tried), 0)
	}
}

func (w *world) backlog(key string) string {
	all, err := w.db.Backlogs(w.t.Context())
	must(w.t, err)
	return fmt.Sprintf("%d waiting, %d failing, %d given up", all[key].Waiting, all[key].Failing, all[key].GivenUp)
}

// receiver is the other end of a webhook.
type receiver struct {
	Webhook
	status atomic.Int32
	mu     sync.Mutex
	titles []string
	header http.Header
	body   []byte
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.header = request.Header
		r.body, _ = io.ReadAll(request.Body)
		var got jsonBody
		_ = json.Unmarshal(r.body, &got)
		r.titles = append(r.titles, got.Data.Title)
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "20")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(server.Close)
	r.Webhook = Webhook{URL: server.URL + "/s3cret", Format: JSON}
	return r
}

// take returns the titles of what has been sent to it since the last call.
func (r *receiver) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.titles = nil }()
	return strings.Join(r.titles, " ")
}

func TestKeptEventsAreSentOnceAndOnlyIfTheyAreNews(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := newReceiver(t)
	w.add(events.Incident, "before", 0)
	a := w.start(nil, hook.Webhook)
	b := w.start(nil, hook.Webhook)
	w.add(events.Incident, "backdated", 7200)
	w.add(events.Incident, "old", 86400)
	w.add(events.Incident, "quiet", 0).IsQuiet = true
	w.add(events.Outage, "down", 60, "x")
	w.after(1, a, b)
	expect(t, hook.take(), "backdated down")

	w.now.Add(3 * 86400)
	for i := range 4 { // Each update is corrected.
		w.list.Events[i].IsQuiet = false
		w.list.Events[i].NewsUntil = w.now.Load() + 86400
	}
	w.add(events.Outage, "while-stopped", 3600, "x")
	restarted := w.start(nil, hook.Webhook)
	w.after(1, restarted, a)
	expect(t, hook.take(), "while-stopped")

	joiner := newReceiver(t)
	other := newReceiver(t)
	other.Groups = []notices.Target{{Group: "B"}}
	restarted.SetWebhooks(t.Context(), []Webhook{hook.Webhook, joiner.Webhook, other.Webhook})
	w.add(events.Incident, "of-a", 0, "x")
	w.add(events.Incident, "of-all", 0)
	w.after(1, a, restarted) // The first has not been reloaded yet.
	expect(t, hook.take()+"; "+joiner.take()+"; "+other.take(), "of-a of-all; of-a of-all; of-all")
}

func TestKeptOutagesThatAFirstStartFetchesCountAsSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := newReceiver(t)
	w.list.HasOutages["A"] = false
	s := w.start(nil, hook.Webhook)
	w.now.Add(120)
	w.add(events.Outage, "this-morning", 7200, "x")
	w.add(events.Outage, "since-the-start", 60, "x")
	w.list.HasOutages["A"] = true
	w.after(1, s)
	w.add(events.Outage, "found-late", 600, "x")
	w.after(1, s)
	expect(t, hook.take(), "since-the-start found-late")
}

func TestKeptWebhookThatIsDownIsTriedForADayInOrderAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	down := newReceiver(t)
	well := newReceiver(t)
	down.status.Store(http.StatusFound)
	s := w.start(nil, down.Webhook, well.Webhook)
	key := s.Channels()[0].Key
	w.add(events.Incident, "1", 0)
	w.after(0, s)
	w.after(19, s)
	expect(t, down.take(), "1")
	w.now.Add(3600)
	w.add(events.Incident, "2", 0)
	w.add(events.Incident, "3", 0)
	w.add(events.Incident, "deleted", 0)
	w.after(0, s)
	expect(t, down.take()+"; "+well.take(), "1; 1 2 3 deleted")
	must(t, s.Around(t.Context(), func() error {
		w.list = &events.List{Events: w.list.Events[:3]}
		return nil
	}))
	w.list = &events.List{Events: slices.Clone(w.list.Events)} // as an edit of the file does
	w.list.Events[2].Title = "corrected"
	w.after(0, s)
	expect(t, w.backlog(key), "3 waiting, 1 failing, 0 given up")

	w.after(86400-3619-60, s)
	expect(t, down.take(), "1")
	down.status.Store(http.StatusOK)
	w.after(60, s)
	expect(t, down.take(), "2 corrected")
	expect(t, w.backlog(key), "0 waiting, 0 failing, 1 given up")
	expect(t, strings.Contains(w.log.String(), "it answers 302 Found"), true)
	expect(t, strings.Contains(w.log.String(), "s3cret") || strings.Contains(w.log.String(), "127.0.0.1"), false)

	s.SetWebhooks(t.Context(), nil)
	w.after(601, s)
	expect(t, w.backlog(key), "0 waiting, 0 failing, 0 given up")
}

func TestKeptDeliveryThatIsWithdrawnOnItsWayIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := newReceiver(t)
	hook.status.Store(http.StatusBadGateway)
	s := w.start(nil, hook.Webhook)
	w.add(events.Incident, "deleted", 0)
	s.Queue(t.Context())
	s.exchange(t.Context(), s.Channels())
	must(t, s.Around(t.Context(), func() error {
		w.list = &events.List{}
		return nil
	}))
	w.after(0, s)
	expect(t, hook.take(), "deleted")
	w.after(maxRetrySecs, s)
	expect(t, hook.take(), "")
	expect(t, w.backlog(s.Channels()[0].Key), "0 waiting, 0 failing, 0 given up")
}

func TestKeptOutageThatANoticeLeavesOutGetsOneEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := newReceiver(t)
	a := w.start(nil, hook.Webhook)
	b := w.start(nil, hook.Webhook)
	for _, name := range []string{"false-alarm", "over", "gone-otherwise"} {
		start := w.add(events.Outage, name, 600, name)
		start.During.From = start.At
		start.Unless = ids.Of("end of " + name)
	}
	w.add(events.Outage, "end of over", 60, "over").Status = "ended"
	w.after(0, a, b)
	expect(t, hook.take(), "false-alarm over gone-otherwise end of over")

	w.list = &events.List{HasOutages: w.list.HasOutages, Posts: []notices.Post{{Notice: notices.Notice{
		ID:        "prober",
		Title:     "Our prober",
		Affects:   []notices.Target{{Group: "A", Name: "false-alarm"}, {Group: "A", Name: "over"}},
		Disregard: timeline.Period{From: w.now.Load() - 600, To: w.now.Load()},
	}}}}
	w.after(1, a, b)
	expect(t, hook.take(), "false-alarm")
	var got jsonBody
	must(t, json.Unmarshal(hook.body, &got))
	expect(t, got.Type+" "+got.Data.Thread+" "+got.Data.Text, "outage.ended "+ids.Of("thread").Short()+" A notice leaves it out of the figures: Our prober")
}

func TestKeptDeliveryIsTakenOverOnlyFromAReplicaThatHasCrashed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := newReceiver(t)
	a := w.start(nil, hook.Webhook)
	b := w.start(nil, hook.Webhook)
	w.after(0, a, b)
	w.add(events.Incident, "1", 0)
	w.add(events.Incident, "2", 0)
	a.Queue(t.Context())
	a.exchange(t.Context(), a.Channels())
	<-a.outcomes // which it never notes
	firstID := hook.header.Get("Webhook-Id")
	for range 10 {
		w.after(20, b)
		a.exchange(t.Context(), a.Channels())
	}
	expect(t, hook.take(), "1")

	// The database was away from both, and the other has it back first.
	b.steadySince = 0
	w.after(100, b)
	w.after(settleSecs-1, b)
	expect(t, hook.take(), "")
	hook.status.Store(http.StatusBadGateway)
	w.after(1, b)
	expect(t, hook.header.Get("Webhook-Id"), firstID)
	hook.status.Store(http.StatusOK)
	w.after(maxRetrySecs, b)
	expect(t, hook.take(), "1 1 2")
}

func TestKeptBodiesAreSignedAndCannotPing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	signed := newReceiver(t)
	slack := newReceiver(t)
	slack.Format = Slack
	var err error
	signed.Signer, err = standardwebhooks.NewWebhook("whsec_c2VjcmV0IG9mIHRoZSB0ZXN0")
	must(t, err)
	s := w.start(nil, signed.Webhook, slack.Webhook)
	event := w.add(events.Outage, "<!channel> & *x*", 0, "x")
	event.Text = "<@U1> @here, write to help@example.com"
	event.Path = "#outages"
	event.During.From = event.At
	w.after(0, s)

	must(t, signed.Signer.Verify(signed.body, signed.header))
	expect(t, string(signed.body), fmt.Sprintf(`{"type":"outage.began","timestamp":"2027-01-15T08:00:00Z","data":{"id":%q,"thread":%q,"notice":"<!channel> & *x*",`+
		`"page":"Status","title":"<!channel> & *x*","status":"began","impact":"","start":"2027-01-15T08:00:00Z","end":null,`+
		`"text":"<@U1> @here, write to help@example.com","html":"","affects":[{"group":"A","name":"x"}],"url":"https://status.example.com/#outages"}}`,
		signed.header.Get("Webhook-Id"), event.Thread.Short()))
	expect(t, string(slack.body), `{"text":"[Status] &lt;!channel&gt; &amp; *x*\n&lt;@U1&gt; @`+"\u200b"+`here, write to help@example.com\nhttps://status.example.com/#outages","mrkdwn":false}`)
	expect(t, slack.header.Get("Webhook-Signature"), "")
}
