package desk

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// startWithMail returns a desk with three subscribers, and a webhook that fails. Nothing sends what it queues.
func startWithMail(t *testing.T) (*replica, *database.DB) {
	r := start(t, testbed.Database(t))
	db, err := r.page.DB()
	must(t, err)
	_, err = db.Import(t.Context(), []subscribers.Subscriber{
		{Address: "all@example.com"},
		{Address: "api@example.com", Rows: []notices.Target{{Group: "Services", Name: "api"}}},
		{Address: "web@example.com", Rows: []notices.Target{{Group: "Services", Name: "web"}}},
	}, r.now.Load())
	must(t, err)
	hook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hook.Close)
	opts := Options{Page: r.page, Now: func() time.Time { return time.Unix(r.now.Load(), 0) }, Logger: slog.New(slog.DiscardHandler)}
	opts.Notifier, err = notify.New(notify.Options{
		Webhooks:   []notify.Webhook{{URL: hook.URL, Format: notify.Slack}},
		Mail:       &notify.Mail{Server: &url.URL{Scheme: "smtp", Host: "127.0.0.1:0"}, From: &mail.Address{Address: "status@example.com"}},
		DB:         r.page.DB,
		Events:     r.page.Events,
		CatchUp:    r.page.CatchUp,
		Now:        opts.Now,
		Logger:     opts.Logger,
		Registerer: prometheus.NewRegistry(),
	})
	must(t, err)
	r.Handler, err = New(opts)
	must(t, err)
	return r, db
}

func waitingMail(t *testing.T, db *database.DB) int {
	t.Helper()
	backlogs, err := db.Backlogs(t.Context())
	must(t, err)
	return backlogs[database.Mail].Waiting
}

func TestKeptDeskSaysWhoGetsAnUpdateAndSendsNoCorrection(t *testing.T) {
	t.Parallel()
	r, db := startWithMail(t)
	expectWaiting := func(want int) {
		t.Helper()
		expect(t, waitingMail(t, db), want)
	}
	submit := func(address string, typed ...string) string {
		return r.post(address, r.open(address, typed...)).Body.String()
	}
	const newIncident = "form?kind=incident"
	expectText(t, r.send("GET", newIncident, "").Body.String(), "it goes to 3 subscribers and 1 webhook")
	expectText(t, submit(newIncident, "title", "T", "more", "API", "preview", "yes"), "It goes to 2 subscribers and 1 webhook now.")
	expectText(t, submit(newIncident, "title", "T", "at", "2027-01-08T12:00", "preview", "yes"), "It goes to nobody now.")
	submit(newIncident, "title", "T", "more", "API", "quiet", "yes")
	expectWaiting(0)

	notice := r.page.Notices().Notices[0]
	update := "form?kind=update&id=" + notice.ID
	expectText(t, r.send("GET", update, "").Body.String(), "an update goes to 2 subscribers and 1 webhook")
	submit(update, "text", "Quiet", "quiet", "yes")
	expectWaiting(0)
	submit(update, "text", "Loud")
	expectWaiting(2)
	for _, u := range r.page.Notices().Notices[0].Updates {
		submit("form?kind=edit&id="+notice.ID+"&update="+u.ID, "text", "Corrected", "at", "2027-01-10T11:00")
	}
	submit("form?kind=edit&id="+notice.ID, "title", "Corrected", "affects", "group=Services&name=")
	expectWaiting(2)
	expect(t, r.page.Notices().Notices[0].Updates[1].IsQuiet, true)
	submit("form?kind=delete&id=" + notice.ID)
	expectWaiting(0)

	submit("form?kind=maintenance", "title", "M", "maintenance.start", "2027-01-10T11:00", "maintenance.end", "2027-01-10T13:00", "quiet", "yes")
	expectWaiting(0)
	submit("form?kind=maintenance", "title", "Coming", "maintenance.start", "2027-02-10T11:00", "maintenance.end", "2027-02-10T13:00")
	expectWaiting(3)

	all := r.page.Notices().Notices
	coming := all[slices.IndexFunc(all, func(n notices.Notice) bool { return n.Title == "Coming" })]
	submit("form?kind=edit&id="+coming.ID, "text", "Corrected")
	expectWaiting(3)
	submit("form?kind=edit&id="+coming.ID, "maintenance.start", "2027-01-12T11:00", "maintenance.end", "2027-01-12T13:00")
	expectWaiting(6)
	submit("form?kind=delete&id=" + coming.ID + "&update=" + coming.Updates[0].ID)
	expectWaiting(3)

	r.call("POST", "notices", "{'id': 'w', 'title': 'W', 'maintenance': {'start': '2027-01-12T02:00Z', 'end': '2027-01-12T03:00Z', 'repeat': 'weekly'}}", 201)
	expectWaiting(6)
	r.call("POST", "notices/w/updates", "{'status': 'cancelled', 'date': '2027-02-02'}", 201)
	expectWaiting(6)
	r.call("POST", "notices/w/updates", "{'status': 'cancelled', 'date': '2027-01-12'}", 201)
	expectWaiting(9)
}

func TestKeptCorrectedStartSendsNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	r, db := startWithMail(t)
	r.call("POST", "notices", "{'id': 'm', 'title': 'M', 'maintenance': {'start': '2027-01-10T11:00Z', 'end': '2027-01-10T13:00Z'}}", 201)
	expect(t, waitingMail(t, db), 3)
	const edit = "form?kind=edit&id=m"
	preview := r.post(edit, r.open(edit, "maintenance.start", "2027-01-10T11:10", "preview", "yes"))
	expectText(t, preview.Body.String(), "It goes to nobody now.")
	r.post(edit, r.open(edit, "maintenance.start", "2027-01-10T11:10"))
	expect(t, waitingMail(t, db), 3)
	taken, err := db.Exchange(t.Context(), database.Exchange{Room: map[string]int{database.Mail: 1}, Lease: 1, Orphans: 1})
	must(t, err)
	expectText(t, taken[0].Message.Text, "11:10")

	const remove = "form?kind=delete&id=m"
	r.post(remove, r.open(remove))
	expect(t, waitingMail(t, db), 0)
}

func TestKeptDeskListsSubscribersAndFailuresAndSendsTests(t *testing.T) {
	t.Parallel()
	r, db := startWithMail(t)
	r.call("POST", "notices", incident, 201)
	taken, err := db.Exchange(t.Context(), database.Exchange{Room: map[string]int{database.Mail: 1}, Orphans: 1})
	must(t, err)
	taken[0].Error = "452 <full>"
	_, err = db.Exchange(t.Context(), database.Exchange{Tried: taken})
	must(t, err)
	expectText(t, r.send("GET", "", "").Body.String(), "See the 3 waiting")
	deliveries := r.send("GET", "deliveries", "")
	expectText(t, deliveries.Body.String(), "Errors: Investigating", taken[0].Address, "452 &lt;full&gt;")

	expectText(t, r.send("GET", "subscribers?q=API@", "").Body.String(), "3 confirmed", "api@example.com<small>For <bdi>API (Services)")
	expectText(t, r.post("subscribers", url.Values{"remove": {taken[0].Recipient}}).Body.String(), "Removed "+taken[0].Address, "2 confirmed")
	expectText(t, r.send("GET", "deliveries", "").Body.String(), "2 waiting")

	hookKey := regexp.MustCompile(`name="test" value="(\w+)"`).FindStringSubmatch(deliveries.Body.String())[1]
	expectText(t, r.post("deliveries", url.Values{"test": {hookKey}}).Body.String(), "Webhook 1: it answers 404")
	expect(t, r.post("deliveries", url.Values{"test": {"mail"}, "email": {"nobody"}}).Code, 400)
	expectText(t, r.post("deliveries", url.Values{"test": {"mail"}, "email": {"me@example.com"}}).Body.String(), "SMTP_URL: no mail can be sent")
}
