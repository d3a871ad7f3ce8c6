package statuspage

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// These helpers run the page against a real store, on a clock that the test sets, so that hours take no time.

const upQuery = "avg by (node) (avg_over_time(up[1d]))"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// midnight returns the start of the tests' today. It is in the past, so that the store has all the samples that they need.
// It moves only once a week, and so hardly ever within a test.
func midnight() time.Time { return time.Now().UTC().Truncate(7*snapshot.Day).AddDate(0, 0, -3) }

func nodesGroup(query string) collect.Group {
	return collect.Group{
		GroupID: snapshot.GroupID{Header: "Nodes", Position: 1}, Query: query, IsShortenable: true,
		Window: 5 * time.Minute, Target: 0.999, RetireAfter: 24 * time.Hour,
	}
}

// sampled returns a series, such as "up node=a", with a sample each interval. Its times count from midnight.
func sampled(labels string, from, to, interval time.Duration, value func(time.Duration) float64) testbed.Series {
	made := testbed.Series{Labels: map[string]string{}}
	start := midnight()
	for label := range strings.SplitSeq("__name__="+labels, " ") {
		name, text, _ := strings.Cut(label, "=")
		made.Labels[name] = text
	}
	for at := from; at < to; at += interval {
		made.Add(start.Add(at), value(at))
	}
	return made
}

func downBetween(from, to time.Duration) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		if from <= at && at < to {
			return 0
		}
		return 1
	}
}

func alwaysUp(time.Duration) float64 { return 1 }

func storeWith(t testing.TB, all ...testbed.Series) *testbed.Store {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a store")
	}
	program, err := testbed.InstallStore(t.Context(), os.Stderr)
	must(t, err)
	store, err := testbed.StartStore(t.Context(), program, t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	must(t, store.Load(t.Context(), all...))
	return store
}

// replica is a page with two days of history.
type replica struct {
	*Service
	t   testing.TB
	now time.Time

	mu      sync.Mutex
	asked   []url.Values          // in the latest round
	reject  string                // the queries that hold this text fail
	empties func(url.Values) bool // these find no series, unless it is nil
	rejects func(url.Values) bool // these fail too, unless it is nil
}

func newReplica(t testing.TB, store *testbed.Store, groups ...collect.Group) *replica {
	t.Helper()
	return newReplicaWith(t, store, func(*Options) {}, groups...)
}

func newReplicaWith(t testing.TB, store *testbed.Store, change func(*Options), groups ...collect.Group) *replica {
	t.Helper()
	r := &replica{t: t}
	target, err := url.Parse(store.URL)
	must(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_ = req.ParseForm()
		r.mu.Lock()
		r.asked = append(r.asked, req.Form)
		hasText := r.reject != "" && strings.Contains(req.Form.Get("query"), r.reject)
		if hasText || r.rejects != nil && r.rejects(req.Form) {
			req.Form.Set("query", "(")
		}
		if r.empties != nil && r.empties(req.Form) {
			req.Form.Set("query", "no_such_metric")
		}
		r.mu.Unlock()
		req.URL.RawQuery = req.Form.Encode()
		req.Body = http.NoBody
		req.ContentLength = 0
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, req)
	}))
	t.Cleanup(front.Close)
	address, err := url.Parse(front.URL)
	must(t, err)
	opts := Options{
		Options: collect.Options{
			Store:           promapi.NewConnector(promapi.Store{URL: address, Timeout: time.Minute}),
			Days:            2,
			HistoryDays:     2,
			MaxSeries:       20_000,
			Interval:        time.Minute,
			HistoryInterval: 10 * time.Minute,
			OnName:          func(snapshot.GroupID, string, series.Label) {},
			Now:             func() time.Time { return r.now },
			Logger:          slog.New(slog.DiscardHandler),
		},
		Groups:     groups,
		Registerer: prometheus.NewRegistry(),
	}
	change(&opts)
	r.Service, err = New(opts)
	must(t, err)
	return r
}

// secs returns a time in a query.
func secs(form url.Values, name string) int64 {
	value, _ := strconv.ParseInt(form.Get(name), 10, 64)
	return value
}

