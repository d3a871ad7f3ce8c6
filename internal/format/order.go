package format

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CompareNames orders names as people expect, so node-2 comes before node-10.
// It ignores case, unless the names differ in nothing else. It reads only up to the first difference, since names may be long.
func CompareNames(a, b string) int {
	x := a
	y := b
	for x != "" && y != "" {
		r, sizeX := utf8.DecodeRuneInString(x)
		s, sizeY := utf8.DecodeRuneInString(y)
		order := 0
		if isDigit(r) && isDigit(s) {
			sizeX = len(x) - len(strings.TrimLeftFunc(x, isDigit))
			sizeY = len(y) - len(strings.TrimLeftFunc(y, isDigit))
			m := strings.TrimLeft(x[:sizeX], "0")
			n := strings.TrimLeft(y[:sizeY], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		} else if r != s {
			order = cmp.Compare(unicode.ToLower(r), unicode.ToLower(s))
		}
		if order != 0 {
			return order
		}
		x = x[sizeX:]
		y = y[sizeY:]
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
