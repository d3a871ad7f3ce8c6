package statuspage

import (
	"bytes"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/web"
)

// These errors come from several routes.
const (
	dataUnavailable = "status data unavailable"
	noSuchRow       = "no such group or row"
)

// refusal is why a request gets no document. Its texts are public, so they are fixed.
type refusal struct {
	status          int
	text            string // for programs
	heading, advice string // for people, in the page's language
}

func (r refusal) Error() string { return r.text }

func (s site) notFound() refusal {
	return refusal{
		status:  http.StatusNotFound,
		text:    "page not found",
		heading: s.Say("Page not found"),
		advice:  s.Say("There is nothing at this address."),
	}
}

func (s site) unavailable() refusal {
	return refusal{
		status:  http.StatusServiceUnavailable,
		text:    dataUnavailable,
		heading: s.Say("No data yet"),
		advice:  s.Say("Nothing is known so far. This is not a report of an outage."),
	}
}

func (s site) busy() refusal {
	return refusal{
		status:  http.StatusServiceUnavailable,
		text:    "too many requests",
		heading: s.Say("Very busy just now"),
		advice:  s.Say("This page will try again in a few seconds."),
	}
}

// refuse answers a browser with a page, and any other client with JSON.
func (s site) refuse(w http.ResponseWriter, r *http.Request, reason refusal) {
	const retrySecs = "5"
	if reason.status == http.StatusServiceUnavailable && r.Method != http.MethodPost {
		w.Header().Set("Retry-After", retrySecs)
		w.Header().Set("Refresh", retrySecs) // So a browser recovers by itself, with or without a script.
	}
	if web.AcceptsHTML(r.Header) {
		var page bytes.Buffer
		err := s.Error(&page, r.URL.EscapedPath(), reason.heading, reason.advice)
		if err == nil {
			web.Uncached(w, reason.status, web.HTML, page.Bytes())
			return
		}
	}
	web.JSONError(w, reason.status, reason.text)
}
