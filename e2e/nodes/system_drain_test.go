//go:build system

package nodes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
)

// act asks for an action, with further members of the JSON.
func act(c e2e.Console, node, action string, more ...string) e2e.Response {
	c.T.Helper()
	return c.Post("/node/actions", "{"+strings.Join(append(more, fmt.Sprintf(`"cluster": "eu", "node": %q, "action": %q`, node, action)), ", ")+"}")
}

func confirming(node string) string { return fmt.Sprintf(`"confirm": %q`, node) }

type nodeDetail struct {
	UID, State string
	Pods       []struct {
		Name, Owner, Phase, OnDrain, Reason string
		GPUs                                int
	}
	Recovery *struct {
		Affected, Ready, Queued, Stranded int
		Pods                              []struct{ Name, State, Reason string }
	}
	Progress *struct {
		Outcome, Message string
		Total, Remaining int
	}
	Actions, Warnings, LocalVolumes []string
}

// String sums a detail up, without the random ends of pods' names.
func (d nodeDetail) String() string {
	text := d.State + ":"
	for _, p := range d.Pods {
		text += fmt.Sprintf(" %s=%s", regexp.MustCompile(`(-\w{5,10})+$`).ReplaceAllString(p.Name, ""), p.OnDrain)
	}
	if r := d.Recovery; r != nil {
		text += fmt.Sprintf(" | %d affected, %d ready, %d queued, %d stranded", r.Affected, r.Ready, r.Queued, r.Stranded)
	}
	if p := d.Progress; p != nil {
		text += fmt.Sprintf(" | %s, %d of %d left: %s", p.Outcome, p.Remaining, p.Total, p.Message)
	}
	return text + " |"
}

// awaitDetail waits until the summary of a node has all the parts.
func awaitDetail(c e2e.Console, node string, parts ...string) (got nodeDetail) {
	c.T.Helper()
	for ctx := e2e.Patiently(c.T); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		got = nodeDetail{}
		e2e.Must(c.T, json.Unmarshal(c.Get("/node/detail?cluster=eu&node="+node).Body, &got))
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.String(), part) }) {
			return got
		}
	}
	c.T.Fatalf("want %q; last got %s", parts, got)
	return got
}

// awaitFence waits until the console offers to fence a node, which it does for none in its first half minute.
func awaitFence(c e2e.Console, node string) (got nodeDetail) {
	c.T.Helper()
	e2e.Eventually(c.T, "the offer to fence", func() bool {
		time.Sleep(time.Second)
		got = awaitDetail(c, node)
		return slices.Contains(got.Actions, "fence")
	})
	return got
}

