//go:build system

package nodes

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

// These tests need only an API server. With no controller, nothing but the console can change an object.

// versions changes whenever a node, a pod or an Event does.
func versions(c e2e.Cluster) string {
	c.T.Helper()
	return c.Field("nodes,pods,events", ".items[*].metadata.resourceVersion")
}

func TestSystemEachGuardRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	now := time.Now()
	e2e.Must(t, c.AddNode("up", "", e2e.ReadyJSON("True", now), now))
	e2e.Must(t, c.AddNode("sick", "", e2e.ReadyJSON("False", now), now))
	e2e.Must(t, c.AddNode("late-clock", "", e2e.ReadyJSON("True", now), now.Add(-time.Hour)))
	for _, name := range []string{"back", "with-pod", "with-disk", "empty"} {
		c.AddLostNode(name)
	}
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("bare", "up", "", ""), e2e.Pod("scratch", "up", e2e.OfAReplicaSet, "volumes: [{name: tmp, emptyDir: {}}]"), e2e.Pod("web", "up", e2e.OfAReplicaSet, "volumes: [{name: h, hostPath: {path: /srv}}]"),
		e2e.Pod("orphan", "up", strings.Replace(e2e.OfAReplicaSet, "ReplicaSet", "DaemonSet", 1), ""), e2e.Pod("left", "with-pod", e2e.OfAReplicaSet, ""),
		volume("lvm", "csi: {driver: topolvm.io, volumeHandle: a}", "topolvm.io/node", "with-disk"),
		volume("zonal", "csi: {driver: ebs.csi.aws.com, volumeHandle: b}", "topology.kubernetes.io/zone", "a"))
	start := c.ConsoleFor("NODE_POLL_SECS=3600", "NODE_LOST_AFTER_SECS=3000")
	s := start()
	e2e.Eventually(t, "the only poll", func() bool { return s.Get("/node/status").Status == 200 })
	e2e.Must(t, c.Send(http.MethodPatch, e2e.LeasesPath+"/back", e2e.LeaseJSON("back", now)))
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/nodes/back/status", `{"status": {`+e2e.ReadyJSON("True", now)+`}}`))

	before := versions(c)
	e2e.ExpectAnswer(t, act(s, "empty", "delete", confirming("empty")), 409, "just_started", " s before you fence or delete")
	awaitFence(s, "empty")
	for _, refusal := range [][4]string{
		{"up", "drain", "pods_refused", "default/bare (no controller would replace it), default/orphan (its DaemonSet is gone"},
		{"up", "fence", "node_not_lost", "the node is ready"},
		{"sick", "fence", "node_not_lost", "the node is offline"},
		{"back", "fence", "node_not_lost", "the node is ready"},
		{"late-clock", "fence", "node_not_lost", "may be alive"},
		{"up", "delete", "node_online", "the node is ready"},
		{"back", "delete", "node_online", "the node is ready"},
		{"late-clock", "delete", "node_online", "may be alive"},
		{"with-pod", "delete", "node_busy", "1 pod: default/left"},
		{"with-disk", "delete", "node_busy", "1 local volume: lvm"},
		{"up", "pool", "no_pool_label", "NODE_POOL_LABEL"},
	} {
		e2e.ExpectAnswer(t, act(s, refusal[0], refusal[1], confirming(refusal[0]), `"pool": "new"`), 409, refusal[2], refusal[3])
	}
	e2e.ExpectAnswer(t, act(s, "up", "cordon", `"uid": "an-earlier-node"`), 409, "node_replaced")
	e2e.ExpectAnswer(t, act(s, "up,metadata.name=sick", "cordon"), 404, "node_not_found")
	refused := s.Post("/node?node=empty", "action=delete&confirm=yes&reason=%3Ckept%3E")
	e2e.ExpectEqual(t, refused.Status, 400)
	e2e.ExpectText(t, string(refused.Body), "to confirm it", `value="&lt;kept&gt;"`)
	e2e.ExpectText(t, awaitDetail(s, "up", "ready: bare=refuse orphan=refuse scratch=refuse web=evict |").Pods[3].Reason, "/srv stays on this machine")
	for _, action := range []string{"cordon", "drain", "fence", "terminate", "delete"} {
		e2e.ExpectText(t, string(s.Get("/node?node=empty&confirm=empty&action="+action).Body), `name="action" value="`+action+`"`, `id="submit"`)
	}
	admin := e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken})
	e2e.ExpectAnswer(t, act(e2e.StartConsole(t, admin, "NODE_POOL_LABEL=eks.amazonaws.com/nodegroup"), "up", "pool", `"pool": "new"`), 409, "cloud_pool_label")
	readOnly := e2e.StartConsole(t, admin, "NODE_ACTIONS=false")
	e2e.ExpectAnswer(t, act(readOnly, "up", "cordon"), 403, "actions_off")
	e2e.ExpectEqual(t, awaitDetail(readOnly, "up").Actions, []string{})
	e2e.ExpectEqual(t, versions(c), before)
	e2e.ExpectEqual(t, strings.Count(s.Stdout(), `"outcome":"refused"`), 15)

	// A node that goes from offline to silent keeps the pods that it had.
	c.Apply(e2e.Pod("moved", "sick", e2e.OfAReplicaSet, "terminationGracePeriodSeconds: 0"))
	awaitDetail(s, "sick", "| 1 affected")
	c.Kubectl("delete", "pod", "moved")
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/nodes/sick/status", `{"status": {`+e2e.ReadyJSON("Unknown", now.Add(time.Second))+`}}`))
	awaitDetail(s, "sick", "offline: | 1 affected")

	for _, name := range []string{"sick", "empty"} {
		e2e.ExpectAnswer(t, act(s, name, "delete", confirming(name)), 200, "done")
	}
}

