// Package page renders the status page, with its JSON, feed and badges, and the node view.
// The first is public. Its status report holds no query, URL or error text, so none can get out through here.
package page

import (
	"errors"
	"time"

	"github.com/cluster-health/cluster-health/internal/status"
)

// Media types of the documents.
const (
	HTML = "text/html; charset=utf-8"
	JSON = "application/json"
	Atom = "application/atom+xml; charset=utf-8"
	SVG  = "image/svg+xml"
)

// Document is a body and its media type.
type Document struct {
	ContentType string
	Body        []byte // nil if there is nothing true to say
}

// Site is the settings of a status page.
type Site struct {
	Title   string
	Refresh time.Duration
}

// Render returns every document but the badges, by path. Before any data, report is nil.
func (s Site) Render(report *status.Report) (map[string]Document, error) {
	documents := map[string]Document{}
	var errs []error
	add := func(path, contentType string, render func(*status.Report) ([]byte, error)) {
		document := Document{ContentType: contentType}
		if report != nil || contentType != JSON {
			var err error
			document.Body, err = render(report)
			errs = append(errs, err)
		}
		documents[path] = document
	}
	add("/", HTML, s.html)
	add("/feed.atom", Atom, s.feed)
	add("/api/status", JSON, statusJSON)
	add("/api/outages", JSON, outagesJSON)
	add("/api/v2/summary.json", JSON, s.summaryJSON)
	return documents, errors.Join(errs...)
}
