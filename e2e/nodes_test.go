package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const withReports = "NODE_REPORT_METRIC=pods"

type nodeStatus struct {
	StaleAfterSecs, LostAfterSecs int
	Sources                       []struct {
		Name, Kind, State, Reason string
		Warnings                  []string
		LastOkAt                  *time.Time
	}
	Nodes []map[string]any
}

// states is "[cluster/]node=state" for each node, in order.
func (s nodeStatus) states() string {
	var words []string
	for _, n := range s.Nodes {
		words = append(words, strings.TrimPrefix(fmt.Sprintf("%s/%s=%s", n["cluster"], n["node"], n["state"]), "/"))
	}
	return strings.Join(words, " ")
}

// onAdmin is the same service, seen through its other port.
func (s service) onAdmin() service {
	return service{&testbed.Service{Process: s.Process, URL: "http://" + s.adminAddress()}, s.t}
}

func (s service) awaitNodes(states string) nodeStatus {
	s.t.Helper()
	return awaitJSON(s.onAdmin(), "/node/status", func(got nodeStatus) bool { return strings.Contains(got.states(), states) })
}

// reported makes a pod count, with a sample each minute for an hour up to last.
func reported(labels string, last time.Time, pods float64) testbed.Series {
	return minutely("pods "+labels, last.Add(-time.Hour+30*time.Second), 0, 60, func(minute int) float64 { return pods + 59 - float64(minute) })
}

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func pick(node map[string]any, keys ...string) (values []any) {
	for _, key := range keys {
		values = append(values, node[key])
	}
	return values
}

func TestTheNodeViewFromReportsAlone(t *testing.T) {
	t.Parallel()
	now := time.Now().Truncate(time.Second)
	fresh, old := now.Add(-2*time.Second), now.Add(-23*time.Hour)
	store := storeWith(t,
		reported("node=a cluster=eu instance=before", now.Add(-time.Minute), 99), reported("node=a cluster=eu instance=after", fresh, 12),
		reported("node=a cluster=us", old, 5), reported("node=<b>\x1b[2J cluster=eu", fresh, 0),
		reported("node=gone cluster=eu", now.Add(-25*time.Hour), 1), reported("instance=nameless", fresh, 1))
	s := startService(t, store.URL, groups("Nodes", nodeQuery), withAdmin, withReports, "NODE_POLL_SECS=1")
	got := s.awaitNodes("eu/<b>\x1b[2J=ready eu/a=ready us/a=lost")
	expectEqual(t, []int{len(got.Nodes), got.StaleAfterSecs, got.LostAfterSecs}, []int{3, 900, 300})
	expectEqual(t, pick(got.Nodes[1], "lastPodPostAt", "stale", "alivePods", "lastHeartbeatAt", "schedulable"), []any{rfc3339(fresh), false, 12.0, nil, nil})
	expectEqual(t, pick(got.Nodes[2], "lastPodPostAt", "stale", "alivePods", "since"), []any{rfc3339(old), true, 0.0, rfc3339(old.Add(5 * time.Minute))})
	s.awaitLog(`1 of 5 series have no label "node"`)
	expectText(t, string(s.admin("/nodes").body), "1 node to look at", "&lt;b&gt;", "<small>for 22 h 55 min", "<small>seen for")
	const lost = `cluster_health_node_watch{cluster="us",node="a",severity="critical",watch="lost",watched_cluster="us",watched_node="a"} 1`
	expectText(t, string(s.admin("/metrics").body), lost, `cluster_health_nodes{cluster="eu",state="ready",watched_cluster="eu"} 2`,
		`cluster_health_node_source{kind="reports",source="reports",state="ok"} 1`)
	for _, path := range []string{"/nodes", "/node/status", "/node/events"} {
		expectError(t, s.get(path), http.StatusNotFound, "not found")
	}

	table := run(t, []string{"METRICS_URL=" + store.URL, withReports}, serviceProgram, "nodes")
	expectReport(t, table, 2, "CRITICAL: 1 lost, 2 ready", "the source of reports: 1 of 5", "", "Node ", "a ", `<b>\u001b[2J `, "a ", "", "critical  lost  us/a")
	var printed struct{ Nodes, Watches []map[string]any }
	must(t, json.Unmarshal([]byte(run(t, []string{"METRICS_URL=" + store.URL, withReports}, serviceProgram, "nodes", "--json").stdout), &printed))
	expectEqual(t, printed.Nodes[2], got.Nodes[2])
	expectEqual(t, printed.Watches, []map[string]any{{"cluster": "us", "node": "a", "watch": "lost", "severity": "critical"}})

	must(t, store.Import(patiently(t), reported("node=a cluster=us", now, 3)))
	s.awaitNodes("us/a=ready")
	_ = store.Stop(os.Kill)
	got = s.awaitNodes("eu/a=unknown us/a=unknown")
	expectEqual(t, pick(got.Nodes[1], "lastPodPostAt", "stale", "alivePods"), []any{nil, nil, nil})
	expectEqual(t, got.Sources[0].State, "unreachable")
	events := awaitJSON[struct{ Events []map[string]any }](s.onAdmin(), "/node/events", nil).Events
	expectEqual(t, append(pick(events[0], "cluster", "node", "from", "to"), len(events)), []any{"us", "a", "lost", "ready", 1})
	expectText(t, s.Stdout(), `"msg":"node transition","cluster":"us","node":"a","from":"lost","to":"ready"`)
}

