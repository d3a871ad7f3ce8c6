package html

import (
	"net/url"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// Link returns the address of a path or a fragment of the page. It is absolute if the page knows its own.
func (s Site) Link(reference string) string {
	if s.URL != "" {
		return strings.TrimSuffix(s.URL, "/") + "/" + reference
	}
	if reference == "" || reference[0] == '#' {
		return "./" + reference
	}
	return reference
}

// HomeFrom returns the address of the front page, from a path.
func HomeFrom(escapedPath string) string {
	return "./" + strings.Repeat("../", max(strings.Count(escapedPath, "/")-1, 0))
}

// rowQuery selects a row in an address, or a whole group if the name is empty.
func rowQuery(header, name string) string {
	query := "?group=" + url.QueryEscape(header)
	if name != "" {
		query += "&name=" + url.QueryEscape(name)
	}
	return query
}

// pageLink returns the address of a row's page. Without a name it is that of the group's days, and needs a day.
func pageLink(header, name string) string {
	if name == "" {
		return "day" + rowQuery(header, "")
	}
	return "row" + rowQuery(header, name)
}

// dayLink is pageLink for the day in which a time lies, or for the nearest day of the grid.
func dayLink(grid snapshot.Grid, header, name string, at int64) string {
	return pageLink(header, name) + "&day=" + format.ISODate(min(max(at, grid.Start), grid.End()))
}
