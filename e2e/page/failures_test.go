package page

import (
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestThePageThroughFailures(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	hourAgo := (l.Now - 60) / 5 * 5
	store := e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, e2e.UpExcept(hourAgo, l.Now+10)), l.Series("up node=new", l.Today, e2e.Constant(1)))
	front := e2e.StartProxy(t, store)
	const upstreamText = "internal-host-7 says no"
	front.Inject(e2e.Answering(http.StatusBadGateway, upstreamText))
	s := e2e.StartService(t, front.URL, e2e.WithPage, e2e.WithAdmin, e2e.Groups("Nodes", e2e.NodeQuery), "STATUS_REFRESH_SECS=1")
	expectPage := func(unavailable []string, parts ...string) {
		t.Helper()
		e2e.ExpectText(t, string(s.Get("/").Body), parts...)
		for _, path := range e2e.PublicPaths() {
			got := s.Get(path)
			if (got.Status == http.StatusServiceUnavailable) != slices.Contains(unavailable, path) {
				t.Errorf("%s is %d", path, got.Status)
			}
			e2e.ExpectHeaders(t, got, "Access-Control-Allow-Origin", e2e.PageOrigin)
			e2e.ExpectNoSecret(t, string(got.Body), upstreamText, "avg_over_time", "127.0.0.1")
		}
	}
	s.AwaitRefreshes(1)
	s.ExpectProbe("/readyz", http.StatusOK, "ok")
	expectPage(append(e2e.StatePaths(), "/api/status", "/api/outages", "/api/v2/incidents.json"), "No data yet")
	e2e.ExpectText(t, string(s.Get("/badge.svg?group=Nodes&name=a").Body), "<title>a: unknown, no data", "unknown · no data")

	front.Heal()
	fresh := s.Status().Groups[0].Rows[0]
	expectPage(nil, "Outage in progress", "ongoing")
	hasNoStates := func(got e2e.APIStatus) bool { return got.Status == "unknown" && got.Groups[0].Rows[0].Today == nil }
	expectUnknownStates := func(got e2e.APIStatus) {
		t.Helper()
		var rows []e2e.APIRow
		for _, r := range got.Groups[0].Rows {
			rows = append(rows, e2e.APIRow{Name: r.Name, Status: r.Status, Today: r.Today, Values: r.Values, Since: r.Since})
		}
		e2e.ExpectEqual(t, rows, []e2e.APIRow{{Name: "a", Status: "unknown", Values: fresh.Values, Since: new(l.At(hourAgo))}, {Name: "new", Status: "unknown", Values: e2e.Row(nil, nil)}})
	}

	front.Inject(onlyExtras(e2e.Answering(http.StatusUnprocessableEntity, upstreamText)))
	s.AwaitLog(`group "Nodes" (#1): the query for now: `, upstreamText)
	got := e2e.AwaitJSON(s, "/api/status", hasNoStates)
	expectUnknownStates(got)
	expectPage(e2e.StatePaths(), "Current state unknown", "end unknown", "some outages may be missing")
	if outages := e2e.AwaitJSON[e2e.APIOutages](s, "/api/outages", nil); got.Stale || !outages.Truncated || len(outages.Outages) != 1 || s.Health().Status != http.StatusOK {
		t.Errorf("want fresh history and the outage that was known; got %+v and %+v", got, outages)
	}

	front.Heal()
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return got.Status == "down" })
	_ = store.Stop(os.Kill)
	// The store may die between the two queries of a round, which then has states and no history.
	got = e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return got.Stale && hasNoStates(got) })
	expectUnknownStates(got)
	expectPage(e2e.StatePaths(), "Current state unknown", "There has been no new data since <time")
	e2e.ExpectError(t, s.Health(), http.StatusServiceUnavailable, "health data unavailable")
}

func TestAStalledStatusLoopHoldsBackReadinessButNotHealth(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	resume := make(chan struct{})
	front.Inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		select {
		case <-resume:
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	s := e2e.StartService(t, front.URL, e2e.WithPage, e2e.WithAdmin, e2e.Groups("Nodes", e2e.NodeQuery), "QUERY_TIMEOUT_SECS=3600")
	s.AwaitRefreshes(3)
	s.AwaitHealth()
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "the first round of the status page")
	close(resume)
	s.AwaitReady()
	if got := s.Get("/api/status"); got.Status != http.StatusOK {
		t.Errorf("ready, but /api/status is %d", got.Status)
	}
}
