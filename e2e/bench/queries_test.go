//go:build system

package bench

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemQueriesOnARealStore measures init and check, and the status page with the costlier kinds of query.
// The store has 1,000 rows with 30 days of samples, beside two million other series.
func BenchmarkSystemQueriesOnARealStore(b *testing.B) {
	const rows, others, batch = 1000, 2_000_000, 100_000
	store := startFleetStore(b, rows)
	l := e2e.NewTimeline()
	var more []testbed.Series
	for i := range rows {
		info := e2e.Hourly("node_info", map[string]string{"node": fmt.Sprintf("node-%06d", i), "host": fmt.Sprint("host-", i)}, l.Start, e2e.DayRange(0, 30))
		more = append(more, info, l.Series(fmt.Sprint("probe_success instance=site-", i), l.Now-60, e2e.Constant(1)))
	}
	e2e.Must(b, store.Load(b.Context(), more...))
	for first := 0; first < others; first += batch {
		more = more[:0]
		for i := first; i < first+batch; i++ {
			more = append(more, e2e.Minutely(fmt.Sprint("other_", i%1000, " job=other id=", i), l.Start, l.Now, l.Now+1, e2e.Constant(1)))
		}
		e2e.Must(b, store.Import(b.Context(), more...))
	}
	e2e.Must(b, store.Load(b.Context(), l.Series("last job=other", l.Now, e2e.Constant(1))))
	awaitIdle(b, store)

	figures := map[string]float64{}
	measure := func(name string, f func()) {
		before := cpuMillis(b, store.Process)
		began := time.Now()
		f()
		figures[name+"-ms"] = time.Since(began).Seconds() * 1000
		figures[name+"-store-cpu-ms"] = cpuMillis(b, store.Process) - before
	}
	measure("init", func() {
		e2e.ExpectText(b, e2e.Run(b, []string{"METRICS_URL=" + store.URL}, e2e.ServiceProgram, "init").Stderr, "Probes, 1000 rows")
	})
	measure("check", func() {
		e2e.ExpectText(b, e2e.Check(b, store.URL, e2e.Groups("Nodes", e2e.NodeQuery)).Stdout, "1000 rows, 0 warnings")
	})
	for name, query := range map[string]string{
		"plain":    e2e.NodeQuery,
		"by-time":  "avg_over_time((avg by (node) (avg_over_time(up[5m])))[1d:5m])",
		"subquery": "avg_over_time((max by (node) (up))[1d:2m])",
		"join":     "avg by (host) (avg_over_time(up[1d]) * on (node) group_left (host) last_over_time(node_info[1d]))",
	} {
		var s e2e.Service
		measure(name+"-start", func() {
			s = e2e.StartService(b, store.URL, e2e.Groups("Nodes", query), e2e.WithPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=10", "LOG_LEVEL=debug", "QUERY_TIMEOUT_SECS=120")
			e2e.Eventually(b, "the past", func() bool {
				return strings.Contains(s.Stdout(), `"msg":"status"`) && !bytes.Contains(s.Get("/").Body, []byte("could not all be fetched"))
			})
		})
		figures[name+"-refresh-ms"] = durations(s, "refresh", 1)[0]
		rounds := len(durations(s, "status", len(durations(s, "status", 1))+1))
		measure(name+"-3-rounds", func() { durations(s, "status", rounds+3) })
		e2e.Must(b, s.Stop(os.Interrupt))
	}
	report(b, figures)
}
