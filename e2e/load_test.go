package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// load is clients that fetch every route in turn. Each answer of /health must be the whole snapshot, or the 503.
type load struct {
	served, refused atomic.Int64
	mayFail         atomic.Bool // to connect, once the service is shutting down
	stop            func()
}

// startLoad starts clients that expect the given snapshot. If that is nil, any snapshot that decodes will do.
// They also fetch the paths in more.
func startLoad(s service, want []byte, more ...string) *load {
	l, client := &load{}, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}
	ctx, cancel := context.WithCancel(s.t.Context())
	var clients sync.WaitGroup
	l.stop = func() { cancel(); clients.Wait(); client.CloseIdleConnections() }
	s.t.Cleanup(l.stop)
	paths := append(publicPaths(), more...)
	for range 4 {
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				path := []string{"/health", paths[n/2%len(paths)]}[n%2]
				if err := l.fetch(client, s.URL, path, want); err != nil {
					s.t.Errorf("%s: %v", path, err)
					return
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	return l
}

func (l *load) fetch(client *http.Client, url, path string, want []byte) error {
	resp, err := client.Get(url + path)
	if err != nil {
		if l.mayFail.Load() {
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
	case resp.StatusCode == http.StatusOK && (bytes.Equal(body, want) || want == nil && msgpack.Unmarshal(body, new(snapshot)) == nil):
		l.served.Add(1)
	case resp.StatusCode == http.StatusServiceUnavailable && string(body) == "\xb7health data unavailable":
		l.refused.Add(1)
	default:
		return fmt.Errorf("got %d %.100q", resp.StatusCode, body)
	}
	return nil
}

func awaitRise(t testing.TB, counter *atomic.Int64, by int64) {
	t.Helper()
	want := counter.Load() + by
	must(t, testbed.Poll(patiently(t), func() (bool, error) { return counter.Load() >= want, nil }))
}

// endless writes head, and then more for as long as the reader goes on.
func endless(head, more string, pause time.Duration) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, err := io.WriteString(w, head)
		for ; err == nil && r.Context().Err() == nil; time.Sleep(pause) {
			_, _ = io.WriteString(w, more)
			err = http.NewResponseController(w).Flush()
		}
	}
}

// hostileReplies returns replies that try to exhaust the service, keyed by what the log says of each.
func hostileReplies() map[string]fault {
	const matrix = `{"status":"success","data":{"resultType":"matrix","result":[`
	var series strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&series, `{"metric":{"node":"%d"},"values":[]},`, n)
	}
	return map[string]fault{
		"the reply is cut off":        cuttingOff,
		"before the timeout":          endless(matrix, " ", 50*time.Millisecond),
		"more series than MAX_SERIES": endless(matrix, series.String(), 0),
		"exceeded max depth":          endless(`{"unknown":`, strings.Repeat("[", 4096), 0),
		"over the limit of 1 MiB":     endless(matrix+`{"metric":{"node":"`, strings.Repeat("x", 4096), 0),
		"over the limit of 256 MiB":   inflating,
	}
}

// describedNodes is a groups file that differs by its description, and gives the same snapshot as nodesEntry.
func describedNodes(description any) string {
	return fmt.Sprintf("- {header: Nodes, query: '%s', description: '%v'}", nodeQuery, description)
}

func withOldNotice(t testing.TB) string {
	return "NOTICES_FILE=" + tempFile(t, "- {id: n, title: T, affects: [{group: Nodes}], updates: [{at: 2020-01-01T00:00:00Z, status: resolved, text: Over.}]}")
}

// loadedService is a service with every loop on, under load and under a memory cap of 256 MiB.
type loadedService struct {
	service
	front      *proxy
	traffic    *load
	groupsFile string
}

// loadStore starts a store with the data for a loadedService.
func loadStore(t *testing.T, flags ...string) *testbed.Store {
	l, store := newTimeline(), startStore(t, flags...)
	must(t, store.Load(patiently(t), l.series("up node=a", l.today-1440, upExcept(l.today-99, l.today-9)), reported("node=a", time.Now(), 3)))
	return store
}

func startUnderLoad(t *testing.T, store *testbed.Store, timeout string) loadedService {
	front := startProxy(t, store)
	groupsFile := tempFile(t, nodesEntry)
	env := settings(front.URL, "GROUPS_FILE="+groupsFile, withPage, withAdmin, withReports, withOldNotice(t), "PATH="+os.Getenv("PATH"),
		"STATUS_REFRESH_SECS=1", "NODE_POLL_SECS=1", "NODE_LOST_AFTER_SECS=3600", timeout, "GOMAXPROCS=2")
	s := startWrapped(t, env, "sh", "-c", `ulimit -d 262144 && exec "$0"`, plainProgram)
	return loadedService{s, front, startLoad(s, s.awaitHealth().body, requestedPaths("a")...), groupsFile}
}

