//go:build system

package nodes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// applyNodeView applies the manifests with that component, and returns a token of its account.
func applyNodeView(c e2e.Cluster) string {
	c.T.Helper()
	c.ApplyComponents("node-view")
	account := c.Kubectl("get", "deployment", "--namespace=cluster-health", "-o", "jsonpath={..serviceAccountName}")
	return strings.TrimSpace(c.Kubectl("create", "token", "--namespace=cluster-health", account))
}

// startAlertmanager starts an Alertmanager. It returns the URL, and the notices that it has delivered so far, as "status severity cluster node watch source".
func startAlertmanager(t testing.TB) (url string, delivered func() []string) {
	t.Helper()
	webhook, sent := e2e.StartRecorder(t)
	address := e2e.FreeAddress(t)
	config := fmt.Sprintf(`{route: {receiver: hook, group_by: ["..."], group_wait: 0s, group_interval: 1s}, receivers: [{name: hook, webhook_configs: [{url: %q}]}]}`, webhook)
	e2e.StartProgram(t, e2e.FromDebian(t, "prometheus-alertmanager", "prometheus-alertmanager"), "Listening on",
		"--config.file="+e2e.TempFile(t, config), "--storage.path="+t.TempDir(), "--web.listen-address="+address, "--cluster.listen-address=")
	return "http://" + address, func() (notices []string) {
		for messages := json.NewDecoder(strings.NewReader(sent())); messages.More(); {
			var message struct {
				Status       string
				CommonLabels map[string]string // of its one alert
			}
			e2e.Must(t, messages.Decode(&message))
			if l := message.CommonLabels; strings.HasPrefix(l["alertname"], "ClusterHealthNode") {
				words := []string{message.Status, l["severity"], l["cluster"], l["node"], l["watch"], l["source"]}
				notices = append(notices, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
			}
		}
		return notices
	}
}

func TestSystemTwoClustersFromALostNodeToItsNotice(t *testing.T) {
	t.Parallel()
	eu := e2e.StartCluster(t)
	us := e2e.StartCluster(t)
	eu.AddFleet(501, "", "")
	for _, c := range []e2e.Cluster{eu, us} {
		e2e.Must(t, c.AddNode("twin", "", e2e.ReadyJSON("True", time.Now()), time.Now()))
	}
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "NODE_CLUSTERS=eu,us=other", "NODE_POLL_SECS=1", "NODE_LOST_AFTER_SECS=3000",
		e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: eu, Token: applyNodeView(eu)}, e2e.KubeContext{Name: "other", Cluster: us, Token: e2e.AdminToken})}
	store := e2e.StartStore(t)
	replicas := []e2e.Service{e2e.StartService(t, store.URL, env...), e2e.StartService(t, store.URL, env...)}
	s := replicas[0]
	got := s.AwaitNodes("eu/twin=ready us/twin=ready")
	e2e.ExpectEqual(t, []any{len(got.Nodes), got.Sources[0].Warnings, got.Nodes[0]["stale"], got.Nodes[0]["lastHeartbeatAt"] != nil}, []any{503, []string{}, nil, true})

	alertmanager, delivered := startAlertmanager(t)
	e2e.StartVmalert(t, e2e.StartScraper(t, replicas...), alertmanager)
	var notices []string
	expectNotice := func(notice string) {
		t.Helper()
		notices = append(notices, notice)
		e2e.Eventually(t, notice, func() bool { return len(delivered()) >= len(notices) })
		e2e.ExpectEqual(t, delivered(), notices)
	}
	renew := func(c e2e.Cluster, at time.Time) {
		e2e.Must(t, c.Send(http.MethodPatch, e2e.LeasesPath+"/twin", e2e.LeaseJSON("twin", at)))
	}
	renew(eu, time.Now().Add(-time.Hour))
	expectNotice("firing critical eu twin lost")
	renew(eu, time.Now())
	expectNotice("resolved critical eu twin lost")

	// A cluster dies with a lost node in it. That is one more alert, and no recovery.
	renew(us, time.Now().Add(-time.Hour))
	expectNotice("firing critical us twin lost")
	_ = us.Server.Stop(os.Kill)
	expectNotice("firing critical us")
	e2e.Must(t, eu.AddNode("joined", "", e2e.ReadyJSON("True", time.Now()), time.Now()))
	got = s.AwaitNodes("eu/joined=ready eu/twin=ready us/twin=unknown")
	e2e.ExpectEqual(t, []any{got.Sources[1].State, got.Nodes[503]["conditions"].(map[string]any)["ready"], s.Health().Status}, []any{"unreachable", "True", 200})
	e2e.ExpectText(t, string(s.Admin("/nodes").Body), "cluster us is unreachable")
	e2e.ExpectText(t, string(s.Admin("/metrics").Body), `watch="lost",watched_cluster="us"`)
	e2e.ExpectEqual(t, delivered(), notices)
	e2e.ExpectEqual(t, strings.Count(s.Stdout(), `"msg":"node transition"`), 4)
}

