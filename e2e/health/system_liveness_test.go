//go:build system

package health

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

// This is a system test only because a stall takes over half a minute to show.
func TestSystemALoopThatHangsFailsTheLivenessProbe(t *testing.T) {
	t.Parallel()
	token := e2e.TempFile(t, "token")
	pipe := filepath.Join(t.TempDir(), "pipe")
	s := e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "METRICS_TOKEN_FILE="+token, "QUERY_TIMEOUT_SECS=2")
	s.AwaitHealth()

	// Opening a pipe that has no writer hangs, as a file on a dead network mount does.
	e2e.Execute(t, "", "mkfifo", pipe)
	e2e.Must(t, os.Rename(pipe, token))
	s.ExpectProbe("/livez", http.StatusOK, "ok")
	e2e.Eventually(t, "/livez to fail", func() bool { return s.Admin("/livez").Status != http.StatusOK })
	s.ExpectProbe("/livez", http.StatusServiceUnavailable, "the refresh loop has stopped")
}
