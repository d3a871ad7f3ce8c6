package status

import (
	"math"
	"testing"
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
