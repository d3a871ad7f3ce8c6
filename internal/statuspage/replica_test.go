package statuspage

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/series"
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
func midnight() time.Time { return time.Now().UTC().Truncate(7*history.Day).AddDate(0, 0, -3) }

func nodesGroup(query string) Group {
	return Group{
		GroupID: history.GroupID{Header: "Nodes", Position: 1}, Query: query, IsShortenable: true,
		Window: 5 * time.Minute, Target: 0.999, RetireAfter: 24 * time.Hour,
	}
}

// sampled returns a series, such as "up node=a", with a sample each interval. Its times count from midnight.
func sampled(labels string, from, to, interval time.Duration, value func(time.Duration) float64) testbed.Series {
	made, start := testbed.Series{Labels: map[string]string{}}, midnight()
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
	program, err := testbed.InstallStore(t.Context(), os.Stderr)
	must(t, err)
	store, err := testbed.StartStore(t.Context(), program, t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	must(t, store.Load(t.Context(), all...))
	return store
}

// replica is a page with two days of history, which it fetches itself.
type replica struct {
	*Service
	t   testing.TB
	now time.Time

	mu     sync.Mutex
	asked  []url.Values // in the latest round
	reject string       // the queries that hold this text fail
}

func newReplica(t testing.TB, store *testbed.Store, groups ...Group) *replica {
	t.Helper()
	r := &replica{t: t}
	target, err := url.Parse(store.URL)
	must(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_ = req.ParseForm()
		r.mu.Lock()
		r.asked = append(r.asked, req.Form)
		if r.reject != "" && strings.Contains(req.Form.Get("query"), r.reject) {
			req.Form.Set("query", "(")
		}
		r.mu.Unlock()
		req.URL.RawQuery, req.Body, req.ContentLength = req.Form.Encode(), http.NoBody, 0
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, req)
	}))
	t.Cleanup(front.Close)
	address, err := url.Parse(front.URL)
	must(t, err)
	r.Service, err = New(Options{
		Store: promapi.NewConnector(promapi.Store{URL: address, Timeout: time.Minute}), Groups: groups, Days: 2, MaxSeries: 20_000, Interval: time.Minute,
		OnName: func(history.GroupID, series.Label) {}, Now: func() time.Time { return r.now }, Logger: slog.New(slog.DiscardHandler), Registerer: prometheus.NewRegistry(),
	})
	must(t, err)
	return r
}

// roundAt runs a round at a time that counts from midnight.
func (r *replica) roundAt(at time.Duration) *replica {
	r.now, r.asked = midnight().Add(at), nil
	r.round(r.t.Context(), true)
	return r
}

func (r *replica) get(path string) []byte {
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Body.Bytes()
}

type jsonRow struct {
	Name, Status        string
	Values              []*float64
	Today, Availability float64
	Since               *time.Time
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
}

func (r *replica) outages() []jsonOutage {
	var got struct{ Outages []jsonOutage }
	must(r.t, json.Unmarshal(r.get("/api/outages"), &got))
	return got.Outages
}

func expectToAgree(t *testing.T, a, b *replica) {
	t.Helper()
	for _, path := range []string{"/", "/api/status", "/api/outages", "/feed.atom", "/api/v2/summary.json"} {
		if !bytes.Equal(a.get(path), b.get(path)) {
			t.Errorf("at %s, %s differs:\n%.1500s\n%.1500s", a.now, path, a.get(path), b.get(path))
		}
	}
}
