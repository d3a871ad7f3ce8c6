package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestALogThatNobodyReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	// The shell passes on the first lines, which have the addresses, and then keeps the pipe open without reading it.
	const script = `mkfifo "$1" || exit; { head -n 2; exec 3<&0 >&- 2>&-; while kill -0 $$; do sleep 0.1; done; } <"$1" & exec "$0" >"$1"`
	front := startProxy(t, sharedStore())
	// Each of these warnings is a line of the log, and a refresh brings more than a pipe holds.
	front.inject(editing(`{`, `{"warnings":[`+strings.Repeat(`"`+strings.Repeat("slow ", 100)+`",`, 4)+`"disk"],`))
	env := settings(front.URL, manyGroups(60), withAdmin, "PATH="+os.Getenv("PATH"))
	s := startWrapped(t, env, "sh", "-c", script, serviceProgram, filepath.Join(t.TempDir(), "log"))
	s.awaitHealth()

	front.inject(answering(http.StatusInternalServerError, ""))
	must(t, testbed.Poll(patiently(t), func() (bool, error) { return s.health().status == http.StatusServiceUnavailable, nil }))
	s.expectProbe("/livez", http.StatusOK, "ok")
	must(t, s.Stop(syscall.SIGTERM))
}

func TestLinesAreCountedOnceTheLogsReaderHasGone(t *testing.T) {
	t.Parallel()
	env := settings(sharedStore().URL, groups("Nodes", nodeQuery), withAdmin, "PATH="+os.Getenv("PATH"))
	s := startWrapped(t, env, "sh", "-c", `mkfifo "$1" || exit; head -n 2 <"$1" & exec "$0" >"$1"`, serviceProgram, filepath.Join(t.TempDir(), "log"))
	counted := regexp.MustCompile(`(?m)^cluster_health_log_lines_dropped_total [1-9]`)
	must(t, testbed.Poll(patiently(t), func() (bool, error) { return counted.Match(s.admin("/metrics").body), nil }))
	s.awaitHealth()
}

func TestIdleClientsCannotTakeAllDescriptors(t *testing.T) {
	t.Parallel()
	for _, sent := range []string{"", "GET /health HTTP/1.1\r\n", "GET /health HTTP/1.1\r\nHost: x\r\n\r\n"} {
		t.Run(fmt.Sprintf("%q", sent), func(t *testing.T) {
			t.Parallel()
			env := settings(sharedStore().URL, groups("Nodes", nodeQuery), withAdmin, "PATH="+os.Getenv("PATH"))
			s := startWrapped(t, env, "sh", "-c", `ulimit -n 256 && exec "$0"`, serviceProgram)
			s.awaitHealth()
			for n := range 300 {
				if s.dial(sent); n%3 == 0 {
					s.onAdmin().dial(sent)
				}
			}
			s.awaitRefreshes(2)
			s.expectProbe("/livez", http.StatusOK, "ok")
			expectEqual(t, s.health().status, http.StatusOK)
			for _, line := range s.log() {
				expectEqual(t, line.Level, "INFO")
			}
			_ = s.Stop(os.Kill) // or it would wait for the requests that never end
		})
	}
}
