package recipes

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// usualBucket is the seconds within which a request is fast, if its histogram has such a bucket.
// It is a guess, which is why a group of latency does not count for the headline.
const usualBucket = 0.5

// byBucket divides each form by the bucket that its rows have: the usual one, or else the next. It adds those with none to unfit.
func byBucket(forms []Form, unfit []Labels) (divided []Form, _ []Labels) {
	for _, f := range forms {
		buckets := map[string]float64{} // by row
		for _, labels := range f.series {
			bound, _ := strconv.ParseFloat(labels["le"], 64)
			name := f.name(labels)
			if bound >= usualBucket && bound < cmp.Or(buckets[name], math.Inf(1)) {
				buckets[name] = bound
			}
		}
		series := map[float64][]Labels{}
		for _, labels := range f.series {
			bound := buckets[f.name(labels)]
			series[bound] = append(series[bound], labels)
		}
		unfit = append(unfit, series[0]...)
		delete(series, 0)
		for _, bound := range slices.Sorted(maps.Keys(series)) {
			f.bucket = bound
			f.series = series[bound]
			divided = append(divided, f)
		}
	}
	return divided, unfit
}

// Bucket returns the filter for the requests that were fast.
func (f Form) Bucket() string {
	bound := strconv.FormatFloat(f.bucket, 'f', -1, 64)
	if strings.Contains(bound, ".") {
		return `le="` + bound + `"`
	}
	return `le=~"` + BothSpellings(bound) + `"`
}

// BothSpellings returns a pattern for a whole number as the bound of a bucket. Prometheus 3 stores 1 as 1.0.
func BothSpellings(number string) string { return number + "([.]0)?" }
