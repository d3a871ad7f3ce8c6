package format

import (
	"cmp"
	"strings"
)

// CompareNames orders names as people expect, so node-2 comes before node-10.
// It ignores case, unless the names differ in nothing else.
func CompareNames(a, b string) int {
	const digits = "0123456789"
	for x, y := strings.ToLower(a), strings.ToLower(b); x != "" || y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		if restX == x || restY == y {
			if x == "" || y == "" || x[0] != y[0] {
				return cmp.Compare(x, y)
			}
			x, y = x[1:], y[1:]
			continue
		}
		m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
		if order := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Compare(a, b)
}
