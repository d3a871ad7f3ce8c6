package statuspage

import (
	"fmt"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkRound reports the store's CPU time for a later round, early and late in the day.
// Each row has a sample a minute for three days, and fails on one day in a hundred.
func BenchmarkRound(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		for _, at := range []time.Duration{hour, 12 * hour, 23 * hour} {
			b.Run(fmt.Sprintf("rows=%d/%02.0f:00", rows, at.Hours()), func(b *testing.B) {
				store := storeWith(b, sampled("other", 0, minute, minute, alwaysUp))
				for n := range rows {
					fails := time.Duration(n%100-2)*24*hour + time.Duration(n/100%10)*2*hour
					must(b, store.Import(b.Context(), sampled(fmt.Sprint("up node=", n), at-72*hour+30*second, at+30*minute, minute, downBetween(fails, fails+10*minute))))
				}
				time.Sleep(20 * second) // for the store to flush and merge

				r := newReplica(b, store, nodesGroup(upQuery)).roundAt(at)
				costs := map[bool]float64{}
				for n := 1; n <= 30; n++ {
					r.now = midnight().Add(at + time.Duration(n)*minute)
					before := cpuMillis(b, store)
					r.round(b.Context())
					costs[n%10 == 0] += cpuMillis(b, store) - before
				}
				b.ReportMetric(costs[false]/27, "store-cpu-ms")
				b.ReportMetric(costs[true]/3, "tenth-store-cpu-ms")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

func cpuMillis(b *testing.B, store *testbed.Store) float64 {
	used, err := store.CPUTime()
	if err != nil {
		b.Skip(err)
	}
	return used.Seconds() * 1000
}