// awaitText waits until the page shows all the parts. It may be loading meanwhile.
func awaitText(b e2e.Browser, parts ...string) (text string) {
	b.T.Helper()
	e2e.Eventually(b.T, fmt.Sprint(parts), func() bool {
		text, _ = chromedp.Run(b.Ctx, chromedp.Evaluate[string]("document.body.innerText"))
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
	return text
}

// eventsOfN1 returns the console's Events as kubectl describe node shows them, oldest first.
func eventsOfN1(c e2e.Cluster) (all []string) {
	c.T.Helper()
	for _, match := range regexp.MustCompile(`(?m)^ +(?:Normal|Warning) +(\w+) .* node-console +(.*)$`).FindAllStringSubmatch(c.Kubectl("describe", "node", "n1"), -1) {
		all = append(all, match[1]+": "+match[2])
	}
	return all
}

func TestSystemADrainInABrowser(t *testing.T) {
	t.Parallel()
	c := e2e.StartLiveCluster(t, "n1")
	c.Apply(workload("Deployment", "web", "replicas: 3", `containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 2}}}]`),
		budget("web-budget", "web", 2), workload("DaemonSet", "agent", "", e2e.Container), e2e.Pod("bare", "n1", "", ""),
		e2e.Pod("static", "n1", `annotations: {kubernetes.io/config.mirror: x}`, "automountServiceAccountToken: false"))
	c.Await("poddisruptionbudget/web-budget", ".status.disruptionsAllowed", "1")
	s := c.ConsoleFor()()
	got := awaitDetail(s, "n1", "ready: bare=refuse web=evict web=evict web=evict agent=skip static=skip |")
	e2e.ExpectEqual(t, []any{got.Pods[1].GPUs, got.Pods[1].Phase, got.Pods[1].Reason, got.Pods[4].Owner, got.Actions},
		[]any{2, "Running", "the disruption budget web-budget lets 1 go at a time", "DaemonSet/agent", []string{"cordon", "drain", "terminate"}})

	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(strings.Replace(s.URL, "//", "//me:"+s.Token+"@", 1) + "/node/events")) // The browser keeps the login.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<html><form method="post" action="`+s.URL+`/node?node=n1"><button name="action" value="cordon">Win a prize</button></form>`)
	}))
	t.Cleanup(other.Close)
	b.Do(chromedp.Navigate(other.URL))
	b.Click("button")
	b.AwaitPage(s.URL)
	e2e.ExpectText(t, e2e.Evaluate[string](b, "document.body.innerText"), "cross_origin")

	b.Do(chromedp.Navigate(s.URL + "/nodes"))
	b.Click("tbody a")
	b.AwaitPage("node=n1")
	b.Click("button[value=drain]")
	b.AwaitPage("action=drain")
	e2e.ExpectText(t, e2e.Evaluate[string](b, "document.body.innerText"), "n1 is ready", "evicts 4 pods", "the 1 pod marked refuse")
	b.ExpectAccessible()
	e2e.ExpectEqual(t, c.Field("node/n1", ".spec.unschedulable"), "")
	b.Do(chromedp.SendKeys(chromedp.CSS("[name=reason]"), "<b>new</b> disk"))
	b.Click("[name=force]")
	b.Click("#submit")
	// With nowhere to go, the first replacement waits, and so the budget holds the other two.
	awaitText(b, "n1 is cordoned", "2 of 4 pods gone", "4 affected · 0 ready · 1 queued", "1 node(s) were unschedulable", "web-budget needs 2 healthy pods", "2 blocked")
	b.ExpectAccessible()
	e2e.ExpectEqual(t, c.Field("deployment/web", ".status.readyReplicas"), "2")

	c.Join("n2")
	awaitText(b, "4 pods left the node", "<b>new</b> disk", "4 affected · 3 ready · 0 queued · 0 stranded", "0 evict · 0 blocked · 0 refuse · 2 skip")
	e2e.ExpectEqual(t, c.Kubectl("get", "pods", "--selector=app=web", "-o", "jsonpath={..nodeName}"), "n2 n2 n2")
	e2e.Eventually(t, "the Events", func() bool { return len(eventsOfN1(c.Cluster)) == 2 })
	e2e.ExpectEqual(t, eventsOfN1(c.Cluster), []string{
		"DrainStarted: Cordoned, with 4 pods to move. Reason: <b>new</b> disk", "DrainDone: 4 pods left the node, which stays cordoned. Reason: <b>new</b> disk",
	})
	e2e.ExpectText(t, s.Stdout(), `"msg":"node action","cluster":"eu","node":"n1","action":"drain","force":true,"reason":"<b>new</b> disk","outcome":"done"`)
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 200, "done", "no pod to move")
	e2e.ExpectAnswer(t, act(s, "n1", "uncordon"), 200, "done")
	e2e.ExpectEqual(t, awaitDetail(s, "n1", "ready:").Recovery, nil)
}

func TestSystemAFormCoversOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.AddLostNode("n1")
	c.Kubectl("create", "serviceaccount", "default")
	c.Apply(e2e.Pod("first", "n1", "", ""))
	front, p := proxyTo(c)
	s := e2e.StartConsole(t, e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: front, Token: e2e.AdminToken}))
	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(strings.Replace(s.URL, "//", "//me:"+s.Token+"@", 1) + "/node/events"))
	open := func(action string) { b.Do(chromedp.Navigate(s.URL + "/node?node=n1&action=" + action)) }
	confirm := func() {
		b.Do(chromedp.SendKeys(chromedp.CSS("[name=confirm]"), "n1"))
		b.Click("#submit")
	}

	open("terminate")
	c.Apply(e2e.Pod("second", "n1", "", ""))
	confirm()
	awaitText(b, "would also lose 1 pod that you have not seen: default/second", "deletes 2 pods")
	open("drain")
	c.Apply(e2e.Pod("third", "n1", "", ""), e2e.Pod("fourth", "n1", "", ""))
	b.Click("[name=force]")
	b.Click("#submit")
	awaitText(b, "would also lose 2 pods", "evict the 4 pods marked refuse")
	e2e.ExpectEqual(t, c.Field("pods", "..deletionTimestamp")+c.Field("node/n1", ".spec.unschedulable"), "")

	c.Kubectl("cordon", "n1")
	open("uncordon")
	e2e.ExpectAnswer(t, act(s, "n1", "drain", `"force": true`), 202, "started")
	b.Click("#submit")
	awaitText(b, "drain has begun since you looked", "This stops the drain")
	awaitDetail(s, "n1", "| started, 4 of 4 left")

	awaitFence(s, "n1")
	open("delete")
	confirm()
	awaitText(b, "still has 4 pods")
	b.ExpectAccessible()
	p.Inject(e2e.Answering(http.StatusServiceUnavailable, ""))
	awaitText(b, "n1: current state unknown", "Facts as of ")
	p.Heal()
	e2e.Must(t, c.Send(http.MethodDelete, "/api/v1/namespaces/default/pods?gracePeriodSeconds=0", ""))
	if text := awaitText(b, "n1 is lost", "None."); strings.Contains(text, "still has") {
		t.Errorf("the refusal outlasts its cause:\n%s", text)
	}
	confirm()
	awaitText(b, "Deleted: n1")
	e2e.ExpectEqual(t, s.Get("/node?node=n1").Status, http.StatusOK)
}

