// Package html draws what people see of the status page: the front page, the pages of rows, days and notices, the history, errors and badges.
// Each is a function of a status.Overview. Links are relative, so the pages work under any path.
package html

import (
	"embed"
	"errors"
	"html/template"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

//go:embed templates
var templates embed.FS

// Site is what all pages have in common.
type Site struct {
	Title   string
	URL     string // empty if the page does not know its public address
	Brand   ui.Brand
	Refresh time.Duration // how often a page updates itself in the browser
	HasMail bool
}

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

// Renderer draws the pages of one site. It is safe for concurrent use.
type Renderer struct {
	Site
	front, row, groupDay, notice, history, failure, subscribe, step *template.Template
}

// NewRenderer parses the templates.
func NewRenderer(site Site) (Renderer, error) {
	var errs []error
	parse := func(name string) *template.Template {
		page, err := ui.ParsePage(template.FuncMap{
			"percent":  percent,
			"target":   format.Target,
			"rounded":  format.Round,
			"count":    format.Count,
			"duration": format.ExactDuration,
			"observed": observed,
			"markdown": Markdown,
			"hasMail":  func() bool { return site.HasMail },
		}, templates, "templates/"+name, "templates/parts.html", "templates/notices.html")
		errs = append(errs, err)
		return page
	}
	r := Renderer{
		Site:      site,
		front:     parse("front.html"),
		row:       parse("row.html"),
		groupDay:  parse("group_day.html"),
		notice:    parse("notice.html"),
		history:   parse("history.html"),
		failure:   parse("error.html"),
		subscribe: parse("subscribe.html"),
		step:      parse("step.html"),
	}
	return r, errors.Join(errs...)
}

// frame returns the frame of a page. One with a subject lies beside the front page, and leads back to it.
func (r Renderer) frame(subject string, state status.State) ui.Frame {
	frame := ui.Frame{Title: r.Title, Subject: subject, Refresh: r.Refresh, State: state.String(), Brand: r.Brand}
	if subject != "" {
		frame.Home = "./"
	}
	return frame
}

// stillFrame is frame for a page that does not update itself.
func (r Renderer) stillFrame(subject string, state status.State) ui.Frame {
	frame := r.frame(subject, state)
	frame.Refresh = 0
	return frame
}

// Error writes a page that says what went wrong with a request for a path, and claims no state.
func (r Renderer) Error(w io.Writer, escapedPath, heading, advice string) error {
	frame := r.stillFrame(heading, status.Unknown)
	frame.Home = HomeFrom(escapedPath)
	return r.failure.Execute(w, struct {
		ui.Frame
		Advice string
	}{frame, advice})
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
