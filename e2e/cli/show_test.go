package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestShowDrawsAService(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a\x1b[2Jb"), e2e.OldestDay(), e2e.DayRange(10, 29), 29*24))
	s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	s.AwaitHealth()
	got := e2e.Run(t, nil, e2e.ServiceProgram, "show", s.URL+"/health")
	e2e.ExpectText(t, got.Stdout, "\nNodes\n  "+strings.Repeat("·", 10)+strings.Repeat("█", 19)+`▄    99.79%  a\u001b[2Jb`+"\n")
	if got.Code != 0 || strings.Contains(got.Stdout, "\x1b") {
		t.Errorf("want exit 0 and no escape codes in a pipe; got %#v", got)
	}

	_ = store.Stop(os.Kill)
	s.ExpectFailure("cannot reach the store")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "show", s.URL+"/health"), 1, "HTTP 503 (health data unavailable)", "its log says why")
}

func TestShowIsColouredOnATerminalUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	url := serveGolden(t)
	for setting, wantColour := range map[string]bool{"TERM=xterm": true, "NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd := exec.CommandContext(e2e.Patiently(t), e2e.ServiceProgram, "show", url)
		cmd.Env = e2e.Environment(setting)
		terminal, err := pty.Start(cmd)
		e2e.Must(t, err)
		screen, _ := io.ReadAll(terminal) // on Linux, the end of a terminal is an error
		e2e.Must(t, cmd.Wait())
		e2e.Must(t, terminal.Close())
		e2e.ExpectText(t, string(screen), "büro 🚨")
		if got := strings.Contains(string(screen), "\x1b["); got != wantColour {
			t.Errorf("with %s, colour is %v", setting, got)
		}
	}
}

// serveGolden returns the URL of a server whose answer, unlike the service's, is the same on every day.
func serveGolden(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, e2e.GoldenFile) }))
	t.Cleanup(server.Close)
	return server.URL + "/health"
}

func TestShowPrintsTheGoldenFileAsItsJSONTwin(t *testing.T) {
	t.Parallel()
	url := serveGolden(t)
	want := e2e.Outcome{Stdout: string(e2e.ReadFile(t, e2e.GoldenJSON))}
	for _, args := range [][]string{{"show", "--json", url}, {"show", url, "--json"}} {
		if got := e2e.Run(t, nil, e2e.ServiceProgram, args...); got != want {
			t.Errorf("%v:\ngot  %+v\nwant %+v", args, got, want)
		}
	}
}