// roundAt runs a round at a time that counts from midnight.
func (r *replica) roundAt(at time.Duration) *replica {
	r.now = midnight().Add(at)
	r.asked = nil
	r.round(r.t.Context(), func() {})
	return r
}

func (r *replica) limitSeries(maxSeries int) {
	r.opts.MaxSeries = maxSeries
	r.collector = collect.New(r.opts.Options)
}

func (r *replica) get(path string) []byte {
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Body.Bytes()
}

type jsonRow struct {
	Name, Status         string
	Values               []*float64
	Today, Availability  float64
	Since                *time.Time
	Title                string
	ObservedSecs         int
	Maintenance, Retired bool
}

// rows returns the rows of all groups.
func (r *replica) rows() (rows []jsonRow) {
	var got struct{ Groups []struct{ Rows []jsonRow } }
	must(r.t, json.Unmarshal(r.get("/api/status"), &got))
	for _, group := range got.Groups {
		rows = append(rows, group.Rows...)
	}
	return rows
}

type jsonOutage struct {
	Name         string
	Start        time.Time
	End          *time.Time
	DowntimeSecs int
	PlannedSecs  int
}

func (r *replica) outages() []jsonOutage {
	var got struct{ Outages []jsonOutage }
	must(r.t, json.Unmarshal(r.get("/api/outages"), &got))
	return got.Outages
}

type v2Entry struct {
	ID, Name, Status, Impact string
	Group                    bool
	GroupID                  string `json:"group_id"`
}

type v2Incident struct {
	v2Entry
	Components []v2Entry
	Updates    []v2Entry `json:"incident_updates"`
}

type v2Reply struct {
	Error       string
	Status      struct{ Indicator, Description string }
	Components  []v2Entry
	Incidents   []v2Incident
	Maintenance []v2Incident `json:"scheduled_maintenances"`
}

func (r *replica) v2(route string) (got v2Reply) {
	must(r.t, json.Unmarshal(r.get("/api/v2/"+route+".json"), &got))
	return got
}

// overall returns the status, the indicator, the headline and the number of unresolved incidents.
func (r *replica) overall() string {
	var got struct{ Status string }
	must(r.t, json.Unmarshal(r.get("/api/status"), &got))
	summary := r.v2("summary")
	if !bytes.Contains(r.get("/"), []byte("<h2>"+summary.Status.Description+"</h2>")) && summary.Error == "" {
		r.t.Errorf("the page's headline is not %q", summary.Status.Description)
	}
	return fmt.Sprintf("%s/%s/%s/%d", got.Status, summary.Status.Indicator, summary.Status.Description, len(summary.Incidents))
}

type feedEntry struct {
	ID      string `xml:"id"`
	Title   string `xml:"title"`
	Content string `xml:"content"`
}

func (r *replica) feed() []feedEntry {
	var got struct {
		Entries []feedEntry `xml:"entry"`
	}
	must(r.t, xml.Unmarshal(r.get("/feed.atom"), &got))
	return got.Entries
}

// feedTitles leaves out any time at the end of a title.
func (r *replica) feedTitles() string {
	return join(r.feed(), func(e feedEntry) string {
		return regexp.MustCompile(` \d+ \w+ \d+, .* UTC$`).ReplaceAllString(e.Title, "")
	})
}

func join[T any](items []T, describe func(T) string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, describe(item))
	}
	return strings.Join(parts, "; ")
}

func expect[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func (r *replica) expectOnPage(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !bytes.Contains(r.get("/"), []byte(part)) {
			r.t.Errorf("the page lacks %s", part)
		}
	}
}

func expectToAgree(t *testing.T, a, b *replica) {
	t.Helper()
	for _, path := range []string{"/", "/api/status", "/api/outages", "/feed.atom", "/api/notices", "/api/v2/summary.json", "/api/v2/incidents.json", "/api/report"} {
		if !bytes.Equal(a.get(path), b.get(path)) {
			t.Errorf("at %s, %s differs:\n%.1500s", a.now, path, cmp.Diff(string(a.get(path)), string(b.get(path))))
		}
	}
}
