package health

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestASignalFinishesOpenRequestsAndExits0(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		s := healthyService(t)
		open := dial(s, "GET /health HTTP/1.1\r\nHost: x\r\n")
		// Connections are accepted in order, so an answer on a later one shows that the first is open.
		want := readResponse(t, dial(s, "GET /health HTTP/1.1\r\nHost: x\r\n\r\n"))

		s.Signal(signal)
		_, err := s.Await(e2e.Patiently(t), "shutting down")
		e2e.Must(t, err)
		_, err = io.WriteString(open, "\r\n")
		e2e.Must(t, err)
		if got := readResponse(t, open); got.Status != http.StatusOK || !bytes.Equal(got.Body, want.Body) {
			t.Errorf("after %v got %d %x, want 200 %x", signal, got.Status, got.Body, want.Body)
		}
		e2e.Must(t, s.Stop(signal))
		if !slices.ContainsFunc(s.Log(), func(line e2e.LogLine) bool { return line.Result == "success" && line.DurationMs != nil }) {
			t.Error("no refresh was logged with its result and duration")
		}
	}
}

func TestAKeptAliveConnectionInUseEndsWithAResponse(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	conn := dial(s, "")
	replies := bufio.NewReader(conn)
	for sent, closed := 0, false; !closed; sent++ {
		if sent == 10 {
			s.Signal(syscall.SIGTERM)
		}
		_, err := io.WriteString(conn, "GET /health HTTP/1.1\r\nHost: x\r\n\r\n")
		e2e.Must(t, err)
		resp, err := http.ReadResponse(replies, nil)
		e2e.Must(t, err)
		e2e.Must(t, resp.Body.Close())
		closed = resp.Close
		time.Sleep(10 * time.Millisecond) // so that the signal finds the connection idle
	}
}

func TestAnIdleConnectionDoesNotHoldUpTheExit(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	readResponse(t, dial(s, "GET /health HTTP/1.1\r\nHost: x\r\n\r\n"))
	e2e.Must(t, s.Stop(syscall.SIGTERM))
	if strings.Contains(s.Stdout(), "did not finish in time") {
		t.Error("the connection was held until the end of the grace period")
	}
}

func TestAPortInUseExits1(t *testing.T) {
	t.Parallel()
	taken := strings.TrimPrefix(healthyService(t).URL, "http://")
	for _, variable := range []string{"LISTEN", "ADMIN_LISTEN"} {
		got := e2e.Run(t, e2e.Settings("http://"+taken, e2e.Groups("Nodes", e2e.NodeQuery), variable+"="+taken), e2e.ServiceProgram)
		if got.Code != 1 {
			t.Errorf("got %+v, want exit 1", got)
		}
		e2e.ExpectText(t, got.Stdout, `"level":"ERROR"`, taken, "set "+variable+" to a free port")
	}
}
