package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// Load is clients that fetch every route in turn. Each answer of /health must be the whole snapshot, or the 503.
type Load struct {
	Served, Refused atomic.Int64
	MayFail         atomic.Bool // to connect, once the service is shutting down
	stop            func()
}

// StartLoad starts clients that expect the given snapshot. If that is nil, any snapshot that decodes will do.
// They also fetch the paths in more.
func StartLoad(s Service, want []byte, more ...string) *Load {
	l := &Load{}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}
	ctx, cancel := context.WithCancel(s.T.Context())
	var clients sync.WaitGroup
	l.stop = func() { cancel(); clients.Wait(); client.CloseIdleConnections() }
	s.T.Cleanup(l.stop)
	paths := append(PublicPaths(), more...)
	for range 4 {
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				path := []string{"/health", paths[n/2%len(paths)]}[n%2]
				if err := l.fetch(client, s.URL, path, want); err != nil {
					s.T.Errorf("%s: %v", path, err)
					return
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	return l
}

func (l *Load) fetch(client *http.Client, url, path string, want []byte) error {
	resp, err := client.Get(url + path)
	if err != nil {
		if l.MayFail.Load() {
			return nil
		}
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case path != "/health" && (resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusServiceUnavailable):
	case resp.StatusCode == http.StatusOK && (bytes.Equal(body, want) || want == nil && msgpack.Unmarshal(body, new(Snapshot)) == nil):
		l.Served.Add(1)
	case resp.StatusCode == http.StatusServiceUnavailable && string(body) == "\xb7health data unavailable":
		l.Refused.Add(1)
	default:
		return fmt.Errorf("got %d %.100q", resp.StatusCode, body)
	}
	return nil
}

// endless writes head, and then more for as long as the reader goes on.
func endless(head, more string, pause time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, err := io.WriteString(w, head)
		for ; err == nil && r.Context().Err() == nil; time.Sleep(pause) {
			_, _ = io.WriteString(w, more)
			err = http.NewResponseController(w).Flush()
		}
	}
}

// HostileReplies returns replies that try to exhaust the service, keyed by what the log says of each.
func HostileReplies() map[string]Fault {
	const matrix = `{"status":"success","data":{"resultType":"matrix","result":[`
	var series strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&series, `{"metric":{"node":"%d"},"values":[]},`, n)
	}
	return map[string]Fault{
		"the reply is cut off":        CuttingOff,
		"before the timeout":          endless(matrix, " ", 50*time.Millisecond),
		"more series than MAX_SERIES": endless(matrix, series.String(), 0),
		"exceeded max depth":          endless(`{"unknown":`, strings.Repeat("[", 4096), 0),
		"over the limit of 1 MiB":     endless(matrix+`{"metric":{"node":"`, strings.Repeat("x", 4096), 0),
		"over the limit of 256 MiB":   Inflating,
	}
}

func WithOldNotice(t testing.TB) string {
	return "NOTICES_FILE=" + TempFile(t, "- {id: n, title: T, affects: [{group: Nodes}], updates: [{at: 2020-01-01T00:00:00Z, status: resolved, text: Over.}]}")
}
