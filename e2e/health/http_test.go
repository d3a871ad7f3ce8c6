package health

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func healthyService(t testing.TB) e2e.Service {
	t.Helper()
	e2e.OldestDay() // so that the snapshot does not change during the test
	s := e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery))
	s.AwaitHealth()
	return s
}

// dial opens a connection and sends text, for requests that an HTTP client would not make.
func dial(s e2e.Service, text string) net.Conn {
	s.T.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	e2e.Must(s.T, err)
	s.T.Cleanup(func() { _ = conn.Close() })
	deadline, _ := e2e.Patiently(s.T).Deadline()
	e2e.Must(s.T, conn.SetDeadline(deadline))
	_, err = io.WriteString(conn, text)
	e2e.Must(s.T, err)
	return conn
}

func readResponse(t testing.TB, conn net.Conn) e2e.Response {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	e2e.Must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	e2e.Must(t, err)
	return e2e.Response{Status: resp.StatusCode, Header: resp.Header, Body: body}
}

func TestWhatAPageSees(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	plain := e2e.Request(t, http.MethodGet, s.URL+"/health?ignored=1")
	e2e.ExpectHeaders(t, plain, "Content-Type", "application/msgpack", "Content-Encoding", "", "Cache-Control", "no-cache",
		"Vary", "Origin, Accept-Encoding", "Access-Control-Allow-Origin", e2e.PageOrigin, "Access-Control-Expose-Headers", "Etag")
	e2e.ExpectHeaders(t, s.Health("Origin", "https://other.example.com"), "Access-Control-Allow-Origin", "")

	unzipper, err := gzip.NewReader(bytes.NewReader(s.Health("Accept-Encoding", "gzip, br").Body))
	e2e.Must(t, err)
	if unzipped, err := io.ReadAll(unzipper); err != nil || !bytes.Equal(unzipped, plain.Body) {
		t.Errorf("the gzip form holds %x (%v), want %x", unzipped, err, plain.Body)
	}

	preflight := e2e.Request(t, http.MethodOptions, s.URL+"/health", "Access-Control-Request-Method", "GET", "Access-Control-Request-Headers", "if-none-match")
	e2e.ExpectHeaders(t, preflight, "Access-Control-Allow-Origin", e2e.PageOrigin, "Access-Control-Allow-Headers", "if-none-match")
	unchanged := s.Health("If-None-Match", plain.Header.Get("ETag"))
	if preflight.Status != http.StatusNoContent || unchanged.Status != http.StatusNotModified {
		t.Errorf("got %d and %d, want 204 for the preflight and 304 for the held ETag", preflight.Status, unchanged.Status)
	}
}

func TestOtherRequests(t *testing.T) {
	t.Parallel()
	s := healthyService(t)
	send := func(line, headers string) e2e.Response {
		return readResponse(t, dial(s, line+" HTTP/1.1\r\nHost: x\r\nOrigin: "+e2e.PageOrigin+"\r\n"+headers+"\r\n"))
	}
	for _, line := range []string{"GET /", "GET /health/", "GET //health", "GET /x/../health", "POST /metrics", "OPTIONS *"} {
		e2e.ExpectError(t, send(line, ""), http.StatusNotFound, "not found")
	}
	for _, line := range []string{"POST /health", "OPTIONS /health"} {
		e2e.ExpectError(t, send(line, ""), http.StatusMethodNotAllowed, "method not allowed")
	}
	head := e2e.Request(t, http.MethodHead, s.URL+"/health")
	e2e.ExpectHeaders(t, head, "Allow", "GET")
	huge := send("GET /health", "Cookie: "+strings.Repeat("x", 40<<10)+"\r\n")
	if head.Status != http.StatusMethodNotAllowed || huge.Status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("got %d and %d, want 405 for HEAD and 431 for a 40 KiB header", head.Status, huge.Status)
	}
}

func TestAClientThatNeverFinishesItsRequestIsDropped(t *testing.T) {
	t.Parallel()
	_, err := io.ReadAll(dial(healthyService(t), "GET /health HTTP/1.1\r\n"))
	e2e.Must(t, err)
}
