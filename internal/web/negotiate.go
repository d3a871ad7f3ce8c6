package web

import (
	"cmp"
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

// AcceptsHTML reports whether Accept names HTML, as that of a browser does when it opens a page. A wildcard does not count.
func AcceptsHTML(header http.Header) bool {
	for mediaType, weight := range weighted(header["Accept"]) {
		if mediaType == "text/html" {
			return weight > 0
		}
	}
	return false
}

// prefersGzip reports whether Accept-Encoding allows gzip, and ranks it no lower than no encoding.
func prefersGzip(header http.Header) bool {
	type preference struct {
		isListed bool
		weight   float64
	}
	var gzip, xGzip, identity, others preference
	for coding, weight := range weighted(header["Accept-Encoding"]) {
		listed := preference{isListed: true, weight: weight}
		switch coding {
		case "gzip":
			gzip = listed
		case "x-gzip":
			xGzip = listed
		case "identity":
			identity = listed
		case "*":
			others = listed
		}
	}
	zipped := cmp.Or(gzip, xGzip, others)
	plain := cmp.Or(identity, others)
	return zipped.weight > 0 && zipped.weight >= plain.weight
}

// weighted yields the choices that a header lists, in lower case, each with its weight.
func weighted(lines []string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for item := range listItems(lines) {
			choice, parameter, _ := strings.Cut(strings.ToLower(item), ";")
			weight := 1.0
			if q, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
				weight, _ = strconv.ParseFloat(q, 64) // An unreadable weight counts as 0, since every client can read the plain answer.
			}
			if !yield(strings.TrimSpace(choice), weight) {
				return
			}
		}
	}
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
