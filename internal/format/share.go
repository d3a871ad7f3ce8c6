package format

import (
	"math"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// Percent returns a share as a percentage, rounded down to two decimals, so that only a perfect record is 100.
func Percent(share float64) float64 {
	if share >= 1-series.Epsilon {
		return 100
	}
	// Add a little before rounding down, so that floating-point error cannot turn 99.90 into 99.89.
	return min(math.Floor((share+series.Epsilon)*1e4), 9999) / 100
}

// Target writes a target as a percentage, with every digit that the operator gave.
func Target(share float64) string {
	return strconv.FormatFloat(100*share, 'g', 12, 64) + "%"
}

// Against writes a share as a percentage, rounded down to two decimals, or to as many as a target has.
// With fewer, a share that meets the target could read as one below it.
func Against(share, target float64) string {
	if share >= 1-series.Epsilon {
		return "100%"
	}
	_, fraction, _ := strings.Cut(strings.TrimSuffix(Target(target), "%"), ".")
	decimals := max(len(fraction), 2)
	scale := math.Pow10(decimals)
	units := math.Floor((share + series.Epsilon) * 100 * scale)
	units = min(units, 100*scale-1) // Only a perfect record is 100.
	return strconv.FormatFloat(units/scale, 'f', decimals, 64) + "%"
}