func TestSystemTheConsoleOffersOnlyWhatItsAccountMayDo(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.AddLostNode("n1")
	s := c.ConsoleFor("NODE_POOL_LABEL=example.com/pool")()
	e2e.ExpectEqual(t, awaitFence(s, "n1").Actions, []string{"cordon", "drain", "pool", "fence", "terminate", "delete"})
	for range 2 {
		for _, action := range []string{"cordon", "pool", "fence", "unfence", "uncordon"} {
			e2e.ExpectAnswer(t, act(s, "n1", action, confirming("n1"), `"pool": "spare"`), 200, "done")
		}
	}
	e2e.ExpectEqual(t, c.Field("node/n1", `.metadata.labels.example\.com/pool}{.spec.unschedulable}{.spec.taints[*].key`), "sparenode.kubernetes.io/not-ready")
	e2e.Eventually(t, "the new pool", func() bool { return strings.Contains(string(s.Get("/node/status").Body), `"pool":"spare"`) })

	// The line of the ClusterRole for drain goes, and the right to record Events.
	c.Kubectl("patch", "clusterrole/node-console", "--type=json", `--patch=[{"op": "remove", "path": "/rules/4"}]`)
	c.Kubectl("delete", "rolebinding/node-console", "--namespace=default")
	e2e.Eventually(t, "drain to go", func() bool { return !strings.Contains(string(s.Get("/node?node=n1").Body), `value="drain"`) })
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 403, "forbidden", "create pods/eviction")
	e2e.ExpectEqual(t, c.Field("node/n1", ".spec.unschedulable"), "")
	e2e.Eventually(t, "a warning", func() bool { return strings.Contains(string(act(s, "n1", "cordon").Body), "no Event was recorded") })

	viewer := strings.TrimSpace(c.Kubectl("create", "token", "--namespace=cluster-health", "cluster-health-api"))
	got := awaitDetail(e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: viewer})), "n1", "lost: |")
	e2e.ExpectEqual(t, []any{got.Actions, got.Pods == nil, got.LocalVolumes == nil}, []any{[]string{}, true, true})
	e2e.ExpectText(t, fmt.Sprint(got.Warnings), "the node's pods are unknown")
}

// proxyTo starts a proxy before the API server, and returns the cluster as it is reached through that.
func proxyTo(c e2e.Cluster) (front e2e.Cluster, p *e2e.Proxy) {
	p = e2e.NewProxy(&url.URL{Scheme: "https", Host: c.Address})
	p.Forward.Transport = c.Client.Transport
	id := e2e.NewIdentity(c.T, "proxy", nil)
	server := httptest.NewUnstartedServer(p)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{id.Certificate}}
	server.StartTLS()
	c.T.Cleanup(server.Close)
	front = c
	front.Address = server.Listener.Addr().String()
	front.CaFile = e2e.TempFile(c.T, id.CertPEM)
	return front, p
}

