package health

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestALogThatNobodyReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	// The shell passes on the first lines, which have the addresses, and then keeps the pipe open without reading it.
	const script = `mkfifo "$1" || exit; { head -n 2; exec 3<&0 >&- 2>&-; while kill -0 $$; do sleep 0.1; done; } <"$1" & exec "$0" >"$1"`
	front := e2e.StartProxy(t, e2e.SharedStore())
	// Each of these warnings is a line of the log, and a refresh brings more than a pipe holds.
	front.Inject(e2e.Editing(`{`, `{"warnings":[`+strings.Repeat(`"`+strings.Repeat("slow ", 100)+`",`, 4)+`"disk"],`))
	env := e2e.Settings(front.URL, manyGroups(60), e2e.WithAdmin, "PATH="+os.Getenv("PATH"))
	s := e2e.StartWrapped(t, env, "sh", "-c", script, e2e.ServiceProgram, filepath.Join(t.TempDir(), "log"))
	s.AwaitHealth()

	front.Inject(e2e.Answering(http.StatusInternalServerError, ""))
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return s.Health().Status == http.StatusServiceUnavailable, nil }))
	s.ExpectProbe("/livez", http.StatusOK, "ok")
	e2e.Must(t, s.Stop(syscall.SIGTERM))
}

func TestLinesAreCountedOnceTheLogsReaderHasGone(t *testing.T) {
	t.Parallel()
	env := e2e.Settings(e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "PATH="+os.Getenv("PATH"))
	s := e2e.StartWrapped(t, env, "sh", "-c", `mkfifo "$1" || exit; head -n 2 <"$1" & exec "$0" >"$1"`, e2e.ServiceProgram, filepath.Join(t.TempDir(), "log"))
	counted := regexp.MustCompile(`(?m)^cluster_health_log_lines_dropped_total [1-9]`)
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return counted.Match(s.Admin("/metrics").Body), nil }))
	s.AwaitHealth()
}

func TestIdleClientsCannotTakeAllDescriptors(t *testing.T) {
	t.Parallel()
	for _, sent := range []string{"", "GET /health HTTP/1.1\r\n", "GET /health HTTP/1.1\r\nHost: x\r\n\r\n"} {
		t.Run(fmt.Sprintf("%q", sent), func(t *testing.T) {
			t.Parallel()
			env := e2e.Settings(e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "PATH="+os.Getenv("PATH"))
			s := e2e.StartWrapped(t, env, "sh", "-c", `ulimit -n 256 && exec "$0"`, e2e.ServiceProgram)
			s.AwaitHealth()
			for n := range 300 {
				dial(s, sent)
				if n%3 == 0 {
					dial(s.OnAdmin(), sent)
				}
			}
			s.AwaitRefreshes(2)
			s.ExpectProbe("/livez", http.StatusOK, "ok")
			e2e.ExpectEqual(t, s.Health().Status, http.StatusOK)
			for _, line := range s.Log() {
				e2e.ExpectEqual(t, line.Level, "INFO")
			}
			_ = s.Stop(os.Kill) // or it would wait for the requests that never end
		})
	}
}
