package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// keeping moves start up to the retention, as Mimir's query frontend does.
func keeping(kept time.Duration) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		start, _ := strconv.ParseInt(r.Form.Get("start"), 10, 64)
		asking("start", fmt.Sprint(max(start, clockNow().Add(-kept).Unix())))(w, r, store)
	}
}

func TestAStoreThatMovesTheStartNamesTheDaysThatWork(t *testing.T) {
	t.Parallel()
	// The series is younger than the retention, so its own points do not show that.
	front := startProxy(t, storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(26, 29))))
	front.inject(keeping(14 * day))
	const cause, remedy = "the store keeps about 14 days", "set HISTORY_DAYS=14 (or 13, for the oldest day to be whole)"
	startService(t, front.URL, groups("Nodes", nodeQuery)).expectFailure(cause, remedy)
	expectText(t, check(t, front.URL, groups("Nodes", nodeQuery)).stdout, "fault: "+cause, remedy)
	startService(t, front.URL, groups("Nodes", nodeQuery), "HISTORY_DAYS=14").awaitHealth()

	front.inject(keeping(30 * time.Hour))
	expectText(t, check(t, front.URL, groups("Nodes", nodeQuery)).stdout, "the store keeps about 1 day", "or set HISTORY_DAYS=1\n")
}

func TestABackfillBehindAStaleCacheShowsAndStays(t *testing.T) {
	t.Parallel()
	start, store := oldestDay(), startStore(t, "-search.disableAutoCacheReset")
	must(t, store.Load(patiently(t), hourly("up", node("a"), start, dayRange(0, 29))))
	// The page gets a short history, because the store caches only the last few ranges of a query.
	outagesOnNewPage := func() int {
		return len(startService(t, store.URL, groups("Nodes", nodeQuery), withPage, "HISTORY_DAYS=3", "REFRESH_SECS=3600").outages().Outages)
	}
	expectEqual(t, outagesOnNewPage(), 0)
	old := startService(t, store.URL, groups("Nodes", nodeQuery))
	old.awaitHealth()
	// This is the daily query as any other client sends it, which fills the cache and is then answered from it.
	cached := func() string {
		form := url.Values{"query": {nodeQuery}, "start": {fmt.Sprint(start.Add(day).Unix())}, "end": {fmt.Sprint(start.Add(30 * day).Unix())}, "step": {"86400"}}
		return string(request(t, http.MethodGet, store.URL+"/api/v1/query_range?"+form.Encode()).body)
	}
	expectText(t, cached(), `"node":"a"`)

	outage := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "a"}}
	outage.Add(start.Add(28*day+time.Hour), 0)
	outage.Add(start.Add(28*day+2*time.Hour), 0)
	must(t, store.Import(patiently(t), outage))
	must(t, testbed.Poll(patiently(t), func() (bool, error) {
		request(t, http.MethodGet, store.URL+"/internal/force_flush")
		return strings.Count(string(request(t, http.MethodGet, store.URL+"/api/v1/query?nocache=1&query=up[10d]").body), `"0"`) == 2, nil
	}))

	restarted := startService(t, store.URL, groups("Nodes", nodeQuery))
	for range 3 {
		restarted.awaitRefreshes(1)
		expectRow(t, restarted, start, "a", row(1.0, map[int]any{28: 24.0 / 26}))
	}
	expectEqual(t, outagesOnNewPage(), 2)
	old.awaitRefreshes(2)
	expectRow(t, old, start, "a", row(1.0, map[int]any{28: 24.0 / 26}))
	if reply := cached(); strings.Contains(reply, `"0.9`) {
		t.Errorf("the cache is not stale, so this test shows nothing: %s", reply)
	}
}

func TestParametersReachEveryQueryAndStaySecret(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	front := startProxy(t, storeWith(t,
		l.series("up node=a team=s3cret-team env=prod", l.today-1440, constant(1)),
		l.series("up node=b team=s3cret-team env=test", l.today-1440, constant(1)),
		l.series("up node=c team=other env=prod", l.today-1440, constant(1))))
	env := []string{`METRICS_PARAMS={"extra_label": ["team=s3cret-team", "env=prod"]}`, withPage, "LOG_LEVEL=debug"}
	s := startService(t, front.URL, append(env, groups("Nodes", nodeQuery))...)
	expectEqual(t, decode(t, s.awaitHealth().body).Groups[0].Names, []string{"a"})
	expectEqual(t, len(s.status().Groups[0].Rows), 1)

	// The store repeats a parameter that it cannot parse.
	rejected := startService(t, front.URL, groups("Nodes", nodeQuery), `METRICS_PARAMS={"extra_filters[]": "{team='s3cret-team'"}`)
	rejected.expectFailure("extra_filters=***")
	expectNoSecret(t, s.Output()+rejected.Output(), "s3cret")
}

func TestAClockThatIsOffDrawsOneWarning(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		w.Header().Set("Date", time.Now().Add(-330*time.Second).UTC().Format(http.TimeFormat))
		answering(http.StatusOK, realReply(r, store))(w, r, store)
	})
	s := startService(t, front.URL, groups("Nodes", nodeQuery))
	expectReport(t, check(t, front.URL, groups("Nodes", nodeQuery)), 0, "warning: the store's clock is 5m", `group "Nodes"`, "/health would be served: 1 row, 1 warning.")
	s.awaitRefreshes(2)
	expectEqual(t, strings.Count(s.Stdout(), "behind ours"), 1)
}
