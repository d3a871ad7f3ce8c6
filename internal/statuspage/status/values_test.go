package status

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func TestDailyValuesAreThoseOfAPlainListInTheFewestRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var values dailyValues
	var plain [12]float64
	for i := range plain {
		plain[i] = math.NaN()
	}
	for range 5000 {
		first := random.Int64N(10)
		end := first + 1 + random.Int64N(3)
		value := []float64{0, 1, math.NaN()}[random.IntN(3)]
		values.set(timeline.Period{From: first * snapshot.DaySecs, To: end * snapshot.DaySecs}, value)
		for i := first; i < end; i++ {
			plain[i] = value
		}
		runs := 0
		for i, want := range plain {
			expect(t, math.Float64bits(values.at(int64(i)*snapshot.DaySecs)), math.Float64bits(want))
			if !math.IsNaN(want) && (i == 0 || plain[i-1] != want) {
				runs++
			}
		}
		expect(t, len(values), runs)
	}
}
