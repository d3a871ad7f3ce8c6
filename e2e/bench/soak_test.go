//go:build system

package bench

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// gauge reads one of the service's own metrics.
func gauge(s e2e.Service, name string) (value float64) {
	s.T.Helper()
	_, rest, _ := strings.Cut(string(s.Admin("/metrics").Body), "\n"+name+" ")
	_, err := fmt.Sscan(rest, &value)
	e2e.Must(s.T, err)
	return value
}

// TestSoak is for make soak. Everything is on, and every loop runs each second, under load. Every 30 s, the store, the cluster,
// the database or the mail server fails in a new way. Around each fault, the groups are reloaded and an incident is updated.
func TestSoak(t *testing.T) {
	const length = 10 * time.Minute
	const subscribers = 20
	l := e2e.NewTimeline()
	c := e2e.StartCluster(t)
	c.AddFleet(200, "", "")
	var fleet []testbed.Series
	for n := range 200 {
		name := fmt.Sprint("node=fleet-", n)
		fleet = append(fleet, e2e.Minutely("up "+name, l.Start, l.Today-1440, l.Now+20, e2e.UpExcept(l.Today-n, l.Today-n+3)), e2e.Reported(name, time.Now(), 3))
	}
	store := e2e.StoreWith(t, fleet...)
	front := e2e.StartProxy(t, store)
	groupsFile := e2e.TempFile(t, e2e.NodesEntry)
	postgres, err := testbed.StartPostgres(e2e.Patiently(t))
	e2e.Must(t, err)
	t.Cleanup(postgres.Remove)
	e2e.ImportSubscribers(t, postgres.URL, subscribers)
	mailpit := e2e.StartMailpit(t)
	hook := e2e.StartWebhook(t)
	s := e2e.StartService(t, front.URL, slices.Concat(e2e.WithDesk(t, postgres.URL), e2e.WithMail("smtp://"+mailpit.Address), []string{
		"GROUPS_FILE=" + groupsFile,
		"NOTICES_FILE=" + e2e.TempFile(t, e2e.EveryKindOfNotice(e2e.Now())),
		"WEBHOOKS_FILE=" + e2e.TempFile(t, hook.Entry),
		"PAGE_LOGO_FILE=" + e2e.TempFile(t, e2e.Logo),
		"STATUS_REFRESH_SECS=1",
		"QUERY_TIMEOUT_SECS=3",
		e2e.WithReports,
		"NODE_POLL_SECS=1",
		"NODE_LOST_AFTER_SECS=3600",
		"NODE_CLUSTERS=eu",
		e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken}),
	})...)
	incident := s.StartIncident(hook)
	traffic := e2e.StartLoad(s, nil, e2e.RequestedPaths("fleet-7")...)
	// Another header makes it another group, with metrics and a past of its own.
	reload := func() {
		e2e.ReplaceFile(t, groupsFile, e2e.NodesEntry+strings.Replace(e2e.NodesEntry, "Nodes", fmt.Sprint("At ", time.Now().Unix()), 1))
		s.Signal(syscall.SIGHUP)
	}

	var faults []func()
	for _, cause := range slices.Sorted(maps.Keys(e2e.HostileReplies())) {
		faults = append(faults, func() { front.Inject(e2e.HostileReplies()[cause]) })
	}
	freezable := []*testbed.Process{store.Process, c.Server, mailpit.Process}
	for _, process := range freezable {
		faults = append(faults, func() { process.Signal(syscall.SIGSTOP) })
	}
	faults = append(faults, func() {
		_ = postgres.Stop(syscall.SIGQUIT) // as in a crash
		time.Sleep(4 * time.Second)
		e2e.Must(t, postgres.Start(e2e.Patiently(t)))
	})

	// A leak raises the floor, so each figure is the least of a calm stretch.
	names := []string{"go_goroutines", "process_open_fds", "go_memstats_heap_alloc_bytes"}
	var floors [][]float64
	for began := time.Now(); time.Since(began) < length; {
		incident.Update() // so that it is on its way when the fault begins
		faults[len(floors)%len(faults)]()
		reload()
		incident.Update()
		time.Sleep(8 * time.Second)
		front.Heal()
		for _, process := range freezable {
			process.Signal(syscall.SIGCONT)
		}
		reload()
		floor := []float64{1e18, 1e18, 1e18}
		for calm := time.Now(); time.Since(calm) < 22*time.Second; time.Sleep(100 * time.Millisecond) {
			for i, name := range names {
				floor[i] = min(floor[i], gauge(s, name))
			}
			s.Admin("/nodes")
		}
		e2e.ExpectEqual(t, s.Health().Status, http.StatusOK)
		e2e.ExpectEqual(t, gauge(s, "cluster_health_last_reload_successful"), 1)
		floors = append(floors, floor)
		t.Logf("%s: %.0f goroutines, %.0f descriptors, %.1f MiB of heap", time.Since(began).Round(time.Second), floor[0], floor[1], floor[2]/(1<<20))
	}
	for i, name := range names {
		early := floors[1][i]
		last := floors[len(floors)-1][i]
		if last > early*1.2+2 {
			t.Errorf("%s rose from %.0f to %.0f", name, early, last)
		}
	}
	posts := incident.Resolve()
	isOfAnother := func(mail e2e.Mail) bool { return !strings.Contains(mail.Subject, e2e.IncidentTitle) }
	s.OnAdmin().AwaitText("/metrics", `cluster_health_deliveries_waiting{channel="mail"} 0`)
	mails := slices.DeleteFunc(mailpit.Await(posts*subscribers), isOfAnother)
	e2e.ExpectEqual(t, len(mails), posts*subscribers)
	t.Logf("%d posts reached the webhook and %d subscribers", posts, subscribers)
	t.Logf("/health gave %d snapshots and %d times 503", traffic.Served.Load(), traffic.Refused.Load())
}