func TestSystemWhatKubernetesSaysOfNodes(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	token := applyNodeView(c)
	nodes := func(context e2e.KubeContext) e2e.Outcome {
		return e2e.Run(t, []string{"NODE_CLUSTERS=eu", e2e.Kubeconfig(t, context)}, e2e.ServiceProgram, "nodes")
	}
	c.Kubectl("create", "serviceaccount", "idle")
	untrusted := c
	untrusted.CaFile = e2e.TempFile(t, e2e.NewIdentity(t, "other", nil).CertPEM)
	for want, context := range map[string]e2e.KubeContext{
		"the cluster lists no nodes at all": {Name: "eu", Cluster: c, Token: token},
		"HTTP 401":                          {Name: "eu", Cluster: c, Token: "wr0ng-token"},
		"HTTP 403":                          {Name: "eu", Cluster: c, Token: strings.TrimSpace(c.Kubectl("create", "token", "idle"))},
		"failed to verify certificate":      {Name: "eu", Cluster: untrusted, Token: token},
	} {
		got := nodes(context)
		e2e.ExpectLines(t, got, 3, "UNKNOWN: no node is known", "cluster eu is misconfigured: ")
		e2e.ExpectText(t, got.Stdout, want)
		e2e.ExpectNoSecret(t, got.Stdout, context.Token)
	}

	now := time.Now().Truncate(time.Second)
	ready := e2e.ReadyJSON("True", now.Add(-time.Hour))
	long := now.Add(-15 * time.Minute)
	e2e.Must(t, c.AddNode("gpu-10", `"node-role.kubernetes.io/worker": "", "node-role.kubernetes.io/gpu": "", "kubernetes.io/role": "worker", "rack": "r7",
		"karpenter.sh/nodepool": "big", "nvidia.com/gpu.product": "H100", "nvidia.com/gpu.sharing-strategy": "mps"`,
		ready+`, "capacity": {"cpu": "15500m", "memory": "65849352Ki", "ephemeral-storage": "100G", "pods": "1k", "nvidia.com/gpu": "8"}`, now))
	e2e.Must(t, c.AddNode("bare", "", "", time.Time{}))
	e2e.Must(t, c.AddNode("full-9", "", ready+`, "capacity": {"pods": "30"}`, now))
	e2e.Must(t, c.AddNode("lost", "", e2e.ReadyJSON("Unknown", long.Add(time.Minute)), long))
	e2e.Must(t, c.AddNode("silent", "", ready, now))
	e2e.Must(t, c.AddNode("tight", "", strings.Replace(ready, "[", `[{"type": "DiskPressure", "status": "True"}, {"type": "MemoryPressure", "status": "False"}, `, 1), now))
	e2e.Must(t, c.AddNode("removed", "", ready, now))
	c.Kubectl("cordon", "removed")
	store := e2e.StoreWith(t, e2e.Reported("node=gpu-10", now, 12), e2e.Reported("node=full-9 cluster=eu", now, 30), e2e.Reported("node=tight", now, 1), e2e.Reported("node=bare", now, 0),
		e2e.Reported("node=silent", now.Add(-50*time.Minute), 9), e2e.Reported("node=removed", now, 2), e2e.Reported("node=x cluster=prod", now, 2))
	s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_POLL_SECS=1", "NODE_COLUMNS=rack,absent",
		"NODE_CLUSTERS=eu", e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: token}))
	got := s.AwaitNodes("eu/bare=offline eu/full-9=busy eu/gpu-10=ready eu/lost=lost eu/removed=cordoned eu/silent=ready eu/tight=busy")
	delete(got.Nodes[2], "listedAt")
	e2e.ExpectEqual(t, got.Nodes[2], map[string]any{
		"node": "gpu-10", "cluster": "eu", "state": "ready", "since": e2e.RFC3339(now.Add(-time.Hour)),
		"lastPodPostAt": e2e.RFC3339(now), "stale": false, "alivePods": 12.0, "lastHeartbeatAt": e2e.RFC3339(now), "schedulable": true, "silent": false, "fenced": false,
		"conditions": map[string]any{"ready": "True", "memoryPressure": "Unknown", "diskPressure": "Unknown", "pidPressure": "Unknown"},
		"roles":      []any{"gpu", "worker"}, "pool": "big", "labels": map[string]any{"rack": "r7"},
		"gpu":      map[string]any{"count": 8.0, "allocatable": 8.0, "model": "H100", "mode": "fractional"},
		"capacity": map[string]any{"cpu": 15.5, "memoryBytes": 65849352.0 * 1024, "diskBytes": 1e11, "pods": 1000.0},
	})
	e2e.ExpectEqual(t, pick(got.Nodes[5], "stale", "alivePods"), []any{true, 0.0})
	s.AwaitLog("NODE_CLUSTERS=prod=<context>")
	c.Kubectl("delete", "node", "removed")
	s.AwaitNodes("eu/removed=departed")
	e2e.ExpectNoSecret(t, string(s.Admin("/metrics").Body), `node="removed"`)
	e2e.ExpectDocumentedMetrics(t, s)

	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(e2e.StartNginx(t, s.OnAdmin().URL) + "nodes"))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, shownNodes), "lost bare full-9 tight silent gpu-10 removed")
	e2e.ExpectText(t, e2e.Evaluate[string](b, "document.body.innerText"), "1 node has not reported pods since ", "was cordoned", "15 min")
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `document.querySelector(".notice time").dateTime`), e2e.RFC3339(now.Add(-50*time.Minute)))
	b.ExpectAccessible()
	const pods = `[...document.querySelectorAll("th button")].find((button) => button.textContent === "Pods").click()`
	e2e.Evaluate[bool](b, pods+", "+pods+", true")
	b.AwaitRefresh()
	e2e.ExpectText(t, e2e.Evaluate[string](b, shownNodes), "full-9 gpu-10 tight bare lost removed silent")
	b.Do(chromedp.SendKeys(chromedp.CSS("#filter"), "busy"))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, shownNodes), "full-9 tight")

	// As a pod has it, and with the right to list nodes alone.
	c.Kubectl("delete", "rolebinding", "--namespace=kube-node-lease", "cluster-health-api")
	s.AwaitLog("Leases cannot be listed")
	host, port, _ := strings.Cut(c.Address, ":")
	const asPod = `d=/var/run/secrets/kubernetes.io/serviceaccount; mount -t tmpfs none /var/run && mkdir -p $d && cp "$1" $d/ca.crt && cp "$2" $d/token && exec "$0" nodes`
	inPod := e2e.Run(t, []string{"PATH=" + os.Getenv("PATH"), "NODE_CLUSTERS=in-cluster", "KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port},
		e2e.FromDebian(t, "unshare", "util-linux"), "--map-root-user", "--mount", "sh", "-c", asPod, e2e.ServiceProgram, c.CaFile, e2e.TempFile(t, token))
	e2e.ExpectText(t, inPod.Stdout+inPod.Stderr, "CRITICAL: 1 lost, 1 offline, 1 busy, 3 ready", "Leases cannot be listed")
	e2e.ExpectEqual(t, inPod.Code, 2)
}

