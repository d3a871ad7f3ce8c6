package web

import (
	"iter"
	"net/http"
	"strconv"
	"strings"
)

// matchesETag reports whether If-None-Match lists the tag, by the weak comparison that RFC 9110 prescribes.
func matchesETag(header http.Header, etag string) bool {
	for held := range listItems(header["If-None-Match"]) {
		if held == "*" || strings.TrimPrefix(held, "W/") == strings.TrimPrefix(etag, "W/") {
			return true
		}
	}
	return false
}

// prefersGzip reports whether Accept-Encoding allows gzip, and ranks it no lower than no encoding.
func prefersGzip(header http.Header) bool {
	weights := make(map[string]float64, 8) // small enough for the stack
	for item := range listItems(header["Accept-Encoding"]) {
		coding, parameter, _ := strings.Cut(strings.ToLower(item), ";")
		weight := 1.0
		if q, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
			weight, _ = strconv.ParseFloat(q, 64) // An unreadable weight counts as 0, since every client can read the plain body.
		}
		weights[strings.TrimSpace(coding)] = weight
	}
	weightOf := func(codings ...string) float64 {
		for _, coding := range codings {
			if weight, ok := weights[coding]; ok {
				return weight
			}
		}
		return weights["*"]
	}
	zipped := weightOf("gzip", "x-gzip")
	return zipped > 0 && zipped >= weightOf("identity")
}

// listItems yields the items of a comma-separated header, over all of its lines.
func listItems(lines []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range lines {
			for item := range strings.SplitSeq(line, ",") {
				if !yield(strings.TrimSpace(item)) {
					return
				}
			}
		}
	}
}
