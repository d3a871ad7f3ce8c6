//go:build system

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// gauge reads one of the service's own metrics.
func (s service) gauge(name string) (value float64) {
	s.t.Helper()
	_, rest, _ := strings.Cut(string(s.admin("/metrics").body), "\n"+name+" ")
	_, err := fmt.Sscan(rest, &value)
	must(s.t, err)
	return value
}

// TestSoak is for make soak. Every loop runs each second, under load, and the store fails in a new way every 30 s.
// The groups are reloaded in each fault, and after it.
func TestSoak(t *testing.T) {
	const length = 10 * time.Minute
	l, c := newTimeline(), startCluster(t)
	c.addFleet(200, "", "")
	var fleet []testbed.Series
	for n := range 200 {
		name := fmt.Sprint("node=fleet-", n)
		fleet = append(fleet, minutely("up "+name, l.start, l.today-1440, l.now+20, upExcept(l.today-n, l.today-n+3)), reported(name, time.Now(), 3))
	}
	store := storeWith(t, fleet...)
	front := startProxy(t, store)
	groupsFile := tempFile(t, nodesEntry)
	s := startService(t, front.URL, "GROUPS_FILE="+groupsFile, "NOTICES_FILE="+tempFile(t, everyKindOfNotice(clockNow())), "PAGE_LOGO_FILE="+tempFile(t, logo),
		withPage, withAdmin, withReports, "STATUS_REFRESH_SECS=1", "NODE_POLL_SECS=1",
		"QUERY_TIMEOUT_SECS=3", "NODE_LOST_AFTER_SECS=3600", "NODE_CLUSTERS=eu", kubeconfig(t, kubeContext{"eu", c, adminToken}))
	traffic := startLoad(s, nil, requestedPaths("fleet-7")...)
	// Another header makes it another group, with metrics and a past of its own.
	reload := func() {
		replaceFile(t, groupsFile, nodesEntry+strings.Replace(nodesEntry, "Nodes", fmt.Sprint("At ", time.Now().Unix()), 1))
		s.Signal(syscall.SIGHUP)
	}

	var faults []func()
	for _, cause := range slices.Sorted(maps.Keys(hostileReplies())) {
		faults = append(faults, func() { front.inject(hostileReplies()[cause]) })
	}
	faults = append(faults, func() { store.Signal(syscall.SIGSTOP) }, func() { c.server.Signal(syscall.SIGSTOP) })

	// A leak raises the floor, so each figure is the least of a calm stretch.
	names := []string{"go_goroutines", "process_open_fds", "go_memstats_heap_alloc_bytes"}
	var floors [][]float64
	for began := time.Now(); time.Since(began) < length; {
		faults[len(floors)%len(faults)]()
		reload()
		time.Sleep(8 * time.Second)
		front.heal()
		store.Signal(syscall.SIGCONT)
		c.server.Signal(syscall.SIGCONT)
		reload()
		floor := []float64{1e18, 1e18, 1e18}
		for calm := time.Now(); time.Since(calm) < 22*time.Second; time.Sleep(100 * time.Millisecond) {
			for i, name := range names {
				floor[i] = min(floor[i], s.gauge(name))
			}
			s.admin("/nodes")
		}
		expectEqual(t, s.health().status, http.StatusOK)
		expectEqual(t, s.gauge("cluster_health_last_reload_successful"), 1)
		floors = append(floors, floor)
		t.Logf("%s: %.0f goroutines, %.0f descriptors, %.1f MiB of heap", time.Since(began).Round(time.Second), floor[0], floor[1], floor[2]/(1<<20))
	}
	for i, name := range names {
		if early, last := floors[1][i], floors[len(floors)-1][i]; last > early*1.2+2 {
			t.Errorf("%s rose from %.0f to %.0f", name, early, last)
		}
	}
	t.Logf("/health gave %d snapshots and %d times 503", traffic.served.Load(), traffic.refused.Load())
}