func TestSystemTheRunbooksCommands(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	for _, block := range e2e.CodeBlocks(t, "nodes.md", "Runbook", "sh") {
		_ = c.AddNode("n1", "", e2e.ReadyJSON("Unknown", time.Now()), time.Now()) // anew, once a command has deleted it
		for line := range strings.Lines(strings.NewReplacer("$NODE", "n1", `"`, "", "'", "").Replace(block)) {
			c.Kubectl(strings.Fields(line)[1:]...)
		}
	}
}

func TestSystemEveryStoreGivesTheSameReports(t *testing.T) {
	t.Parallel()
	now := time.Now().Truncate(time.Second)
	times := []time.Time{now.Add(-time.Second), now.Add(-7 * time.Minute), now.Add(-23 * time.Hour)}
	series := []testbed.Series{e2e.Reported("node=a", times[0], 12), e2e.Reported("node=b", times[1], 5), e2e.Reported("node=c", times[2], 3), e2e.Reported("node=d", now.Add(-25*time.Hour), 1)}
	for name, url := range map[string]string{"Debian's VictoriaMetrics": e2e.StartOldStore(t, series...), "Prometheus": "http://" + e2e.StartPrometheus(t, series)} {
		t.Run(name, func(t *testing.T) {
			var got [][]any
			s := e2e.StartService(t, url, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports)
			for _, n := range s.AwaitNodes("").Nodes {
				got = append(got, pick(n, "state", "lastPodPostAt", "alivePods"))
			}
			e2e.ExpectEqual(t, got, [][]any{{"ready", e2e.RFC3339(times[0]), 12.0}, {"lost", e2e.RFC3339(times[1]), 5.0}, {"lost", e2e.RFC3339(times[2]), 0.0}})
			_, err := s.Await(e2e.Patiently(t), `"msg":"node source"`)
			e2e.Must(t, err)
			e2e.ExpectEqual(t, strings.Contains(s.Stdout(), "costlier PromQL"), name == "Prometheus")
		})
	}
}
