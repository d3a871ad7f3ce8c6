//go:build system

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemInitAndCheck measures init and check.
// The store has 1,000 rows with 30 days of samples, beside two million other series.
func BenchmarkSystemInitAndCheck(b *testing.B) {
	const rows, others, batch = 1000, 2_000_000, 100_000
	store := startFleetStore(b, rows)
	l := e2e.NewTimeline()
	var more []testbed.Series
	for i := range rows {
		more = append(more, l.Series(fmt.Sprint("probe_success instance=site-", i), l.Now-60, e2e.Constant(1)))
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
	report(b, figures)
}
