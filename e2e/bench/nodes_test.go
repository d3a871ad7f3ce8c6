//go:build system

package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemNodePage is the console's page of a lost node with 110 pods, each of a workload of its own, among 5,000 nodes and 5,000 volumes.
func BenchmarkSystemNodePage(b *testing.B) {
	c := e2e.StartCluster(b)
	c.AddFleet(5000, "", "")
	c.AddLostNode("n1")
	c.Kubectl("create", "serviceaccount", "default")
	var objects []string
	for i := range 110 {
		name := fmt.Sprint("app-", i)
		objects = append(objects, e2e.Pod(name, "n1", "labels: {app: "+name+"}, "+strings.Replace(e2e.OfAReplicaSet, "web", name, 1), ""))
	}
	c.Apply(objects...)
	c.Kubectl("delete", "pods", "--all", "--wait=false")
	for i := range 5000 {
		e2e.Must(b, c.Send(http.MethodPost, "/api/v1/persistentvolumes", fmt.Sprintf(`{"metadata": {"name": "v%d"},
			"spec": {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "csi": {"driver": "disk.example.com", "volumeHandle": "%[1]d"}}}`, i)))
	}
	s := c.ConsoleFor("NODE_POLL_SECS=5", "NODE_LOST_AFTER_SECS=3000")()
	e2e.Eventually(b, "a poll", func() bool { return s.Get("/nodes").Status == http.StatusOK })
	for b.Loop() {
		e2e.ExpectText(b, string(s.Get("/node?node=n1").Body), "110 affected")
	}
	b.ReportMetric(peakMiB(s.Service), "peak-MiB")
}

// BenchmarkSystemNodePoll is a service from its start until it has served its first poll of 5,000 nodes, with Leases and reports.
// Its peak memory is read after some more polls, each fetched as JSON and as a page.
func BenchmarkSystemNodePoll(b *testing.B) {
	const count = 5000
	var labels, images []string
	for i := range 25 {
		labels = append(labels, fmt.Sprintf(`"example.com/label-%d": "value-%d"`, i, i))
	}
	for i := range 45 {
		images = append(images, fmt.Sprintf(`{"names": ["registry.example.com/team/app-%d@sha256:%064d", "registry.example.com/team/app-%[1]d:v1.2.3"], "sizeBytes": 123456789}`, i, i))
	}
	c := e2e.StartCluster(b)
	c.AddFleet(count, strings.Join(labels, ","), `"capacity": {"cpu": "16", "memory": "65849352Ki", "pods": "110"}, "images": [`+strings.Join(images, ",")+"], ")
	var reports []testbed.Series
	for i := range count {
		reports = append(reports, e2e.Reported(fmt.Sprint("node=fleet-", i), time.Now(), 20))
	}
	store := e2e.StoreWith(b, reports...)
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, "NODE_CLUSTERS=eu", e2e.Kubeconfig(b, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken}), "NODE_LOST_AFTER_SECS=3600"}
	for b.Loop() {
		e2e.ExpectEqual(b, strings.Count(e2e.StartService(b, store.URL, append(env, "NODE_POLL_SECS=3600")...).AwaitNodes("").States(), "=ready"), count)
	}
	s := e2e.StartService(b, store.URL, append(env, "NODE_POLL_SECS=1")...)
	for seen := map[string]bool{}; len(seen) < 6; time.Sleep(200 * time.Millisecond) {
		seen[s.Admin("/node/status").Header.Get("ETag")] = true
		s.Admin("/nodes")
	}
	b.ReportMetric(peakMiB(s), "peak-MiB")
	b.ReportMetric(float64(len(c.Kubectl("get", "--raw=/api/v1/nodes/fleet-0"))), "B/node")
}