func TestSystemWhatHappensBetweenAGuardAndItsAction(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.AddLostNode("n1")
	front, p := proxyTo(c)
	s := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: front, Token: e2e.AdminToken}))
	awaitFence(s, "n1")
	justBefore := func(change func() error) {
		p.Inject(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if r.Method == http.MethodPatch || r.Method == http.MethodDelete {
				p.Heal()
				if err := change(); err != nil {
					t.Error(err)
				}
			}
			api.ServeHTTP(w, r)
		})
	}
	for _, action := range []string{"cordon", "fence", "delete"} {
		justBefore(func() error {
			return errors.Join(c.Send(http.MethodDelete, "/api/v1/nodes/n1", ""), c.AddNode("n1", "", e2e.ReadyJSON("Unknown", time.Now()), time.Time{}))
		})
		e2e.ExpectAnswer(t, act(s, "n1", action, confirming("n1")), 409, "node_replaced")
		e2e.ExpectEqual(t, c.Field("node/n1", ".spec.unschedulable}{.spec.taints[*].key"), "node.kubernetes.io/not-ready")
	}
	justBefore(func() error {
		return c.Send(http.MethodPatch, "/api/v1/nodes/n1/status", `{"status": {`+e2e.ReadyJSON("True", time.Now())+`}}`)
	})
	e2e.ExpectAnswer(t, act(s, "n1", "fence", confirming("n1")), 409, "node_not_lost")

	// The API server is back, but no poll has seen that yet. The node has had no time to renew its Lease.
	e2e.Must(t, c.AddNode("n2", "", e2e.ReadyJSON("True", time.Now()), time.Now()))
	polled := func(state string) {
		t.Helper()
		e2e.Eventually(t, state, func() bool {
			return strings.Contains(string(s.Get("/node/status").Body), `"node":"n2","cluster":"eu","state":"`+state)
		})
	}
	polled("ready")
	p.Inject(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.URL.Query().Has("limit") {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	polled("unknown")
	e2e.Must(t, c.Send(http.MethodPatch, e2e.LeasesPath+"/n2", e2e.LeaseJSON("n2", time.Now().Add(-6*time.Minute))))
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/nodes/n2/status", `{"status": {`+e2e.ReadyJSON("Unknown", time.Now())+`}}`))
	e2e.ExpectAnswer(t, act(s, "n2", "fence", confirming("n2")), 409, "node_not_lost", "may be alive")
	e2e.ExpectAnswer(t, act(s, "n2", "delete", confirming("n2")), 409, "node_online", "may be alive")

	// A failure is no success, and a proxy's page is not repeated.
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, "cannot pass on "+r.Header.Get("Authorization"))
	}
	p.Inject(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method == http.MethodPatch {
			echo(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	e2e.ExpectAnswer(t, act(s, "n1", "cordon"), 502, "cluster_error", "HTTP 503")
	e2e.ExpectText(t, strings.Join(eventsOfN1(c), "\n"), "CordonFailed: ")

	// A drain outlasts an outage, and never takes a failed list for an empty node.
	p.Heal()
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("web", "n1", e2e.OfAReplicaSet, ""))
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
	awaitDetail(s, "n1", "waiting for 1 pod to end")
	var failed atomic.Int64
	p.Inject(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.URL.Path == "/api/v1/pods" {
			failed.Add(1)
			echo(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	e2e.Eventually(t, "two rounds", func() bool { return failed.Load() >= 2 })
	blind := s.Get("/node?node=n1")
	e2e.ExpectText(t, string(blind.Body), "trying again, since the API server answered HTTP 503", `value="cancel"`)
	e2e.ExpectEqual(t, []any{blind.Status, blind.Header.Get("Refresh")}, []any{502, "15"})
	e2e.ExpectNoSecret(t, string(blind.Body), e2e.AdminToken)
	p.Heal()
	awaitDetail(s, "n1", "| started, 1 of 1 left")
	e2e.Must(t, c.Send(http.MethodDelete, "/api/v1/namespaces/default/pods/web?gracePeriodSeconds=0", ""))
	awaitDetail(s, "n1", "| 1 affected, 0 ready, 0 queued, 0 stranded | done")
	e2e.ExpectNoSecret(t, s.Output(), e2e.AdminToken)
}

func TestSystemBlockedIsWhatTheAPIServerWouldAnswer(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.AddLostNode("n1")
	c.Kubectl("create", "serviceaccount", "default")
	const ready, unready = `"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]`, `"phase": "Running"`
	const full, short = `"observedGeneration": 1, "currentHealthy": 2, "desiredHealthy": 2`, `"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 2`
	cases := map[string]struct{ pod, policy, budget string }{
		"full": {ready, "null", full}, "room": {ready, "null", full + `, "disruptionsAllowed": 1`}, "uncounted": {ready, "null", `"disruptionsAllowed": 1`},
		"pending": {"", "null", short}, "finished": {`"phase": "Succeeded"`, "null", short},
		"unready-full": {unready, "null", full}, "unready": {unready, "null", short}, "unready-allowed": {unready, "AlwaysAllow", short},
	}
	for name, with := range cases {
		c.Apply(e2e.Pod(name, "n1", "labels: {app: "+name+"}, "+e2e.OfAReplicaSet, ""),
			strings.Replace(budget(name, name, 2), "spec: {", "spec: {unhealthyPodEvictionPolicy: "+with.policy+", ", 1))
		e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/namespaces/default/pods/"+name+"/status", `{"status": {`+with.pod+`}}`))
		e2e.Must(t, c.Send(http.MethodPatch, "/apis/policy/v1/namespaces/default/poddisruptionbudgets/"+name+"/status", `{"status": {`+with.budget+`}}`))
	}
	got := awaitDetail(c.ConsoleFor()(), "n1", "lost: full=blocked uncounted=blocked unready=blocked finished=evict")
	e2e.ExpectEqual(t, len(got.Pods), len(cases))
	for _, p := range got.Pods {
		err := c.Send(http.MethodPost, "/api/v1/namespaces/default/pods/"+p.Name+"/eviction?dryRun=All",
			fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, p.Name))
		if (err != nil) != (p.OnDrain == "blocked") {
			t.Errorf("%s is marked %s, and its eviction gives %v", p.Name, p.OnDrain, err)
		}
	}
}

func TestSystemWhatHasNotHappenedIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	for _, name := range []string{"n1", "held"} {
		c.AddLostNode(name)
	}
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("web", "n1", "finalizers: [example.com/backup], "+e2e.OfAReplicaSet, ""), e2e.Pod("sibling", "elsewhere", e2e.OfAReplicaSet, ""), e2e.Pod("kept", "n1", strings.Replace(e2e.OfAReplicaSet, "web", "kept", 1), ""),
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: keep}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]},
			validations: [{expression: "request.name != 'kept'", message: this pod must stay}]}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: keep}, spec: {policyName: keep, validationActions: [Deny]}}`)
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/namespaces/default/pods/sibling/status", `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`))
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/nodes/held", `{"metadata": {"finalizers": ["example.com/autoscaler"]}}`))
	s := c.ConsoleFor()()
	e2e.Eventually(t, "the policy", func() bool {
		return c.Send(http.MethodPost, "/api/v1/namespaces/default/pods/kept/eviction?dryRun=All", `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "kept"}}`) != nil
	})
	awaitFence(s, "n1") // By then, the sibling is plainly older than the drain.

	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
	awaitDetail(s, "n1", "| 2 affected, 0 ready, 0 queued, 0 stranded | failed, 2 of 2 left", "this pod must stay")
	e2e.ExpectEqual(t, c.Field("pod/kept", ".metadata.deletionTimestamp"), "")
	// With another effect, the taint evicts nothing.
	c.Kubectl("taint", "node", "n1", "node.kubernetes.io/out-of-service=nodeshutdown:NoSchedule")
	e2e.ExpectAnswer(t, act(s, "n1", "fence", confirming("n1")), 200, "done")
	e2e.ExpectEqual(t, c.Field("node/n1", `.spec.taints[?(@.key=="node.kubernetes.io/out-of-service")].effect`), "NoExecute")
	e2e.ExpectAnswer(t, act(s, "n1", "delete", confirming("n1")), 409, "node_busy", "default/web (held by the finalizer example.com/backup); drain it")

	e2e.ExpectAnswer(t, act(s, "held", "delete", confirming("held")), 202, "started", "example.com/autoscaler")
	e2e.ExpectText(t, fmt.Sprint(awaitDetail(s, "held").Warnings), "waits for its finalizers")
}

func TestSystemAConsoleThatStartsAfterAnOutageFencesNoNode(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	for _, name := range []string{"n1", "n2", "n3"} {
		e2e.Must(t, c.AddNode(name, "", e2e.ReadyJSON("Unknown", time.Now()), time.Now().Add(-time.Minute)))
	}
	front, p := proxyTo(c)
	p.Inject(e2e.Answering(http.StatusServiceUnavailable, ""))
	during := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: front, Token: e2e.AdminToken}), "NODE_LOST_AFTER_SECS=30", "NODE_POLL_SECS=5")
	e2e.Eventually(t, "a failed poll", func() bool { return strings.Contains(string(during.Get("/node/status").Body), "unreachable") })
	p.Heal()
	after := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken}), "NODE_LOST_AFTER_SECS=30")
	for _, s := range []e2e.Console{during, after} {
		e2e.ExpectText(t, string(s.Get("/node?node=n1").Body), "</bdi> is unknown", " s before you fence or delete")
		e2e.ExpectAnswer(t, act(s, "n1", "fence", confirming("n1")), 409, "just_started")
		e2e.Eventually(t, "the table", func() bool { return strings.Contains(string(s.Get("/nodes").Body), ">3 unknown<") })
	}
	// The one that stays silent is lost once it has had its time.
	for _, name := range []string{"n2", "n3"} {
		e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/nodes/"+name+"/status", `{"status": {`+e2e.ReadyJSON("True", time.Now())+`}}`))
	}
	awaitFence(during, "n1")
	e2e.ExpectAnswer(t, act(during, "n1", "fence", confirming("n1")), 200, "done")
}

func TestSystemAnEvictionThatIsToldToWaitSparesTheNextPodOfThatName(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	e2e.Must(t, c.AddNode("n1", "", e2e.ReadyJSON("True", time.Now()), time.Now()))
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("db-0", "n1", e2e.OfAReplicaSet, ""))
	front, p := proxyTo(c)
	s := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: front, Token: e2e.AdminToken}))
	held := make(chan struct{})
	released := make(chan struct{})
	p.Inject(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/eviction") {
			api.ServeHTTP(w, r)
			return
		}
		p.Heal()
		close(held)
		<-released
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
	<-held
	e2e.Must(t, c.Send(http.MethodDelete, "/api/v1/namespaces/default/pods/db-0?gracePeriodSeconds=0", ""))
	c.Apply(e2e.Pod("db-0", "n2", e2e.OfAReplicaSet, ""))
	close(released)
	awaitDetail(s, "n1", "| done, 0 of 1 left")
	e2e.ExpectEqual(t, c.Field("pod/db-0", ".spec.nodeName}{.metadata.deletionTimestamp"), "n2")
}

// TestSystemTheConsolesContract is TestTheContract for the console, whose lines start with its name.
func TestSystemTheConsolesContract(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.AddLostNode("n1")
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("web", "n1", e2e.OfAReplicaSet, ""))
	s := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken}))
	awaitDetail(s, "n1", "lost:")

	got := e2e.SettingsInHelp(t, e2e.ConsoleProgram)
	add := func(route string, reply e2e.Response) {
		mediaType, _, _ := strings.Cut(reply.Header.Get("Content-Type"), ";")
		got = append(got, fmt.Sprint("route ", route, " ", reply.Status, " ", mediaType))
		var value any
		if json.Unmarshal(reply.Body, &value) == nil && route != "/node/status" && route != "/node/events" { // Those are the service's.
			got = append(got, e2e.FieldPaths("field "+route+" ", value)...)
		}
	}
	for _, reply := range []e2e.Response{act(s, "n1", "cordon"), act(s, "n1", "drain"), act(s, "n1", "delete"), act(s, "n1", "delete", confirming("n1")), act(s, "n2", "cordon")} {
		add("POST /node/actions", reply)
	}
	for _, path := range []string{"/livez", "/readyz", "/metrics", "/nodes", "/node/status", "/node/events", "/node?cluster=eu&node=n1", "/node/detail?cluster=eu&node=n1"} {
		add(strings.NewReplacer("=eu", "=", "=n1", "=").Replace(path), s.Get(path))
	}
	for _, c := range [][3]string{
		{"version", "", "always"}, {"--help", "", "always"}, {"other", "", "an unknown command"},
		{"", "NODE_CLUSTERS=", "bad settings"}, {"", "ADMIN_LISTEN=" + strings.TrimPrefix(s.URL, "http://"), "a port in use"},
	} {
		ran := e2e.Run(t, []string{"NODE_CLUSTERS=eu", c[1]}, e2e.ConsoleProgram, strings.Fields(c[0])...)
		got = append(got, fmt.Sprintf("exit [%s] %d for %s", c[0], ran.Code, c[2]))
	}
	e2e.ExpectContract(t, e2e.ConsolePrefix, got)
}
