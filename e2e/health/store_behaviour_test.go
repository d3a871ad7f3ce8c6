package health

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// keeping moves start up to the retention, as Mimir's query frontend does.
func keeping(kept time.Duration) e2e.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		start, _ := strconv.ParseInt(r.Form.Get("start"), 10, 64)
		e2e.Asking("start", fmt.Sprint(max(start, e2e.Now().Add(-kept).Unix())))(w, r, store)
	}
}

func TestAStoreThatMovesTheStartNamesTheDaysThatWork(t *testing.T) {
	t.Parallel()
	// The series is younger than the retention, so its own points do not show that.
	front := e2e.StartProxy(t, e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), e2e.OldestDay(), e2e.DayRange(26, 29))))
	front.Inject(keeping(14 * e2e.Day))
	const cause, remedy = "the store keeps about 14 days", "set HISTORY_DAYS=14 (or 13, for the oldest day to be whole)"
	e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery)).ExpectFailure(cause, remedy)
	e2e.ExpectText(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery)).Stdout, "fault: "+cause, remedy)
	e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), "HISTORY_DAYS=14").AwaitHealth()

	front.Inject(keeping(30 * time.Hour))
	e2e.ExpectText(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery)).Stdout, "the store keeps about 1 day", "or set HISTORY_DAYS=1\n")
}

func TestABackfillBehindAStaleCacheShowsAndStays(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StartStore(t, "-search.disableAutoCacheReset")
	e2e.Must(t, store.Load(e2e.Patiently(t), e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29))))
	// The page gets a short history, because the store caches only the last few ranges of a query.
	outagesOnNewPage := func() int {
		return len(e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, "HISTORY_DAYS=3", "REFRESH_SECS=3600").Outages().Outages)
	}
	e2e.ExpectEqual(t, outagesOnNewPage(), 0)
	old := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	old.AwaitHealth()
	// This is the daily query as any other client sends it, which fills the cache and is then answered from it.
	cached := func() string {
		form := url.Values{"query": {e2e.NodeQuery}, "start": {fmt.Sprint(start.Add(e2e.Day).Unix())}, "end": {fmt.Sprint(start.Add(30 * e2e.Day).Unix())}, "step": {"86400"}}
		return string(e2e.Request(t, http.MethodGet, store.URL+"/api/v1/query_range?"+form.Encode()).Body)
	}
	e2e.ExpectText(t, cached(), `"node":"a"`)

	outage := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "a"}}
	outage.Add(start.Add(28*e2e.Day+time.Hour), 0)
	outage.Add(start.Add(28*e2e.Day+2*time.Hour), 0)
	e2e.Must(t, store.Import(e2e.Patiently(t), outage))
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) {
		e2e.Request(t, http.MethodGet, store.URL+"/internal/force_flush")
		return strings.Count(string(e2e.Request(t, http.MethodGet, store.URL+"/api/v1/query?nocache=1&query=up[10d]").Body), `"0"`) == 2, nil
	}))

	restarted := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	for range 3 {
		restarted.AwaitRefreshes(1)
		e2e.ExpectRow(t, restarted, start, "a", e2e.Row(1.0, map[int]any{28: 24.0 / 26}))
	}
	e2e.ExpectEqual(t, outagesOnNewPage(), 2)
	old.AwaitRefreshes(2)
	e2e.ExpectRow(t, old, start, "a", e2e.Row(1.0, map[int]any{28: 24.0 / 26}))
	if reply := cached(); strings.Contains(reply, `"0.9`) {
		t.Errorf("the cache is not stale, so this test shows nothing: %s", reply)
	}
}

func TestParametersReachEveryQueryAndStaySecret(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t,
		l.Series("up node=a team=s3cret-team env=prod", l.Today-1440, e2e.Constant(1)),
		l.Series("up node=b team=s3cret-team env=test", l.Today-1440, e2e.Constant(1)),
		l.Series("up node=c team=other env=prod", l.Today-1440, e2e.Constant(1))))
	env := []string{`METRICS_PARAMS={"extra_label": ["team=s3cret-team", "env=prod"]}`, e2e.WithPage, "LOG_LEVEL=debug"}
	s := e2e.StartService(t, front.URL, append(env, e2e.Groups("Nodes", e2e.NodeQuery))...)
	e2e.ExpectEqual(t, e2e.Decode(t, s.AwaitHealth().Body).Groups[0].Names, []string{"a"})
	e2e.ExpectEqual(t, len(s.Status().Groups[0].Rows), 1)

	// The store repeats a parameter that it cannot parse.
	rejected := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), `METRICS_PARAMS={"extra_filters[]": "{team='s3cret-team'"}`)
	rejected.ExpectFailure("extra_filters=***")
	e2e.ExpectNoSecret(t, s.Output()+rejected.Output(), "s3cret")
}

func TestAClockThatIsOffDrawsOneWarning(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		w.Header().Set("Date", time.Now().Add(-330*time.Second).UTC().Format(http.TimeFormat))
		e2e.Answering(http.StatusOK, e2e.RealReply(r, store))(w, r, store)
	})
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	e2e.ExpectLines(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery)), 0, "warning: the store's clock is 5m", `group "Nodes"`, "/health would be served: 1 row, 1 warning.")
	s.AwaitRefreshes(2)
	e2e.ExpectEqual(t, strings.Count(s.Stdout(), "behind ours"), 1)
}
