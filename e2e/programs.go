//go:build system

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// Kustomize returns the manifests with some components, as the kubectl in that folder of .tools makes them.
func Kustomize(t testing.TB, tools, components string) string {
	t.Helper()
	dir := t.TempDir()
	Must(t, os.CopyFS(dir, os.DirFS("../../k8s")))
	file := filepath.Join(dir, "kustomization.yaml")
	ReplaceFile(t, file, strings.Replace(string(ReadFile(t, file)), "# components: [node-view]", "components: ["+components+"]", 1))
	return Execute(t, "", "../../.tools/"+tools+"/bin/kubectl", "--kubeconfig="+os.DevNull, "kustomize", dir)
}

// StartNginx returns the URL at which a real nginx serves target under /status/.
func StartNginx(t testing.TB, target string) string {
	t.Helper()
	return StartNginxWith(t, fmt.Sprintf("proxy_buffering off; location /status/ { proxy_pass %s/; } location / { return 410; }", target)) + "/status/"
}

// StartNginxWith runs one process, on the first core, and returns its URL.
func StartNginxWith(t testing.TB, directives string) string {
	t.Helper()
	address := FreeAddress(t)
	config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d; scgi_temp_path e;
	server { listen %s; %s }
}`, address, directives)
	StartProgram(t, "taskset", "", "-c", "0", FromDebian(t, "nginx", "nginx-light"), "-p", t.TempDir(), "-e", "stderr", "-c", TempFile(t, config))
	awaitListening(t, "nginx", address)
	return "http://" + address
}

// program returns the path of a program. source says where to get it.
func program(t testing.TB, name, source string) string {
	t.Helper()
	conda, err := filepath.Abs("../../.tools/conda/bin")
	Must(t, err)
	// The first folder on PATH is that of Main, whose VictoriaMetrics would hide Debian's.
	for _, dir := range append([]string{conda, "/usr/sbin"}, filepath.SplitList(os.Getenv("PATH"))[1:]...) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	t.Fatalf("%s is missing; run .ci/install-tools, or install %s", name, source)
	return ""
}

func FromDebian(t testing.TB, name, pkg string) string {
	t.Helper()
	return program(t, name, "Debian's package "+pkg)
}

func FromConda(t testing.TB, name, pkg string) string {
	t.Helper()
	return program(t, name, "conda-forge's package "+pkg)
}

// Execute runs a tool in dir, with our environment, and returns its stdout. A build may be slow.
func Execute(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, stderr.String())
	}
	return string(stdout)
}

// FreeAddress is for a program that cannot say which port it took. Its loopback address is used
// by no other socket here, so no connection can take the port before the program does.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	Must(t, err)
	Must(t, listener.Close())
	return listener.Addr().String()
}

// StartProgram starts a program, and returns once the program's output matches ready.
func StartProgram(t testing.TB, program, ready string, args ...string) *testbed.Process {
	t.Helper()
	process, err := testbed.Start(program, nil, args...)
	Must(t, err)
	t.Cleanup(func() { _ = process.Stop(os.Kill) })
	_, err = process.Await(Patiently(t), ready)
	Must(t, err)
	return process
}

// StartOldServer runs a program of Debian's VictoriaMetrics, which logs before it listens, and returns its URL.
func StartOldServer(t testing.TB, name string, args ...string) string {
	t.Helper()
	address := FreeAddress(t)
	StartProgram(t, FromDebian(t, name, "victoria-metrics"), "starting http server", append(args, "-httpListenAddr="+address)...)
	awaitListening(t, name, address)
	return "http://" + address
}

func awaitListening(t testing.TB, name, address string) {
	t.Helper()
	Eventually(t, name+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if testbed.Poll(Patiently(t), func() (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("gave up waiting for %s", what)
	}
}
