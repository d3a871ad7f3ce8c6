package html

import (
	"cmp"
	"html/template"
	"math"
	"regexp"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// percent writes a share as a percentage. A value that is no share is written as it is, and marked.
func (s Site) percent(value float64) string {
	switch {
	case math.IsNaN(value):
		return s.Say("no data")
	case status.IsOdd(value):
		return s.Say("%s (out of range)", s.Figure(strconv.FormatFloat(value, 'g', 12, 64)))
	case format.Percent(value) == 100:
		return s.Figure("100%")
	}
	return s.Figure(strconv.FormatFloat(format.Percent(value), 'f', 2, 64) + "%")
}

// over writes the time that an availability is of, rounded down, such as "over 30 days" or "over 5 h".
func (s Site) over(secs int64) string {
	switch {
	case secs >= snapshot.DaySecs:
		return s.Plural("over %s day", "over %s days", int(secs/snapshot.DaySecs))
	case secs >= 3600:
		secs -= secs % 3600
	}
	return s.Say("over %s", s.Duration(secs))
}

var endOfNumber = regexp.MustCompile(`(\d) `)

// unbroken writes a duration for a narrow column, where a line must not end between a number and its unit.
func (s Site) unbroken(secs int64) string {
	return endOfNumber.ReplaceAllString(s.Duration(secs), "${1}\u00a0")
}

// counts writes how many rows are in each state, the worst first.
func (s Site) counts(shown [status.Down + 1]int) (parts []string) {
	for state := status.Down; state >= status.Unknown; state-- {
		if shown[state] == 0 {
			continue
		}
		n := s.Number(shown[state])
		parts = append(parts, [...]string{
			status.Unknown:     s.Say("%s unknown", n),
			status.Operational: s.Say("%s operational", n),
			status.Maintenance: s.Say("%s in maintenance", n),
			status.Degraded:    s.Say("%s degraded", n),
			status.Down:        s.Say("%s down", n),
		}[state])
	}
	return parts
}

// some writes the first few of some names, and how many others there are.
func (s Site) some(names []string, few int) string {
	if len(names) <= few {
		return s.List(names)
	}
	return s.Say("%s and %s more", s.List(names[:few]), s.Number(len(names)-few))
}

// names lists some names, each in the direction of its own script.
func (s Site) names(all []string) template.HTML {
	marked := make([]string, len(all))
	for i, name := range all {
		marked[i] = "<bdi>" + template.HTMLEscapeString(name) + "</bdi>"
	}
	return template.HTML(s.List(marked))
}

// heading returns a group's title, or a word for a group that has none.
func (s Site) heading(title string) string { return cmp.Or(title, s.Say("Components")) }

func (s Site) stateWord(row *status.Row) string {
	if row.Retired {
		return s.Say("inactive")
	}
	return row.Shown().Word(s.Locale)
}
