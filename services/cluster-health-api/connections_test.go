package healthapi

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

func TestAtTheLimitIdleConnectionsMakeRoomAndBusyOnesFinish(t *testing.T) {
	t.Parallel()
	listener, err := listen("LISTEN", "127.0.0.1:0", 2)
	must(t, err)
	resume := make(chan struct{})
	var server sync.WaitGroup
	t.Cleanup(server.Wait)
	server.Go(func() {
		_ = servePublic(t.Context(), listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				<-resume
			}
		}), slog.New(slog.DiscardHandler))
	})
	send := func(path string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		must(t, conn.SetDeadline(time.Now().Add(time.Minute))) // before the server's own limit on idle time
		_, err = io.WriteString(conn, "GET "+path+" HTTP/1.1\r\nHost: x\r\n\r\n")
		must(t, err)
		return conn
	}
	isKeptAlive := func(conn net.Conn) bool {
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		must(t, resp.Body.Close())
		return !resp.Close
	}

	idle := send("/")
	if !isKeptAlive(idle) {
		t.Error("below the limit, a connection is not kept alive")
	}
	busy := send("/slow")
	late := send("/")
	if isKeptAlive(late) {
		t.Error("at the limit, a connection is kept alive")
	}
	if _, err := idle.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the idle connection gives %v, want it closed", err)
	}
	close(resume)
	isKeptAlive(busy)
}
