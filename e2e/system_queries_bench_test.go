//go:build system

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemQueriesOnARealStore measures init and check, and the status page with the costlier kinds of query.
// The store has 1,000 rows with 30 days of samples, beside two million other series.
func BenchmarkSystemQueriesOnARealStore(b *testing.B) {
	const rows, others, batch = 1000, 2_000_000, 100_000
	store, l := startFleetStore(b, rows), newTimeline()
	var more []testbed.Series
	for i := range rows {
		info := hourly("node_info", map[string]string{"node": fmt.Sprintf("node-%06d", i), "host": fmt.Sprint("host-", i)}, l.start, dayRange(0, 30))
		more = append(more, info, l.series(fmt.Sprint("probe_success instance=site-", i), l.now-60, constant(1)))
	}
	must(b, store.Load(b.Context(), more...))
	for first := 0; first < others; first += batch {
		more = more[:0]
		for i := first; i < first+batch; i++ {
			more = append(more, minutely(fmt.Sprint("other_", i%1000, " job=other id=", i), l.start, l.now, l.now+1, constant(1)))
		}
		must(b, store.Import(b.Context(), more...))
	}
	must(b, store.Load(b.Context(), l.series("last job=other", l.now, constant(1))))
	awaitIdle(b, store)

	figures := map[string]float64{}
	measure := func(name string, f func()) {
		before, began := cpuMillis(b, store.Process), time.Now()
		f()
		figures[name+"-ms"], figures[name+"-store-cpu-ms"] = time.Since(began).Seconds()*1000, cpuMillis(b, store.Process)-before
	}
	measure("init", func() {
		expectText(b, run(b, []string{"METRICS_URL=" + store.URL}, serviceProgram, "init").stderr, "Probes, 1000 rows")
	})
	measure("check", func() { expectText(b, check(b, store.URL, groups("Nodes", nodeQuery)).stdout, "1000 rows, 0 warnings") })
	for name, query := range map[string]string{
		"plain":    nodeQuery,
		"by-time":  "avg_over_time((avg by (node) (avg_over_time(up[5m])))[1d:5m])",
		"subquery": "avg_over_time((max by (node) (up))[1d:2m])",
		"join":     "avg by (host) (avg_over_time(up[1d]) * on (node) group_left (host) last_over_time(node_info[1d]))",
	} {
		var s service
		measure(name+"-start", func() {
			s = startService(b, store.URL, groups("Nodes", query), withPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=10", "LOG_LEVEL=debug", "QUERY_TIMEOUT_SECS=120")
			eventually(b, "the past", func() bool {
				return strings.Contains(s.Stdout(), `"msg":"status"`) && !bytes.Contains(s.get("/").body, []byte("could not all be fetched"))
			})
		})
		figures[name+"-refresh-ms"] = s.durations("refresh", 1)[0]
		rounds := len(s.durations("status", len(s.durations("status", 1))+1))
		measure(name+"-3-rounds", func() { s.durations("status", rounds+3) })
		must(b, s.Stop(os.Interrupt))
	}
	report(b, figures)
}
