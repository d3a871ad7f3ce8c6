package locale

import (
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
)

// Figure gives a number that package format has written the language's own marks and units.
// So each language rounds as the JSON and the terminal do.
func (l Locale) Figure(english string) string {
	if l.IsEnglish() {
		return english
	}
	return l.figures.Replace(english)
}

// Number writes a count, such as "8,800".
func (l Locale) Number(n int) string { return l.Figure(format.Number(n)) }

// Target writes a target, such as "99.95%".
func (l Locale) Target(share float64) string { return l.Figure(format.Target(share)) }

// Duration writes seconds, such as "1 d 10 h 55 min".
func (l Locale) Duration(secs int64) string {
	if secs < 1 {
		return l.Say("under %s", l.Figure("1 s"))
	}
	return l.Figure(format.ExactDuration(secs))
}

// List joins some names.
func (l Locale) List(names []string) string { return strings.Join(names, l.Say(", ")) }
