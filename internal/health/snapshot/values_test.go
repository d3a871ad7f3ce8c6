package snapshot

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

func TestValuesKeepEveryBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var days []float64
		for _, value := range rapid.SliceOfN(rapid.SampledFrom([]float64{1, 1 - 1e-16, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1)}), 0, 80).Draw(t, "runs") {
			days = append(days, slices.Repeat([]float64{value}, rapid.IntRange(1, 200).Draw(t, "length"))...)
		}
		values := ValuesOf(days...)
		sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		withData := maps.Collect(slices.All(days))
		maps.DeleteFunc(withData, func(_ int, value float64) bool { return math.IsNaN(value) })
		if values.Len() != len(days) || !slices.EqualFunc(slices.Collect(values.All()), days, sameBits) ||
			!maps.EqualFunc(maps.Collect(values.WithData()), withData, sameBits) || values.HasData() != (len(withData) > 0) {
			t.Fatalf("got %v, want %v", slices.Collect(values.All()), days)
		}
	})
}

func TestARowTakesMemoryForItsRunsAndSharesALongName(t *testing.T) {
	var rows []Row
	for range 2 {
		var err error
		s := named(strings.Repeat("n", 4096), series.Point{Time: midnight - 300*86400, Value: 1}, series.Point{Time: midnight - 86400, Value: 0.5})
		rows, err = GridAt(time.Unix(midnight, 0), MaxDays).AppendRow(rows, s)
		if err != nil {
			t.Fatal(err)
		}
	}
	if size := cap(rows[0].Values.runs); size > 64 {
		t.Errorf("2 of 366 days take %d bytes", size)
	}
	if unsafe.StringData(rows[0].Name) != unsafe.StringData(rows[1].Name) {
		t.Error("a long name is held twice")
	}
}
