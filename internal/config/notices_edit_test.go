package config

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// edited returns the list after some contents of the file. The last has stood for the given time, and the others for long.
func edited(stood time.Duration, contents ...string) string {
	var list notices.List
	for i, content := range contents {
		edition := noticesFile{data: []byte(content)}.parse(time.Time{}, false)
		if i < len(contents)-1 {
			list, _ = list.After(edition, time.Hour)
		} else {
			list, _ = list.After(edition, stood)
		}
	}
	var parts []string
	for _, n := range list.Notices {
		parts = append(parts, fmt.Sprint(n.Title, "/", n.ImpactName(), "/", len(n.Updates)))
	}
	if list.IsIncomplete {
		parts = append(parts, "incomplete")
	}
	return strings.Join(parts, " ")
}

func TestEditsOfTheNotices(t *testing.T) {
	const update = "    - {at: 2026-12-06T09:15:00Z, status: identified}\n"
	notice := func(id string) string {
		return "- id: " + id + "\n  title: " + strings.ToUpper(id) + "\n  updates:\n" + update + "  impact: major\n"
	}
	change := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	a := notice("a")
	b := notice("b")
	c := notice("c")
	slip := func(text string) string { return change(text, "identified", "identifed") }
	notYAML := func(text string) string { return change(text, "title: ", "title: Note: ") }
	const both = "A/major/1 B/major/1"
	for name, test := range map[string]struct {
		contents     []string
		atOnce, once string // the list at once, and after ten seconds if that differs
	}{
		"a start with a slip":         {[]string{a + slip(b)}, "A/major/1 incomplete", ""},
		"a start with no YAML":        {[]string{notYAML(a)}, "incomplete", ""},
		"a start with no list":        {[]string{"hello"}, "incomplete", ""},
		"a start with nothing":        {[]string{""}, "", ""},
		"a mended start":              {[]string{notYAML(a), a}, "A/major/1", ""},
		"a slip beside an edit":       {[]string{a + b, slip(a) + change(b, "major", "minor")}, "A/major/1 B/minor/1", ""},
		"a slip beside a removal":     {[]string{a + b, slip(b)}, both, "B/major/1"},
		"a slip in a new notice":      {[]string{a + b, a + b + slip(c)}, both + " incomplete", ""},
		"no YAML in an old notice":    {[]string{a + b, a + notYAML(b)}, both, ""},
		"no YAML in a new notice":     {[]string{a + b, notYAML(c) + a + b}, both + " incomplete", ""},
		"no YAML in the first notice": {[]string{"[]", notYAML(c)}, "incomplete", ""},
		"a lost dash":                 {[]string{a + b, a + change(b, "- id", "  id")}, both, ""},
		"a slip in the key id":        {[]string{a + b, a + change(b, "- id", "- di")}, both + " incomplete", ""},
		"a copy with the same id":     {[]string{a + b, a + b + b}, both + " incomplete", ""},
		"a new notice":                {[]string{a, b + a}, "B/major/1 A/major/1", ""},
		"a new update":                {[]string{a, change(a, update, update+update)}, "A/major/2", ""},
		"a corrected update":          {[]string{a, change(change(a, "09:15", "09:05"), "major", "none")}, "A/none/1", ""},
		"an update removed":           {[]string{change(a, update, update+update), a}, "A/major/2", "A/major/1"},
		"a notice replaced":           {[]string{a + b, a + c}, both, "A/major/1 C/major/1"},
		"a bad notice removed":        {[]string{slip(a) + b, b}, "B/major/1 incomplete", "B/major/1"},
		"a bad file emptied":          {[]string{notYAML(a), ""}, "incomplete", "nothing"},
	} {
		later := strings.TrimSuffix(cmp.Or(test.once, test.atOnce), "nothing")
		for stood, want := range map[time.Duration]string{0: test.atOnce, 9 * time.Second: test.atOnce, 10 * time.Second: later} {
			if got := edited(stood, test.contents...); got != want {
				t.Errorf("%s, after %s: %q, want %q", name, stood, got, want)
			}
		}
	}
	for _, whole := range []string{a + b, noticesYAML, noticesJSON} {
		for length := range len(whole) {
			if got, want := edited(2*time.Second, whole, whole[:length]), edited(0, whole); got != want {
				t.Errorf("cut to %q: %q, want %q", whole[:length], got, want)
			}
		}
	}
}
