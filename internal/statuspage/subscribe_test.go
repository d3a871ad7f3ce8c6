package statuspage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

func withMail(t *testing.T) *replica {
	group := nodesGroup(upQuery)
	group.Display.Rows = []status.Listing{{Name: "api", Title: "API"}, {Name: "secret", Hide: true}}
	location := newDatabase(t)
	r := newReplicaWith(t, noStore(), func(o *Options) {
		o.Title = "Status"
		o.Database = location
		o.HasMail = true
	}, group)
	t.Cleanup(r.keeper.Close)
	return r.syncAt(0)
}

func (r *replica) post(path string, form url.Values) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, request)
	return reply
}

func (r *replica) ask(address string, names ...string) *httptest.ResponseRecorder {
	form := url.Values{"email": {address}}
	for _, name := range names {
		form.Add("rows", html.TargetValue(notices.Target{Group: "Nodes", Name: name}))
	}
	return r.post("/subscribe", form)
}

// confirmations takes those that wait to be sent.
func (r *replica) confirmations() []database.Delivery {
	all, err := r.keeper.DB().Exchange(r.t.Context(), database.Exchange{Room: map[string]int{database.Confirmations: 1000}, Lease: 1, Orphans: 1})
	must(r.t, err)
	return all
}

func (r *replica) subscribers() string {
	all, err := r.keeper.DB().Subscribers(r.t.Context())
	must(r.t, err)
	return join(all, func(s subscribers.Subscriber) string { return fmt.Sprint(s.Address, s.Rows) })
}

func TestKeptSubscriptionChangesOnlyByAPostOfItsOwnersToken(t *testing.T) {
	t.Parallel()
	r := withMail(t)
	stranger := r.ask("Buy now <Ann@example.com>")
	r.ask("ann@example.com", "api")
	r.ask("a.nn+again@example.com")
	asked := r.confirmations()
	expect(t, fmt.Sprint(stranger.Code, len(asked), asked[0].Address), "200 1ann@example.com")
	first := "?token=" + asked[0].Recipient
	expect(t, strings.Contains(string(r.get("/confirm"+first)), `action="./confirm`+first), true)
	expect(t, r.subscribers(), "")
	expect(t, r.post("/confirm"+first, nil).Code, 200)
	expect(t, r.post("/confirm"+first, nil).Code, 200)
	r.get("/unsubscribe" + first)
	expect(t, r.subscribers(), "ann@example.com[]")

	expect(t, r.ask("ann@example.com", "api").Body.String(), stranger.Body.String())
	expect(t, r.subscribers(), "ann@example.com[]")
	change := r.confirmations()[0]
	expect(t, strings.Contains(change.Message.Text, "only about: API (Nodes)."), true)
	r.post("/confirm?token="+change.Recipient, nil)
	expect(t, r.subscribers(), "ann@example.com[{Nodes api}]")
	expect(t, change.Token, asked[0].Recipient)
	expect(t, strings.Contains(r.post("/unsubscribe?token="+change.Recipient, nil).Body.String(), "belongs to no subscription"), true)
	expect(t, strings.Contains(r.post("/unsubscribe"+first, url.Values{"List-Unsubscribe": {"One-Click"}}).Body.String(), "You are unsubscribed"), true)
	expect(t, r.subscribers(), "")
	expect(t, r.post("/confirm"+first, nil).Code, 404)
}

func TestKeptRequestsAreLimitedAndForgotten(t *testing.T) {
	t.Parallel()
	r := withMail(t)
	r.ask("silent@example.com")
	silent := r.confirmations()[0].Recipient
	r.ask("declines@example.com")
	declines := r.confirmations()[0].Recipient
	r.post("/unsubscribe?token="+declines, nil)
	expect(t, r.post("/confirm?token="+declines, nil).Code, 404)

	r.now = r.now.Add(23 * time.Hour)
	r.ask("silent@example.com")
	r.ask("declines@example.com")
	expect(t, len(r.confirmations()), 0)
	for i := range subscribers.MaxRequestsPerHour {
		must(t, r.keeper.DB().Request(t.Context(), subscribers.Subscriber{Address: fmt.Sprint(i, "@example.com")}, events.Message{}, r.now.Unix()))
	}
	expect(t, fmt.Sprint(r.ask("new@example.com").Code, r.ask("silent@example.com").Code, len(r.confirmations())), "429 429 100")

	r.now = r.now.Add(time.Hour)
	expect(t, r.post("/confirm?token="+silent, nil).Code, 404)
	r.ask("silent@example.com")
	expect(t, len(r.confirmations()), 1)
}

func TestKeptFormTakesNoWordsOfAVisitorAndGivesNoHiddenRowAway(t *testing.T) {
	t.Parallel()
	r := withMail(t)
	hidden := r.ask("ann@example.com", "secret")
	expect(t, hidden.Code, 400)
	expect(t, r.ask("ann@example.com", "Buy now").Body.String(), hidden.Body.String())
	expect(t, string(r.get("/subscribe?group=Nodes&name=secret")), string(r.get("/subscribe")))
	expect(t, strings.Contains(string(r.get("/subscribe?group=Nodes&name=api")), "checked><bdi>API"), true)
	expect(t, strings.Contains(r.ask("\"><b>@example.com\r\nBcc: b@example.com", "api").Body.String(), `value="&#34;&gt;&lt;b&gt;`), true)
	expect(t, r.ask(strings.Repeat("a", maxFormBytes)).Code, 400)
	expect(t, r.post("/unsubscribe?token=%00", nil).Code, 400)
	expect(t, len(r.confirmations()), 0)

	r.keeper.Close()
	expect(t, r.ask("ann@example.com").Code, 503)
	without := newReplica(t, noStore())
	expect(t, without.Serves("/unsubscribe") || strings.Contains(string(without.get("/subscribe")), `name="email"`), false)
	expect(t, without.ask("ann@example.com").Code, 405)
	without.expectIn("/subscribe", `href="feed.atom"`)
}