// suffer begins a fault, and waits until the log names its cause and /health is 503. Then it reloads, ends the fault,
// and waits until all three loops have recovered.
func (s loadedService) suffer(cause string, begin, end func()) {
	s.t.Helper()
	before := strings.Count(s.Stdout(), cause)
	begin()
	must(s.t, testbed.Poll(patiently(s.t), func() (bool, error) { return strings.Count(s.Stdout(), cause) > before, nil }))
	awaitRise(s.t, &s.traffic.refused, 5)
	replaceFile(s.t, s.groupsFile, describedNodes(time.Now()))
	s.Signal(syscall.SIGHUP)
	end()
	awaitRise(s.t, &s.traffic.served, 5)
	awaitJSON(s.service, "/api/status", func(got apiStatus) bool { return got.Status == "operational" })
	s.awaitNodes("a=ready")
}

// TestFaultsUnderLoad has two services, because the faults that end in a timeout are quick only with a short one,
// and the largest reply needs a long one.
func TestFaultsUnderLoad(t *testing.T) {
	t.Parallel()
	const timedOut = "before the timeout"
	t.Run("a store that dies, freezes or trickles", func(t *testing.T) {
		t.Parallel()
		dataDir := "-storageDataPath=" + t.TempDir()
		store := loadStore(t, dataDir, reservedAddress())
		must(t, store.Stop(syscall.SIGTERM)) // so that the samples are on disk when it is killed
		restart := func() { store = startStore(t, dataDir, "-httpListenAddr="+strings.TrimPrefix(store.URL, "http://")) }
		restart()
		s := startUnderLoad(t, store, "QUERY_TIMEOUT_SECS=2")
		s.suffer("HTTP 502", func() { _ = store.Stop(os.Kill) }, restart)
		s.suffer(timedOut, func() { store.Signal(syscall.SIGSTOP) }, func() { store.Signal(syscall.SIGCONT) })
		s.suffer(timedOut, func() { s.front.inject(hostileReplies()[timedOut]) }, s.front.heal)
		s.expectToOutlastIdleClientsAndExit()
	})
	t.Run("replies that are cut off or have no end", func(t *testing.T) {
		t.Parallel()
		s := startUnderLoad(t, loadStore(t), "QUERY_TIMEOUT_SECS=60")
		for cause, reply := range hostileReplies() {
			if cause != timedOut {
				s.suffer(cause, func() { s.front.inject(reply) }, s.front.heal)
			}
		}
		s.expectToOutlastIdleClientsAndExit()
	})
}

// expectToOutlastIdleClientsAndExit opens 1,000 connections that then do nothing, and stops the service in mid-refresh.
func (s loadedService) expectToOutlastIdleClientsAndExit() {
	t, front, traffic := s.t, s.front, s.traffic
	for n := range 1000 {
		s.dial([]string{"", "GET /health HTTP/1.1\r\n", "GET / HTTP/1.1\r\nHost: x\r\n\r\n"}[n%3])
	}
	awaitRise(t, &traffic.served, 50)
	s.expectProbe("/readyz", http.StatusOK, "ok")

	var stalled atomic.Int64
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isHistory(r) {
			stalled.Add(1)
		}
		stallingMidway(w, r, store)
	})
	awaitRise(t, &stalled, 1)
	traffic.mayFail.Store(true)
	if err := s.Stop(syscall.SIGTERM); err != nil || s.Stderr() != "" {
		t.Errorf("want exit 0 in mid-refresh; got %v and %.2000s", err, s.Stderr())
	}
}

func TestLoadReachesNoUpstream(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	front := startProxy(t, storeWith(t, l.series("up node=a", l.today-1440, constant(1)), reported("node=a", time.Now(), 3)))
	var asked atomic.Int64
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		asked.Add(1)
		store.ServeHTTP(w, r)
	})
	s := startService(t, front.URL, groups("Nodes", nodeQuery), withPage, withAdmin, withReports, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600", "NODE_POLL_SECS=3600")
	s.awaitReady()
	s.awaitNodes("a=ready")
	before := asked.Load()
	awaitRise(t, &startLoad(s, s.health().body, requestedPaths("a")...).served, 200)
	for _, path := range []string{"/nodes", "/node/status", "/node/events", "/metrics", "/readyz"} {
		s.expectProbe(path, http.StatusOK, "")
	}
	expectEqual(t, asked.Load(), before)
}
