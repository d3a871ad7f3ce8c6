package format

import (
	"math"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/history"
)

// Target writes a target as a percentage, with every digit that the operator gave.
func Target(share float64) string {
	return strconv.FormatFloat(100*share, 'g', 12, 64) + "%"
}

// Against writes a share as a percentage, rounded down to two decimals, or to as many as a target has.
// With fewer, a share that meets the target could read as one below it.
func Against(share, target float64) string {
	if share >= 1-history.Epsilon {
		return "100%"
	}
	_, fraction, _ := strings.Cut(strings.TrimSuffix(Target(target), "%"), ".")
	decimals := max(len(fraction), 2)
	scale := math.Pow10(decimals)
	return strconv.FormatFloat(min(math.Floor((share+history.Epsilon)*100*scale), 100*scale-1)/scale, 'f', decimals, 64) + "%"
}
