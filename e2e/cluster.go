//go:build system

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const AdminToken = "admin-token"

// Cluster is a real kube-apiserver. Unless it is a LiveCluster, no controller, scheduler or kubelet runs, so tests write conditions and Leases.
type Cluster struct {
	T                    testing.TB
	Server               *testbed.Process
	serverFlags          []string
	Address, CaFile, Dir string
	Client               *http.Client
}

func StartCluster(t testing.TB) Cluster {
	t.Helper()
	etcd := "http://" + FreeAddress(t)
	peer := "http://" + FreeAddress(t)
	dir := t.TempDir()
	StartProgram(t, FromConda(t, "etcd", "etcd"), "ready to serve client requests", "--data-dir="+filepath.Join(dir, "etcd"),
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	serving := NewIdentity(t, "apiserver", nil)
	roots := x509.NewCertPool()
	roots.AddCert(serving.Leaf)
	c := Cluster{T: t, Address: FreeAddress(t), CaFile: TempFile(t, serving.CertPEM), Dir: dir}
	c.Client = &http.Client{Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2: true,
	}}
	host, port, _ := net.SplitHostPort(c.Address)
	key := TempFile(t, serving.KeyPEM)
	c.serverFlags = []string{"--etcd-servers=" + etcd,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port, "--endpoint-reconciler-type=none",
		"--feature-gates=WatchList=false", // It needs a newer etcd than conda-forge has, and kwok's watches would fail.
		"--tls-cert-file=" + c.CaFile, "--tls-private-key-file=" + key,
		"--authorization-mode=RBAC", "--token-auth-file=" + TempFile(t, AdminToken+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=" + key, "--service-account-signing-key-file=" + key}
	c.StartServer()
	return c
}

func (c *Cluster) StartServer() {
	c.T.Helper()
	c.Server = StartProgram(c.T, FromConda(c.T, "kube-apiserver", "kubernetes-server"), "Serving securely", c.serverFlags...)
	Eventually(c.T, "kube-apiserver", func() bool {
		return c.Send(http.MethodGet, "/readyz", "") == nil && c.Send(http.MethodGet, "/api/v1/namespaces/kube-node-lease", "") == nil
	})
}

func (c Cluster) Send(method, path, body string) error {
	req, err := http.NewRequestWithContext(c.T.Context(), method, "https://"+c.Address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+AdminToken)
	req.Header.Set("Content-Type", map[bool]string{
		false: "application/json",
		true:  "application/merge-patch+json",
	}[method == http.MethodPatch])
	resp, err := c.Client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return err
}

func (c Cluster) Try(args ...string) (string, error) {
	args = append(args, "--kubeconfig="+os.DevNull, "--cache-dir="+filepath.Join(c.Dir, "cache"),
		"--server=https://"+c.Address, "--certificate-authority="+c.CaFile, "--token="+AdminToken)
	output, err := exec.CommandContext(Patiently(c.T), FromConda(c.T, "kubectl", "kubernetes-client"), args...).CombinedOutput()
	return string(output), err
}

func (c Cluster) Kubectl(args ...string) string {
	c.T.Helper()
	output, err := c.Try(append(args, "--warnings-as-errors")...)
	if err != nil {
		c.T.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
	return output
}

func (c Cluster) Field(object, path string) string {
	c.T.Helper()
	return c.Kubectl("get", object, "-o", "jsonpath={"+path+"}")
}

const LeasesPath = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"

func LeaseJSON(name string, renewed time.Time) string {
	return fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"renewTime": %q}}`, name, renewed.UTC().Format("2006-01-02T15:04:05.000000Z"))
}

// ReadyJSON is a status whose own heartbeat is seven minutes old, as on a healthy node it may be.
func ReadyJSON(status string, since time.Time) string {
	return fmt.Sprintf(`"conditions": [{"type": "Ready", "status": %q, "lastTransitionTime": %q, "lastHeartbeatTime": %q}]`,
		status, RFC3339(since), RFC3339(time.Now().Add(-7*time.Minute)))
}

// AddNode adds a node. It takes the members of the node's labels and status, as JSON. With a zero time it makes no Lease.
func (c Cluster) AddNode(name, labels, status string, renewed time.Time) error {
	err := c.Send(http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": %q, "labels": {%s}}, "status": {%s}}`, name, labels, status))
	if err != nil || renewed.IsZero() {
		return err
	}
	return c.Send(http.MethodPost, LeasesPath, LeaseJSON(name, renewed))
}

// AddFleet adds ready nodes named fleet-0 and up.
func (c Cluster) AddFleet(count int, labels, status string) {
	c.T.Helper()
	var all errgroup.Group
	all.SetLimit(16)
	for i := range count {
		all.Go(func() error {
			return c.AddNode(fmt.Sprint("fleet-", i), labels, status+ReadyJSON("True", time.Now()), time.Now())
		})
	}
	Must(c.T, all.Wait())
}

// Kubeconfig returns the KUBECONFIG setting for contexts, each of which is given as a name, a cluster and a token.
func Kubeconfig(t testing.TB, contexts ...KubeContext) string {
	var paths []string
	for _, c := range contexts {
		paths = append(paths, TempFile(t, fmt.Sprintf(`{kind: Config, apiVersion: v1, users: [{name: %[1]s, user: {token: %[2]q}}],
			clusters: [{name: %[1]s, cluster: {server: "https://%[3]s", certificate-authority: %[4]q}}],
			contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]}`, c.Name, c.Token, c.Address, c.CaFile)))
	}
	return "KUBECONFIG=" + strings.Join(paths, ":")
}

type KubeContext struct {
	Name string
	Cluster
	Token string
}

// ConsoleFor starts a console with the account and the rights of the shipped component.
func (c Cluster) ConsoleFor(more ...string) (start func() Console) {
	c.T.Helper()
	c.ApplyComponents("node-view, node-console")
	account := c.Kubectl("get", "deployment/node-console", "--namespace=cluster-health", "-o", "jsonpath={..serviceAccountName}")
	token := strings.TrimSpace(c.Kubectl("create", "token", "--namespace=cluster-health", account))
	return func() Console {
		return StartConsole(c.T, append([]string{Kubeconfig(c.T, KubeContext{"eu", c, token})}, more...)...)
	}
}

const OfAReplicaSet = `ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]`

// AddLostNode adds a node that died an hour ago, and once another that has been up all along, so that no outage explains that.
func (c Cluster) AddLostNode(name string) {
	c.T.Helper()
	long := time.Now().Add(-time.Hour)
	if c.Send(http.MethodGet, "/api/v1/nodes/steady", "") != nil {
		Must(c.T, c.AddNode("steady", "", ReadyJSON("True", long), time.Time{}))
	}
	Must(c.T, c.AddNode(name, `"kubernetes.io/hostname": "`+name+`", "topology.kubernetes.io/zone": "a", "topolvm.io/node": "`+name+`"`, ReadyJSON("Unknown", long), long))
}

// ApplyComponents applies the manifests with a comma-separated list of their components.
func (c Cluster) ApplyComponents(names string) {
	c.T.Helper()
	c.Kubectl("create", "namespace", "cluster-health")
	c.Kubectl("label", "namespace", "cluster-health", "pod-security.kubernetes.io/warn=restricted")
	// No replica, or the service's own pods would run on the nodes of a live cluster.
	manifests := regexp.MustCompile(`replicas: \d`).ReplaceAllString(Kustomize(c.T, "conda", names), "replicas: 0")
	c.Kubectl("apply", "--filename", TempFile(c.T, manifests))
}