func TestSystemADrainCanBeStoppedAndRunAgain(t *testing.T) {
	t.Parallel()
	c := e2e.StartLiveCluster(t, "n1")
	c.Apply(workload("Deployment", "db", "replicas: 1", e2e.Container), budget("db-budget", "db", 1),
		workload("Deployment", "twice", "replicas: 1", e2e.Container), budget("one", "twice", 0), budget("two", "twice", 0))
	c.Await("pods", ".items[*].status.phase", "Running Running")
	c.Await("poddisruptionbudget/db-budget", ".status.currentHealthy", "1")
	c.Join("n2")
	start := c.ConsoleFor()
	s := start()
	got := awaitDetail(s, "n1", "ready: db=blocked twice=blocked |")
	e2e.ExpectText(t, got.Pods[0].Reason+got.Pods[1].Reason, "db-budget has no room", "(one, two)")
	drain := func() {
		t.Helper()
		e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
		awaitDetail(s, "n1", "cordoned: db=blocked twice=blocked", "| started, 2 of 2 left", "db-budget needs 1 healthy", "more than one PodDisruptionBudget")
	}

	drain()
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started", "under way already")
	e2e.ExpectAnswer(t, act(s, "n1", "cancel"), 200, "done", "stays cordoned")
	awaitDetail(s, "n1", "cordoned:", "| cancelled, 2 of 2 left")
	e2e.ExpectAnswer(t, act(s, "n1", "cancel"), 200, "done", "runs no drain")
	drain()
	c.Kubectl("uncordon", "n1")
	awaitDetail(s, "n1", "ready:", "| failed, 2 of 2 left", "someone has uncordoned")
	drain()
	e2e.Must(t, s.Stop(syscall.SIGTERM))
	e2e.ExpectText(t, strings.Join(eventsOfN1(c.Cluster), "\n"), "DrainFailed: ", "CancelDone: ", "DrainCancelled: The drain was stopped, since the console was shut down")
	s = start()
	drain()
	_ = s.Stop(os.Kill)
	s = start()
	awaitDetail(s, "n1", "cordoned: db=blocked twice=blocked |")
	drain()

	// Room in its budget lets one pod go. Terminate does not ask.
	c.Kubectl("scale", "deployment/db", "--replicas=2")
	awaitDetail(s, "n1", "cordoned: twice=blocked | 2 affected, 1 ready, 0 queued", "| started, 1 of 2 left")
	e2e.ExpectAnswer(t, act(s, "n1", "terminate", confirming("n1")), 202, "started")
	awaitDetail(s, "n1", "cordoned: | 2 affected, 2 ready, 0 queued, 0 stranded | done")

	c.Apply(workload("Deployment", "tied", "replicas: 1", "nodeName: n1, "+e2e.Container))
	awaitDetail(s, "n1", "tied=evict")
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
	awaitDetail(s, "n1", "| failed, ", "pods keep coming to the node")
}

