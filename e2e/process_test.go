package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func healthyService(t testing.TB) service {
	t.Helper()
	oldestDay() // so that the snapshot does not change during the test
	s := startService(t, sharedStore().URL, groups("Nodes", nodeQuery))
	s.awaitHealth()
	return s
}

// dial opens a connection and sends text, for requests that an HTTP client would not make.
func (s service) dial(text string) net.Conn {
	s.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	deadline, _ := patiently(s.t).Deadline()
	must(s.t, conn.SetDeadline(deadline))
	_, err = io.WriteString(conn, text)
	must(s.t, err)
	return conn
}

func readResponse(t testing.TB, conn net.Conn) response {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return response{resp.StatusCode, resp.Header, body}
}

func TestWhatAPageSees(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	plain := request(t, http.MethodGet, s.URL+"/health?ignored=1")
	expectHeaders(t, plain, "Content-Type", "application/msgpack", "Content-Encoding", "", "Cache-Control", "no-cache",
		"Vary", "Origin, Accept-Encoding", "Access-Control-Allow-Origin", pageOrigin, "Access-Control-Expose-Headers", "Etag")
	expectHeaders(t, s.health("Origin", "https://other.example.com"), "Access-Control-Allow-Origin", "")

	unzipper, err := gzip.NewReader(bytes.NewReader(s.health("Accept-Encoding", "gzip, br").body))
	must(t, err)
	if unzipped, err := io.ReadAll(unzipper); err != nil || !bytes.Equal(unzipped, plain.body) {
		t.Errorf("the gzip form holds %x (%v), want %x", unzipped, err, plain.body)
	}

	preflight := request(t, http.MethodOptions, s.URL+"/health", "Access-Control-Request-Method", "GET", "Access-Control-Request-Headers", "if-none-match")
	expectHeaders(t, preflight, "Access-Control-Allow-Origin", pageOrigin, "Access-Control-Allow-Headers", "if-none-match")
	unchanged := s.health("If-None-Match", plain.header.Get("ETag"))
	if preflight.status != http.StatusNoContent || unchanged.status != http.StatusNotModified {
		t.Errorf("got %d and %d, want 204 for the preflight and 304 for the held ETag", preflight.status, unchanged.status)
	}
}

func TestOtherRequests(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	send := func(line, headers string) response {
		return readResponse(t, s.dial(line+" HTTP/1.1\r\nHost: x\r\nOrigin: "+pageOrigin+"\r\n"+headers+"\r\n"))
	}
	for _, line := range []string{"GET /", "GET /health/", "GET //health", "GET /x/../health", "POST /metrics", "OPTIONS *"} {
		expectError(t, send(line, ""), http.StatusNotFound, "not found")
	}
	for _, line := range []string{"POST /health", "OPTIONS /health"} {
		expectError(t, send(line, ""), http.StatusMethodNotAllowed, "method not allowed")
	}
	head := request(t, http.MethodHead, s.URL+"/health")
	expectHeaders(t, head, "Allow", "GET")
	huge := send("GET /health", "Cookie: "+strings.Repeat("x", 40<<10)+"\r\n")
	if head.status != http.StatusMethodNotAllowed || huge.status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("got %d and %d, want 405 for HEAD and 431 for a 40 KiB header", head.status, huge.status)
	}
}

func TestAClientThatNeverFinishesItsRequestIsDropped(t *testing.T) {
	t.Parallel()
	_, err := io.ReadAll(healthyService(t).dial("GET /health HTTP/1.1\r\n"))
	must(t, err)
}

func TestASignalFinishesOpenRequestsAndExits0(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		s := healthyService(t)
		open := s.dial("GET /health HTTP/1.1\r\nHost: x\r\n")
		// Connections are accepted in order, so an answer on a later one shows that the first is open.
		want := readResponse(t, s.dial("GET /health HTTP/1.1\r\nHost: x\r\n\r\n"))

		s.Signal(signal)
		_, err := s.Await(patiently(t), "shutting down")
		must(t, err)
		_, err = io.WriteString(open, "\r\n")
		must(t, err)
		if got := readResponse(t, open); got.status != http.StatusOK || !bytes.Equal(got.body, want.body) {
			t.Errorf("after %v got %d %x, want 200 %x", signal, got.status, got.body, want.body)
		}
		must(t, s.Stop(signal))
		if !slices.ContainsFunc(s.log(), func(line logLine) bool { return line.Result == "success" && line.DurationMs != nil }) {
			t.Error("no refresh was logged with its result and duration")
		}
	}
}

func TestAKeptAliveConnectionInUseEndsWithAResponse(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	conn := s.dial("")
	replies := bufio.NewReader(conn)
	for sent, closed := 0, false; !closed; sent++ {
		if sent == 10 {
			s.Signal(syscall.SIGTERM)
		}
		_, err := io.WriteString(conn, "GET /health HTTP/1.1\r\nHost: x\r\n\r\n")
		must(t, err)
		resp, err := http.ReadResponse(replies, nil)
		must(t, err)
		must(t, resp.Body.Close())
		closed = resp.Close
		time.Sleep(10 * time.Millisecond) // so that the signal finds the connection idle
	}
}

func TestAnIdleConnectionDoesNotHoldUpTheExit(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	readResponse(t, s.dial("GET /health HTTP/1.1\r\nHost: x\r\n\r\n"))
	must(t, s.Stop(syscall.SIGTERM))
	if strings.Contains(s.Stdout(), "did not finish in time") {
		t.Error("the connection was held until the end of the grace period")
	}
}

func TestAPortInUseExits1(t *testing.T) {
	t.Parallel()
	taken := strings.TrimPrefix(healthyService(t).URL, "http://")
	for _, variable := range []string{"LISTEN", "ADMIN_LISTEN"} {
		got := run(t, settings("http://"+taken, groups("Nodes", nodeQuery), variable+"="+taken), serviceProgram)
		if got.code != 1 {
			t.Errorf("got %+v, want exit 1", got)
		}
		expectText(t, got.stdout, `"level":"ERROR"`, taken, "set "+variable+" to a free port")
	}
}
