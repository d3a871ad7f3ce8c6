package status

import (
	"fmt"
	"math"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func TestStateOf(t *testing.T) {
	for value, want := range map[float64]State{
		1: Operational, 1.01: Operational, 1.011: Unknown, 1 + 1e-15: Operational, 0.999: Operational, 0.9989999999999996: Operational, 0.99899999: Degraded,
		0.5: Degraded, 0.49999999999999994: Degraded, 0.4999: Down, 0: Down, -1e-16: Down,
		math.NaN(): Unknown, -0.2: Unknown, 99.5: Unknown, math.Inf(1): Unknown,
	} {
		if got := StateOf(value, 0.999); got != want {
			t.Errorf("%v is %v, want %v", value, got, want)
		}
	}
}

func TestAListOfOutagesKeepsTheOpenOnesAndSharesTheRest(t *testing.T) {
	var all Outages
	add := func(name string, count int, open bool) {
		for newer := range count {
			all.List = append(all.List, Outage{Name: name, Outage: timeline.Outage{Open: open}, newer: newer})
		}
	}
	kept := func(n int) string {
		counts := map[string]int{}
		for _, outage := range all.Limit(n).List {
			counts[outage.Name]++
		}
		return fmt.Sprint(counts, all.Limit(n).Cut)
	}
	add("flapping", 100, false)
	add("quiet", 3, false)
	add("open", 30, true)
	for n, want := range map[int]string{
		133: "map[flapping:100 open:30 quiet:3] false", 100: "map[flapping:67 open:30 quiet:3] true", 20: "map[flapping:7 open:30 quiet:3] true",
	} {
		if got := kept(n); got != want {
			t.Errorf("%d gives %s, want %s", n, got, want)
		}
	}
}
