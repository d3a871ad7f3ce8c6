package health

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func awaitRise(t testing.TB, counter *atomic.Int64, by int64) {
	t.Helper()
	want := counter.Load() + by
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return counter.Load() >= want, nil }))
}

// describedNodes is a groups file that differs by its description, and gives the same snapshot as nodesEntry.
func describedNodes(description any) string {
	return fmt.Sprintf("- {header: Nodes, query: '%s', description: '%v'}", e2e.NodeQuery, description)
}

// loadedService is a service with everything on and a mail server that is down, under load and under a memory cap of 256 MiB.
type loadedService struct {
	e2e.Service
	front      *e2e.Proxy
	traffic    *e2e.Load
	incident   *e2e.RunningIncident
	groupsFile string
}

// loadStore starts a store with the data for a loadedService.
func loadStore(t *testing.T, flags ...string) *testbed.Store {
	l := e2e.NewTimeline()
	store := e2e.StartStore(t, flags...)
	e2e.Must(t, store.Load(e2e.Patiently(t), l.Series("up node=a", l.Today-1440, e2e.UpExcept(l.Today-99, l.Today-9)), e2e.Reported("node=a", time.Now(), 3)))
	return store
}

func startUnderLoad(t *testing.T, store *testbed.Store, timeout string) loadedService {
	front := e2e.StartProxy(t, store)
	groupsFile := e2e.TempFile(t, e2e.NodesEntry)
	hook := e2e.StartWebhook(t)
	database := testbed.Database(t)
	e2e.ImportSubscribers(t, database, 3)
	env := e2e.Settings(front.URL, "GROUPS_FILE="+groupsFile, e2e.WithReports, e2e.WithOldNotice(t), "PATH="+os.Getenv("PATH"),
		"STATUS_REFRESH_SECS=1", "NODE_POLL_SECS=1", "NODE_LOST_AFTER_SECS=3600", timeout, "GOMAXPROCS=2", "WEBHOOKS_FILE="+e2e.TempFile(t, hook.Entry))
	env = slices.Concat(env, e2e.WithDesk(t, database), e2e.WithMail(e2e.UnusedMailServer))
	s := e2e.StartWrapped(t, env, "sh", "-c", `ulimit -d 262144 && exec "$0"`, e2e.PlainProgram)
	return loadedService{
		Service:    s,
		front:      front,
		traffic:    e2e.StartLoad(s, s.AwaitHealth().Body, e2e.RequestedPaths("a")...),
		incident:   s.StartIncident(hook),
		groupsFile: groupsFile,
	}
}

// suffer begins a fault, and waits until the log names its cause and /health is 503. Then it posts, reloads, ends the fault,
// and waits until all three loops have recovered.
func (s loadedService) suffer(cause string, begin, end func()) {
	s.T.Helper()
	before := strings.Count(s.Stdout(), cause)
	begin()
	e2e.Must(s.T, testbed.Poll(e2e.Patiently(s.T), func() (bool, error) { return strings.Count(s.Stdout(), cause) > before, nil }))
	awaitRise(s.T, &s.traffic.Refused, 5)
	s.incident.Update()
	e2e.ReplaceFile(s.T, s.groupsFile, describedNodes(time.Now()))
	s.Signal(syscall.SIGHUP)
	end()
	awaitRise(s.T, &s.traffic.Served, 5)
	e2e.AwaitJSON(s.Service, "/api/status", func(got e2e.APIStatus) bool { return got.Status == "operational" })
	s.AwaitNodes("a=ready")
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
		e2e.Must(t, store.Stop(syscall.SIGTERM)) // so that the samples are on disk when it is killed
		restart := func() {
			store = e2e.StartStore(t, dataDir, "-httpListenAddr="+strings.TrimPrefix(store.URL, "http://"))
		}
		restart()
		s := startUnderLoad(t, store, "QUERY_TIMEOUT_SECS=2")
		s.suffer("HTTP 502", func() { _ = store.Stop(os.Kill) }, restart)
		s.suffer(timedOut, func() { store.Signal(syscall.SIGSTOP) }, func() { store.Signal(syscall.SIGCONT) })
		s.suffer(timedOut, func() { s.front.Inject(e2e.HostileReplies()[timedOut]) }, s.front.Heal)
		s.expectToOutlastIdleClientsAndExit()
	})
	t.Run("replies that are cut off or have no end", func(t *testing.T) {
		t.Parallel()
		s := startUnderLoad(t, loadStore(t), "QUERY_TIMEOUT_SECS=60")
		for cause, reply := range e2e.HostileReplies() {
			if cause != timedOut {
				s.suffer(cause, func() { s.front.Inject(reply) }, s.front.Heal)
			}
		}
		s.expectToOutlastIdleClientsAndExit()
	})
}

// expectToOutlastIdleClientsAndExit opens 1,000 connections that then do nothing, and stops the service in mid-refresh.
func (s loadedService) expectToOutlastIdleClientsAndExit() {
	t := s.T
	front := s.front
	traffic := s.traffic
	for n := range 1000 {
		dial(s.Service, []string{"", "GET /health HTTP/1.1\r\n", "GET / HTTP/1.1\r\nHost: x\r\n\r\n"}[n%3])
	}
	awaitRise(t, &traffic.Served, 50)
	s.ExpectProbe("/readyz", http.StatusOK, "ok")
	s.incident.Resolve()

	var stalled atomic.Int64
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if e2e.IsHistory(r) {
			stalled.Add(1)
		}
		stallingMidway(w, r, store)
	})
	awaitRise(t, &stalled, 1)
	traffic.MayFail.Store(true)
	if err := s.Stop(syscall.SIGTERM); err != nil || s.Stderr() != "" {
		t.Errorf("want exit 0 in mid-refresh; got %v and %.2000s", err, s.Stderr())
	}
}

func TestLoadReachesNoUpstream(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, e2e.Constant(1)), e2e.Reported("node=a", time.Now(), 3)))
	var asked atomic.Int64
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		asked.Add(1)
		store.ServeHTTP(w, r)
	})
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, e2e.WithReports, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600", "NODE_POLL_SECS=3600")
	s.AwaitReady()
	s.AwaitNodes("a=ready")
	before := asked.Load()
	awaitRise(t, &e2e.StartLoad(s, s.Health().Body, e2e.RequestedPaths("a")...).Served, 200)
	for _, path := range []string{"/nodes", "/node/status", "/node/events", "/metrics", "/readyz"} {
		s.ExpectProbe(path, http.StatusOK, "")
	}
	e2e.ExpectEqual(t, asked.Load(), before)
}