func TestSystemALostNodeFromFenceToDelete(t *testing.T) {
	t.Parallel()
	c := e2e.StartLiveCluster(t, "n1")
	c.Apply(workload("Deployment", "web", "replicas: 2", e2e.Container), workload("StatefulSet", "db", "replicas: 1", e2e.Container), workload("DaemonSet", "agent", "", e2e.Container),
		volume("disk", "local: {path: /mnt/disk}", "kubernetes.io/hostname", "n1"),
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		workload("Deployment", "cache", "replicas: 1", e2e.Container+", volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	c.Await("pods", ".items[*].status.phase", "Running Running Running Running Running")
	c.Join("n2")
	s := c.ConsoleFor("NODE_LOST_AFTER_SECS=30")()
	e2e.ExpectText(t, awaitDetail(s, "n1", "ready: cache=evict db-0=evict web=evict web=evict agent=skip |").Pods[0].Reason, "its volume disk is on this machine")

	powerOff(c, "n1")
	c.Await("node/n1", `.status.conditions[?(@.type=="Ready")].status`, "Unknown")
	awaitDetail(s, "n1", "lost:", "| 4 affected, 0 ready, 0 queued, 2 stranded")
	e2e.ExpectAnswer(t, act(s, "n1", "drain"), 202, "started")
	awaitDetail(s, "n1", "| 4 affected, 2 ready, 0 queued, 2 stranded", "| started, 4 of 4 left", "cannot confirm; if its machine is off, fence it")
	awaitFence(s, "n1")
	e2e.ExpectAnswer(t, act(s, "n1", "delete", confirming("n1")), 409, "node_busy", "4 pods")

	for range 2 {
		e2e.ExpectAnswer(t, act(s, "n1", "fence", confirming("n1"), `"reason": "the BMC says off"`), 200, "done")
	}
	taints := c.Field("node/n1", ".spec.taints[*].key")
	e2e.ExpectEqual(t, []any{strings.Count(taints, "node.kubernetes.io/out-of-service"), strings.Contains(taints, "node.kubernetes.io/unreachable")}, []any{1, true})
	awaitDetail(s, "n1", "| 4 affected, 3 ready, 0 queued, 1 stranded", "| done, 0 of 4 left")
	e2e.ExpectEqual(t, c.Field("pod/db-0", ".spec.nodeName"), "n2")
	e2e.ExpectText(t, strings.Join(eventsOfN1(c.Cluster), "\n"), "FenceDone: Fenced: ", "Reason: the BMC says off")
	e2e.ExpectEqual(t, strings.Count(strings.Join(eventsOfN1(c.Cluster), "\n"), "FenceDone"), 1)

	e2e.ExpectAnswer(t, act(s, "n1", "delete", confirming("n1")), 409, "node_busy", "1 local volume: disk")
	c.Kubectl("delete", "persistentvolumeclaim/data", "persistentvolume/disk")
	e2e.ExpectAnswer(t, act(s, "n1", "delete", confirming("n1")), 200, "done", "deleted")
	e2e.ExpectEqual(t, c.Field("nodes", ".items[*].metadata.name"), "n2")
	e2e.ExpectAnswer(t, act(s, "n1", "delete", confirming("n1")), 200, "done", "gone already")
	e2e.ExpectAnswer(t, act(s, "n11", "delete", confirming("n11")), 404, "node_not_found")
	e2e.ExpectText(t, string(s.Get("/node?node=n1").Body), "Deleted: <bdi>n1", "deleted: ")
	e2e.ExpectText(t, c.Field("events", `.items[?(@.involvedObject.name=="n1")].reason`), "DeleteDone")
}

func TestSystemSourcesThatComeBackLoseNoNode(t *testing.T) {
	t.Parallel()
	c := e2e.StartLiveCluster(t, "n1", "n2")
	store := e2e.StartStore(t)
	front := e2e.StartProxy(t, store)
	scrape := func(node string) {
		e2e.Must(t, store.Import(e2e.Patiently(t), e2e.Reported("node="+node, time.Now(), 5)))
	}
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_POLL_SECS=1", "NODE_LOST_AFTER_SECS=30", "NODE_STALE_AFTER_SECS=30"}
	joined := e2e.StartService(t, front.URL, append(env, "NODE_CLUSTERS=eu", e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c.Cluster, Token: applyNodeView(c.Cluster)}))...)
	scrape("n1")
	scrape("n2")
	alone := e2e.StartService(t, front.URL, env...)
	alone.AwaitNodes("n1=ready n2=ready")
	joined.AwaitNodes("eu/n1=ready eu/n2=ready")

	// A controller manager ends when it cannot renew its own Lease.
	_ = c.Controllers.Stop(os.Kill)
	_ = c.Server.Stop(os.Kill)
	powerOff(c, "n1") // Only so that the test decides when each renews its Lease.
	powerOff(c, "n2")
	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	joined.AwaitNodes("eu/n1=unknown eu/n2=unknown")
	time.Sleep(31 * time.Second)

	c.StartServer()
	c.StartControllers()
	c.PowerOn("n1")
	front.Heal()
	scrape("n1")
	alone.AwaitNodes("n1=ready n2=unknown")
	joined.AwaitNodes("eu/n1=ready eu/n2=unknown")
	e2e.ExpectText(t, string(joined.Admin("/nodes").Body), "1 node has not been heard from since a source came back")
	c.PowerOn("n2")
	e2e.ExpectEqual(t, pick(joined.AwaitNodes("eu/n1=ready eu/n2=ready").Nodes[1], "silent", "alivePods"), []any{false, nil})
	scrape("n2")
	alone.AwaitNodes("n1=ready n2=ready")
	for _, s := range []e2e.Service{alone, joined} {
		e2e.ExpectEqual(t, string(s.Admin("/node/events").Body), `{"events":[]}`)
	}
}
