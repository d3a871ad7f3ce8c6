package nodes

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func pick(node map[string]any, keys ...string) (values []any) {
	for _, key := range keys {
		values = append(values, node[key])
	}
	return values
}

func TestTheNodeViewFromReportsAlone(t *testing.T) {
	t.Parallel()
	now := time.Now().Truncate(time.Second)
	fresh := now.Add(-2 * time.Second)
	old := now.Add(-23 * time.Hour)
	store := e2e.StoreWith(t,
		e2e.Reported("node=a cluster=eu instance=before", now.Add(-time.Minute), 99), e2e.Reported("node=a cluster=eu instance=after", fresh, 12),
		e2e.Reported("node=a cluster=us", old, 5), e2e.Reported("node=<b>\x1b[2J cluster=eu", fresh, 0),
		e2e.Reported("node=gone cluster=eu", now.Add(-25*time.Hour), 1), e2e.Reported("instance=nameless", fresh, 1))
	s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_POLL_SECS=1")
	got := s.AwaitNodes("eu/<b>\x1b[2J=ready eu/a=ready us/a=lost")
	e2e.ExpectEqual(t, []int{len(got.Nodes), got.StaleAfterSecs, got.LostAfterSecs}, []int{3, 900, 300})
	e2e.ExpectEqual(t, pick(got.Nodes[1], "lastPodPostAt", "stale", "alivePods", "lastHeartbeatAt", "schedulable"), []any{e2e.RFC3339(fresh), false, 12.0, nil, nil})
	e2e.ExpectEqual(t, pick(got.Nodes[2], "lastPodPostAt", "stale", "alivePods", "since"), []any{e2e.RFC3339(old), true, 0.0, e2e.RFC3339(old.Add(5 * time.Minute))})
	s.AwaitLog(`1 of 5 series have no label "node"`)
	e2e.ExpectText(t, string(s.Admin("/nodes").Body), "1 node to look at", "&lt;b&gt;", "<small>for 22 h 55 min", "<small>seen for")
	const lost = `cluster_health_node_watch{cluster="us",node="a",severity="critical",watch="lost",watched_cluster="us",watched_node="a"} 1`
	e2e.ExpectText(t, string(s.Admin("/metrics").Body), lost, `cluster_health_nodes{cluster="eu",state="ready",watched_cluster="eu"} 2`,
		`cluster_health_node_source{kind="reports",source="reports",state="ok"} 1`)
	for _, path := range []string{"/nodes", "/node/status", "/node/events"} {
		e2e.ExpectError(t, s.Get(path), http.StatusNotFound, "not found")
	}

	table := e2e.Run(t, []string{"METRICS_URL=" + store.URL, e2e.WithReports}, e2e.ServiceProgram, "nodes")
	e2e.ExpectLines(t, table, 2, "CRITICAL: 1 lost, 2 ready", "the source of reports: 1 of 5", "", "Node ", "a ", `<b>\u001b[2J `, "a ", "", "critical  lost  us/a")
	var printed struct{ Nodes, Watches []map[string]any }
	e2e.Must(t, json.Unmarshal([]byte(e2e.Run(t, []string{"METRICS_URL=" + store.URL, e2e.WithReports}, e2e.ServiceProgram, "nodes", "--json").Stdout), &printed))
	e2e.ExpectEqual(t, printed.Nodes[2], got.Nodes[2])
	e2e.ExpectEqual(t, printed.Watches, []map[string]any{{"cluster": "us", "node": "a", "watch": "lost", "severity": "critical"}})

	e2e.Must(t, store.Import(e2e.Patiently(t), e2e.Reported("node=a cluster=us", now, 3)))
	s.AwaitNodes("us/a=ready")
	_ = store.Stop(os.Kill)
	got = s.AwaitNodes("eu/a=unknown us/a=unknown")
	e2e.ExpectEqual(t, pick(got.Nodes[1], "lastPodPostAt", "stale", "alivePods"), []any{nil, nil, nil})
	e2e.ExpectEqual(t, got.Sources[0].State, "unreachable")
	events := e2e.AwaitJSON[struct{ Events []map[string]any }](s.OnAdmin(), "/node/events", nil).Events
	e2e.ExpectEqual(t, append(pick(events[0], "cluster", "node", "from", "to"), len(events)), []any{"us", "a", "lost", "ready", 1})
	e2e.ExpectText(t, s.Stdout(), `"msg":"node transition","cluster":"us","node":"a","from":"lost","to":"ready"`)
}

func TestAPassingErrorDoesNotBringTheCostlyQuery(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.StoreWith(t, e2e.Reported("node=a", time.Now(), 1)))
	var asked, costly atomic.Int64
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "max_over_time(timestamp(") {
			costly.Add(1)
		}
		if strings.HasPrefix(r.Form.Get("query"), "tlast_over_time") && asked.Add(1) == 1 {
			http.Error(w, "not enough memory for the query", http.StatusUnprocessableEntity)
			return
		}
		store.ServeHTTP(w, r)
	})
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_POLL_SECS=1")
	s.AwaitLog("not enough memory")
	s.AwaitNodes("a=ready")
	e2e.ExpectEqual(t, costly.Load(), 0)
}

