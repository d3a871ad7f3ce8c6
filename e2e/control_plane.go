//go:build system

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// LiveCluster is a cluster with a real controller manager and scheduler. Each node has a kwok of its own for a kubelet.
type LiveCluster struct {
	Cluster
	AdminConfig, kwok string
	stages            []string // the flags that make kwok start and end pods at once
	Controllers       *testbed.Process
	Kubelets          map[string]*testbed.Process
}

func StartLiveCluster(t testing.TB, nodes ...string) *LiveCluster {
	t.Helper()
	kwok, source, err := testbed.InstallKwok(t.Context(), os.Stderr)
	Must(t, err)
	c := &LiveCluster{Cluster: StartCluster(t), kwok: kwok, Kubelets: map[string]*testbed.Process{}}
	for _, stage := range []string{"node/fast/node-initialize", "node/heartbeat-with-lease/node-heartbeat-with-lease", "pod/fast/pod-ready", "pod/fast/pod-delete"} {
		c.stages = append(c.stages, "--config="+filepath.Join(source, "kustomize/stage", stage+".yaml"))
	}
	c.AdminConfig = strings.TrimPrefix(Kubeconfig(t, KubeContext{"admin", c.Cluster, AdminToken}), "KUBECONFIG=")
	ReplaceFile(t, c.AdminConfig, strings.Replace(string(ReadFile(t, c.AdminConfig)), "{kind:", "{current-context: admin, kind:", 1))
	c.StartControllers()
	StartProgram(t, FromConda(t, "kube-scheduler", "kubernetes-server"), "", "--kubeconfig="+c.AdminConfig, "--secure-port=0", "--leader-elect=false")
	for _, name := range nodes {
		c.Join(name)
	}
	c.Await("serviceaccounts", ".items[*].metadata.name", "default")
	return c
}

func (c *LiveCluster) StartControllers() {
	c.Controllers = StartProgram(c.T, FromConda(c.T, "kube-controller-manager", "kubernetes-server"), "",
		"--kubeconfig="+c.AdminConfig, "--secure-port=0", "--leader-elect=false", "--flex-volume-plugin-dir="+c.T.TempDir(),
		"--node-monitor-period=1s", "--node-monitor-grace-period=25s",
		"--controllers=deployment,replicaset,statefulset,daemonset,disruption,nodelifecycle,taint-eviction-controller,podgc,serviceaccount,persistentvolume-binder,pv-protection,pvc-protection")
}

// Join adds a node with eight GPUs, and waits until it takes pods.
func (c *LiveCluster) Join(name string) {
	c.T.Helper()
	c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {kubernetes.io/hostname: %[1]s}},
		status: {capacity: &all {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 8}, allocatable: *all}}`, name))
	c.PowerOn(name)
	c.Await("node/"+name, `.status.conditions[?(@.type=="Ready")].status}{.spec.taints`, "True")
}

func (c *LiveCluster) PowerOn(node string) {
	c.Kubelets[node] = StartProgram(c.T, c.kwok, "", append([]string{"--kubeconfig=" + c.AdminConfig, "--manage-single-node=" + node, "--node-lease-duration-seconds=8"}, c.stages...)...)
}

// Apply applies objects that are given in YAML's flow style.
func (c Cluster) Apply(objects ...string) {
	c.T.Helper()
	c.Kubectl("apply", "--filename", TempFile(c.T, "---\n"+strings.ReplaceAll(strings.Join(objects, "\n---\n"), "\t", " ")))
}

func (c Cluster) Await(object, path, want string) {
	c.T.Helper()
	Eventually(c.T, fmt.Sprintf("%s of %s to be %s", path, object, want), func() bool {
		got, _ := c.Try("get", object, "-o", "jsonpath={"+path+"}")
		return got == want
	})
}

const Container = `containers: [{name: main, image: none}]`

// Pod returns a pod on a node. It takes further members of its metadata and its spec.
func Pod(name, node, metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {nodeName: %s, %s, %s}}`, name, metadata, node, Container, spec)
}
