package desk

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
)

// A colleague may change a notice while a form for it is open. So a form carries a mark of each value that it began with,
// and a value that its author has left alone gives way to the notice's latest.

// marksField is the hidden field that has those marks.
const marksField = "shown"

func mark(values []string) string {
	text := strings.Join(slices.Sorted(slices.Values(values)), "\x00")
	return ids.Of("value", strings.ReplaceAll(text, "\r\n", "\n")).Short()
}

// marksOf returns the value of marksField for a form that begins with some values.
func marksOf(values url.Values) string {
	marks := url.Values{}
	for name, all := range values {
		marks.Set(name, mark(all))
	}
	return marks.Encode()
}

// isUntouched reports whether a field of a form that was sent has the value that it began with.
func isUntouched(values url.Values, name string) bool {
	marks, _ := url.ParseQuery(values.Get(marksField)) // Without them, every value counts as typed.
	if !marks.Has(name) {
		return len(marks) > 0 && values.Get(name) == ""
	}
	return marks.Get(name) == mark(values[name])
}

// over returns the values that were typed into a form, and the latest for the others.
func over(latest, values url.Values) url.Values {
	merged := maps.Clone(values)
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(values)), maps.Keys(latest)) {
		if isUntouched(values, name) {
			merged[name] = latest[name]
		}
	}
	return merged
}
