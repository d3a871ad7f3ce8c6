package recipes

import (
	"regexp"
)

// mostTitles keeps the file of a large fleet below its limit of 1 MiB.
const mostTitles = 2000

var (
	technical = regexp.MustCompile(`https?://(?:www\.)?|` + alloyJobs + `|^/|/$`)
	// pathOfACheck follows a host with a path that says nothing about the site, and any parameters.
	pathOfACheck = regexp.MustCompile(`(://[^/?]+)(?:/(?:-|api|actuator))?(?:/_*(?:health|ready|live|ping|status|up)(?:z|y|check)?)?/?(?:\?.*)?$`)
)

// titles returns a title for each name that has a more readable one, such as shop.example for https://www.shop.example/healthz.
// Names that would share a title keep more of themselves.
func titles(names []string) map[string]string {
	titles := map[string]string{}
	if len(names) > mostTitles {
		return titles
	}
	plain := func(name string) string { return technical.ReplaceAllString(name, "") }
	short := func(name string) string { return plain(pathOfACheck.ReplaceAllString(name, "$1")) }
	for _, shorten := range []func(string) string{plain, short} {
		counts := map[string]int{}
		for _, name := range names {
			counts[shorten(name)]++
		}
		for _, name := range names {
			title := shorten(name)
			if title != name && counts[title] == 1 {
				titles[name] = title
			}
		}
	}
	return titles
}
