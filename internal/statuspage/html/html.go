// Package html draws what people see of the status page: the front page, the pages of rows, days and notices, the history, reports, errors and badges.
// Each is a function of a status.Overview. Links are relative, so the pages work under any path.
//
// Its readers are customers, so it has their words: a row is a component, and one that has retired is inactive.
package html

import (
	"embed"
	"errors"
	"html/template"
	"io"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

//go:embed templates
var templates embed.FS

// Site is what all pages have in common.
type Site struct {
	locale.Locale
	Title   string
	URL     string // empty if the page does not know its public address
	Brand   ui.Brand
	Refresh time.Duration // how often a page updates itself in the browser
	HasMail bool
	// HidesReports keeps targets, verdicts and budgets off the public pages.
	HidesReports bool
}

// Renderer draws the pages of one site. It is safe for concurrent use.
type Renderer struct {
	Site
	front      *template.Template
	embed      *template.Template
	row        *template.Template
	groupDay   *template.Template
	notice     *template.Template
	history    *template.Template
	report     *template.Template
	loneReport *template.Template
	failure    *template.Template
	subscribe  *template.Template
	step       *template.Template
}

// NewRenderer parses the templates.
func NewRenderer(site Site) (Renderer, error) {
	r := Renderer{Site: site}
	funcs := template.FuncMap{
		"target":     site.Target,
		"duration":   site.Duration,
		"names":      site.names,
		"rounded":    format.Round,
		"markdown":   Markdown,
		"hasMail":    func() bool { return site.HasMail },
		"hasReports": func() bool { return !site.HidesReports },
	}
	var errs []error
	parse := func(around, name string) *template.Template {
		page, err := ui.ParsePage(site.Locale, funcs, templates, "templates/parts.html", "templates/notices.html", "templates/"+around, "templates/"+name)
		errs = append(errs, err)
		return page
	}
	// A page either leads to the others, or stands alone.
	const linked, alone = "linked.html", "alone.html"
	r.front = parse(linked, "front.html")
	r.embed = parse(alone, "embed.html")
	r.row = parse(linked, "row.html")
	r.groupDay = parse(linked, "group_day.html")
	r.notice = parse(linked, "notice.html")
	r.history = parse(linked, "history.html")
	r.report = parse(linked, "report.html")
	r.loneReport = parse(alone, "report.html")
	r.failure = parse(linked, "error.html")
	r.subscribe = parse(linked, "subscribe.html")
	r.step = parse(linked, "step.html")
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