func TestAPassingErrorDoesNotBringTheCostlyQuery(t *testing.T) {
	t.Parallel()
	front := startProxy(t, storeWith(t, reported("node=a", time.Now(), 1)))
	var asked, costly atomic.Int64
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "max_over_time(timestamp(") {
			costly.Add(1)
		}
		if strings.HasPrefix(r.Form.Get("query"), "tlast_over_time") && asked.Add(1) == 1 {
			http.Error(w, "not enough memory for the query", http.StatusUnprocessableEntity)
			return
		}
		store.ServeHTTP(w, r)
	})
	s := startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin, withReports, "NODE_POLL_SECS=1")
	s.awaitLog("not enough memory")
	s.awaitNodes("a=ready")
	expectEqual(t, costly.Load(), 0)
}

func TestABrowserIsLedToTheTable(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(stalling)
	admin := startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin, withReports, "NODE_POLL_SECS=600", "QUERY_TIMEOUT_SECS=600").onAdmin()
	expectHeaders(t, admin.get("/?q=gpu"), "Location", "nodes?q=gpu")
	waiting := admin.get("/nodes", "Accept", "text/html")
	expectHeaders(t, waiting, "Refresh", "1", "Cache-Control", "no-store")
	expectText(t, string(waiting.body), "Waiting for the first poll")
	expectEqual(t, []any{waiting.status, string(admin.get("/nodes").body)}, []any{503, `{"error":"no poll has ended yet"}`})
}

func TestNodesExitsAsAPluginDoes(t *testing.T) {
	t.Parallel()
	now := time.Now()
	store := storeWith(t, reported("node=a fleet=ok", now.Add(-time.Second), 1), reported("node=b fleet=ok", now.Add(-100*time.Second), 1),
		reported("node=c fleet=dead", now.Add(-10*time.Minute), 1), reported("node=d fleet=dead", now.Add(-10*time.Minute-20*time.Second), 1))
	nodes := func(env ...string) outcome {
		return run(t, append([]string{"METRICS_URL=" + store.URL, `NODE_REPORT_METRIC=pods{fleet="ok"}`}, env...), serviceProgram, "nodes")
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
		if expectText(t, got.stdout, c.want); got.code != c.code || got.stderr != "" {
			t.Errorf("%s: got %+v, want exit %d", c.setting, got, c.code)
		}
	}
	expectExit(t, nodes("NODE_LOST_AFTER_SECS=10"), 3, "from 30")
	expectExit(t, run(t, nil, serviceProgram, "nodes", "--yaml"), 3, "nodes takes only --json")
}

func TestTheAdminTokenGuardsOnlyTheNodeViewAndRotates(t *testing.T) {
	t.Parallel()
	file := tempFile(t, "first-t0ken\n")
	s := startService(t, unusedStore, groups("Nodes", nodeQuery), withAdmin, withReports, "ADMIN_TOKEN_FILE="+file)
	admin := s.onAdmin()
	_, err := s.Await(patiently(t), `"msg":"node source"`)
	must(t, err)
	basic := func(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }
	expectStatuses := func(want map[string]int) {
		t.Helper()
		for authorization, status := range want {
			for _, path := range []string{"/nodes", "/node/status", "/node/events"} {
				if got := admin.get(path, "Authorization", authorization); got.status != status {
					t.Errorf("%s with %q is %d, want %d", path, authorization, got.status, status)
				}
			}
		}
	}
	expectStatuses(map[string]int{
		"Bearer first-t0ken": 200, "bearer first-t0ken": 200, basic("anyone:first-t0ken"): 200, basic(":first-t0ken"): 200,
		"": 401, "Bearer ": 401, "Bearer first": 401, "first-t0ken": 401, basic("first-t0ken:"): 401,
	})
	expectText(t, admin.get("/nodes").header.Get("WWW-Authenticate"), "Basic realm")
	s.awaitRefreshes(1)
	for _, path := range []string{"/livez", "/readyz", "/metrics"} {
		s.expectProbe(path, http.StatusOK, "")
	}
	replaceFile(t, file, "second-t0ken")
	expectStatuses(map[string]int{"Bearer first-t0ken": 401, "Bearer second-t0ken": 200})
	replaceFile(t, file, "")
	expectStatuses(map[string]int{"": 401, "Bearer ": 401, "Bearer second-t0ken": 401})
	expectNoSecret(t, s.Output(), "t0ken")
}