func TestABrowserIsLedToTheTable(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(e2e.Stalling)
	admin := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_POLL_SECS=600", "QUERY_TIMEOUT_SECS=600").OnAdmin()
	e2e.ExpectHeaders(t, admin.Get("/?q=gpu"), "Location", "nodes?q=gpu")
	waiting := admin.Get("/nodes", "Accept", "text/html")
	e2e.ExpectHeaders(t, waiting, "Refresh", "1", "Cache-Control", "no-store")
	e2e.ExpectText(t, string(waiting.Body), "Waiting for the first poll")
	e2e.ExpectEqual(t, []any{waiting.Status, string(admin.Get("/nodes").Body)}, []any{503, `{"error":"no poll has ended yet"}`})
}

func TestNodesExitsAsAPluginDoes(t *testing.T) {
	t.Parallel()
	now := time.Now()
	store := e2e.StoreWith(t, e2e.Reported("node=a fleet=ok", now.Add(-time.Second), 1), e2e.Reported("node=b fleet=ok", now.Add(-100*time.Second), 1),
		e2e.Reported("node=c fleet=dead", now.Add(-10*time.Minute), 1), e2e.Reported("node=d fleet=dead", now.Add(-10*time.Minute-20*time.Second), 1))
	nodes := func(env ...string) e2e.Outcome {
		return e2e.Run(t, append([]string{"METRICS_URL=" + store.URL, `NODE_REPORT_METRIC=pods{fleet="ok"}`}, env...), e2e.ServiceProgram, "nodes")
	}
	for _, c := range []struct {
		setting string
		code    int
		want    string
	}{
		{"", 0, "OK: 2 ready"},
		{"NODE_STALE_AFTER_SECS=100", 1, "1 node has not reported pods since"},
		{"NODE_EXPECTED=a,z", 2, "critical  missing  z"},
		{`NODE_REPORT_METRIC=pods{fleet="dead"}`, 3, "UNKNOWN: 2 unknown\nthe source of reports is unreachable: no node has reported since"},
		{"NODE_REPORT_METRIC=typo", 3, "misconfigured: no node has reported in 24 hours"},
		{"NODE_LABEL=host", 3, "set NODE_LABEL"},
		{"NODE_CLUSTERS=in-cluster", 3, "cluster in-cluster is misconfigured: this is not a pod"},
		{"NODE_CLUSTERS=eu=typo", 3, `the kubeconfig has no context "typo"`},
	} {
		got := nodes(c.setting, "KUBECONFIG="+os.DevNull)
		e2e.ExpectText(t, got.Stdout, c.want)
		if got.Code != c.code || got.Stderr != "" {
			t.Errorf("%s: got %+v, want exit %d", c.setting, got, c.code)
		}
	}
	e2e.ExpectExit(t, nodes("NODE_LOST_AFTER_SECS=10"), 3, "from 30")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "nodes", "--yaml"), 3, "nodes takes only --json")
}

func TestTheAdminTokenGuardsOnlyTheNodeViewAndRotates(t *testing.T) {
	t.Parallel()
	file := e2e.TempFile(t, "first-t0ken\n")
	s := e2e.StartService(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "ADMIN_TOKEN_FILE="+file)
	admin := s.OnAdmin()
	_, err := s.Await(e2e.Patiently(t), `"msg":"node source"`)
	e2e.Must(t, err)
	basic := func(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }
	expectStatuses := func(want map[string]int) {
		t.Helper()
		for authorization, status := range want {
			for _, path := range []string{"/nodes", "/node/status", "/node/events"} {
				if got := admin.Get(path, "Authorization", authorization); got.Status != status {
					t.Errorf("%s with %q is %d, want %d", path, authorization, got.Status, status)
				}
			}
		}
	}
	expectStatuses(map[string]int{
		"Bearer first-t0ken": 200, "bearer first-t0ken": 200, basic("anyone:first-t0ken"): 200, basic(":first-t0ken"): 200,
		"": 401, "Bearer ": 401, "Bearer first": 401, "first-t0ken": 401, basic("first-t0ken:"): 401,
	})
	e2e.ExpectText(t, admin.Get("/nodes").Header.Get("WWW-Authenticate"), "Basic realm")
	s.AwaitRefreshes(1)
	for _, path := range []string{"/livez", "/readyz", "/metrics"} {
		s.ExpectProbe(path, http.StatusOK, "")
	}
	e2e.ReplaceFile(t, file, "second-t0ken")
	expectStatuses(map[string]int{"Bearer first-t0ken": 401, "Bearer second-t0ken": 200})
	e2e.ReplaceFile(t, file, "")
	expectStatuses(map[string]int{"": 401, "Bearer ": 401, "Bearer second-t0ken": 401})
	e2e.ExpectNoSecret(t, s.Output(), "t0ken")
}
