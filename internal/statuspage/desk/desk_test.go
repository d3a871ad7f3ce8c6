package desk

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// replica is a desk whose store is down, on a clock that the test sets.
type replica struct {
	http.Handler
	t    testing.TB
	page *statuspage.Service
	now  atomic.Int64
}

func must(t testing.TB, err error) {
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

func expectText(t *testing.T, got string, parts ...string) {
	t.Helper()
	_, main, isPage := strings.Cut(got, "<main>")
	if isPage {
		got = main
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %s in:\n%s", part, got)
		}
	}
}

func newReplica(t testing.TB, databaseText string) *replica {
	r := &replica{t: t}
	r.now.Store(time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC).Unix())
	now := func() time.Time { return time.Unix(r.now.Load(), 0) }
	location, err := database.ParseLocation(databaseText)
	must(t, err)
	logger := slog.New(slog.DiscardHandler)
	r.page, err = statuspage.New(statuspage.Options{
		Options: collect.Options{
			Store:           promapi.NewConnector(promapi.Store{URL: &url.URL{Scheme: "http", Host: "127.0.0.1:0"}, Timeout: time.Second}),
			Days:            2,
			HistoryDays:     2,
			Interval:        time.Hour,
			HistoryInterval: time.Hour,
			Now:             now,
			Logger:          logger,
		},
		Groups: []collect.Group{{
			GroupID:       snapshot.GroupID{Header: "Services", Position: 1},
			Query:         "avg by (job) (avg_over_time(up[1d]))",
			IsShortenable: true,
			Window:        5 * time.Minute,
			Target:        0.999,
			RetireAfter:   time.Hour,
			Display:       status.Display{Rows: []status.Listing{{Name: "api", Title: "API"}, {Name: "secret", Hide: true}}},
		}},
		Database:   location,
		HasDesk:    true,
		Registerer: prometheus.NewRegistry(),
	})
	must(t, err)
	r.Handler, err = New(Options{Page: r.page, Title: "Status", Now: now, Logger: logger})
	must(t, err)
	return r
}

func start(t testing.TB, databaseText string) *replica {
	r := newReplica(t, databaseText)
	go r.page.Run(t.Context())
	t.Cleanup(r.page.AwaitSaved)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, testbed.Poll(ctx, func() (bool, error) { return r.page.CatchUp(ctx) == nil, nil }))
	return r
}

func (r *replica) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, Path+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, request)
	return reply
}

// call sends JSON that is written with single quotes, and returns the notice that it expects back.
func (r *replica) call(method, path, body string, code int) (notice Notice) {
	r.t.Helper()
	reply := r.send(method, path, strings.ReplaceAll(body, "'", `"`))
	if reply.Code != code {
		r.t.Errorf("%s %s gives %d %s", method, path, reply.Code, reply.Body)
	}
	_ = json.Unmarshal(reply.Body.Bytes(), &notice)
	return notice
}

func (r *replica) public(path string) string {
	reply := httptest.NewRecorder()
	r.page.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Body.String()
}

const incident = "{'id': 'a', 'title': 'Errors', 'updates': [{'status': 'investigating'}]}"

func TestKeptNoticeFromItsPostToItsDeletion(t *testing.T) {
	t.Parallel()
	text := testbed.Database(t)
	r := start(t, text)
	posted := r.call("POST", "notices", `{'title': 'Errors', 'affects': [{'name': 'API'}], 'updates': [{'status': 'investigating', 'text': 'Update: we are, sadly,\nstill\r\ndown'}]}`, 201)
	expect(t, posted.Updates[0].At, "2027-01-10T12:00:00Z")
	expect(t, *posted.Affects[0].Group+"/"+*posted.Affects[0].Name, "Services/api")
	expectText(t, r.public("/"), "Degraded service", "<p>Update: we are, sadly,<br>\nstill<br>\ndown</p>", "API (Services)")

	path := "notices/" + posted.ID
	r.call("POST", path+"/updates", "{'status': 'resolved'}", 201)
	reopened := r.call("POST", path+"/updates", "{'id': 'again', 'status': 'identified'}", 201)
	expect(t, reopened.Info.Status, "identified")
	expect(t, len(r.call("POST", path+"/updates", "{'id': 'again', 'status': 'identified'}", 201).Updates), 3)

	ids := func() string {
		return fmt.Sprint(regexp.MustCompile(`<id>.*`).FindAllString(r.public("/feed.atom"), -1))
	}
	before := ids()
	reopened.Title = "Corrected"
	reopened.Updates[0].At = "2027-01-10T11:00:00Z"
	reopened.Updates[1].ID = ""
	body, _ := json.Marshal(reopened)
	r.call("PUT", path, string(body), 200)
	expect(t, ids(), before)

	other := start(t, text)
	expectText(t, other.public("/incidents/"+posted.ID), "Corrected")
	other.call("DELETE", path, "", 204)
	r.call("GET", path, "", 404)
	expectText(t, r.public("/api/notices"), `{"notices":[]}`)
}

func TestKeptUpdatesFromTwoReplicasAtOnceAllArrive(t *testing.T) {
	t.Parallel()
	text := testbed.Database(t)
	both := []*replica{start(t, text), start(t, text)}
	both[0].call("POST", "notices", incident, 201)
	var authors sync.WaitGroup
	for i := range 20 {
		authors.Go(func() {
			both[i%2].call("POST", "notices/a/updates", "{'status': 'identified', 'text': 'The same'}", 201)
		})
	}
	authors.Wait()
	for _, r := range both {
		expect(t, len(r.call("GET", "notices/a", "", 200).Updates), 21)
	}
}

func TestKeptPeriodsStayWhenARepeatIsMoved(t *testing.T) {
	t.Parallel()
	text := testbed.Database(t)
	r := start(t, text)
	at := func(hour string) string {
		return "{'id': 'w', 'title': 'Work', 'maintenance': {'start': '2027-01-02T" + hour + ":00Z', 'end': '2027-01-02T" + hour + ":30Z', 'repeat': 'weekly'}}"
	}
	r.call("POST", "notices", at("02"), 201)
	r.call("PUT", "notices/w", at("04"), 200)
	r.call("POST", "notices/w/updates", "{'text': 'Moved'}", 201)
	expectText(t, start(t, text).public("/api/v2/scheduled-maintenances.json"), `"scheduled_for":"2027-01-09T02:00:00.000Z"`, `"scheduled_for":"2027-01-16T04:00:00.000Z"`)
}

func TestKeptBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, testbed.Database(t))
	r.page.SetNotices(notices.List{Notices: []notices.Notice{{ID: "filed", Title: "Filed", Updates: []notices.Update{{At: r.now.Load()}}}}})
	r.call("POST", "notices", strings.Replace(incident, "[{", "[{'at': '2027-01-10T10:00Z', 'status': 'identified'}, {", 1), 201)
	before := r.send("GET", "notices", "").Body.String()
	with := func(more string) string { return "{'title': 'T', 'updates': [{'status': 'identified'}], " + more + "}" }
	for _, c := range []struct{ request, body, want string }{
		{"POST notices", "{'updates': [{'status': 'identifed'}]}", "400 title updates[0].status"},
		{"POST notices", with("'impact': 3"), "400 impact"},
		{"POST notices", "{'title': 'T', 'impact': 'major', 'maintenance': {'start': '2027-02-01T01:00Z', 'end': '2027-02-01T02:00Z'}}", "400 impact"},
		{"POST notices", with("'resolved': true"), "400 resolved"},
		{"POST notices", with("'affects': [{'group': 'Nodes'}, {'name': 'Web'}, {}]"), "400 affects[0].group affects[1].name affects[2].name"},
		{"POST notices", with("'id': '" + strings.Repeat("x", 9000) + "'"), "400 id"},
		{"POST notices", with("'text': '" + strings.Repeat("x", 40_000) + "'"), "400 text"},
		{"POST notices", with("'text': '" + strings.Repeat("x", 2<<20) + "'"), "413 "},
		{"POST notices", "{'title': 'T', 'updates': [{'status': 'identified', 'at': '2027-01-10T13:00Z'}]}", "400 updates[0].at"},
		{"POST notices", "title: T", "400 "},
		{"POST notices", incident, "409 id"},
		{"POST notices", with("'id': 'filed'"), "409 id"},
		{"POST notices/a/updates", "{'text': 'x'}", "400 status"},
		{"POST notices/a/updates", "{'status': 'resolved', 'at': '2027-01-10 11:00'}", "400 at"},
		{"POST notices/a/updates", "{'status': 'resolved', 'at': '2027-01-10T09:00Z'}", "400 at"},
		{"POST notices/a/updates", "{'status': 'resolved', 'at': '2027-01-10T11:00Z'}", "400 at"},
		{"POST notices/b/updates", "{'status': 'resolved'}", "404 "},
		{"POST notices/filed/updates", "{'status': 'resolved'}", "409 id"},
		{"PUT notices/a", with("'id': 'b'"), "400 id"},
		{"PUT notices/b", with("'id': 'b'"), "404 "},
		{"DELETE notices/filed", "", "409 id"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		reply := r.send(method, path, strings.ReplaceAll(c.body, "'", `"`))
		var failure Failure
		must(t, json.Unmarshal(reply.Body.Bytes(), &failure))
		got := fmt.Sprint(reply.Code)
		for _, fault := range failure.Faults {
			got += " " + fault.Field
		}
		if got != c.want {
			t.Errorf("%s %.100s gives %s, want %s", c.request, c.body, reply.Body, c.want)
		}
	}
	expect(t, r.send("DELETE", "notices/a", "", "Sec-Fetch-Site", "cross-site").Code, 403)
	expect(t, r.send("GET", "notices", "").Body.String(), before)
}

func TestADatabaseThatIsAwayGivesNoAllClearAndLosesNoText(t *testing.T) {
	t.Parallel()
	r := newReplica(t, testbed.Database(t))
	r.page.SetNotices(notices.List{})
	expectText(t, r.public("/"), "Some notices cannot be shown")
	expectText(t, r.send("GET", "", "").Body.String(), "The database does not answer")
	r.call("POST", "notices", incident, 503)
	for _, address := range []string{"form?kind=incident", "form?kind=update&id=a"} {
		reply := r.post(address, url.Values{"title": {"T"}, "status": {"identified"}, "text": {"Long <words>"}})
		expect(t, reply.Code, 503)
		expectText(t, reply.Body.String(), "Long &lt;words&gt;</textarea>")
	}
}
