package statuspage

import (
	"bytes"
	"errors"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	badgePath = "/badge.svg"
	// These errors come from several routes.
	dataUnavailable = "status data unavailable"
	noSuchRow       = "no such group or row"
	// logoPolicy lets an SVG have its own styles and pictures, but run no script when it is opened by itself.
	logoPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
)

// Serves reports whether a path is one of the page's routes.
func (s *Service) Serves(path string) bool {
	page := s.current.Load()
	_, isDocument := page.documents[path] // every rendered page has the same paths
	isLogo := path == ui.LogoPath && page.site.logo != nil
	return isDocument || isLogo || path == badgePath || isAlwaysOnRequest(path) || s.isOfMail(path)
}

// ServeHTTP answers a request for one of the page's routes from what was last published. It never asks the store.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if web.IsPreflight(r) {
		s.cors.ServePreflight(w, r)
		return
	}
	page := s.current.Load()
	s.setHeaders(w, r, page)
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case s.isOfMail(r.URL.Path) && (isRead || r.Method == http.MethodPost):
		s.serveSubscription(w, r, page)
	case !isRead:
		w.Header().Set("Allow", "GET, HEAD")
		web.JSONError(w, http.StatusMethodNotAllowed, "method not allowed")
	case r.URL.Path == badgePath:
		page.badges().ServeHTTP(w, r)
	case r.URL.Path == ui.LogoPath:
		w.Header().Set("Content-Security-Policy", logoPolicy)
		page.site.logo.ServeHTTP(w, r)
	default:
		s.serveDocument(w, r, page)
	}
}

func (s *Service) serveDocument(w http.ResponseWriter, r *http.Request, page *renderedPage) {
	if wanted, isOnRequest := readRequest(r.URL); isOnRequest {
		s.serveOnRequest(w, r, page, wanted)
	} else if document := page.documents[r.URL.Path]; document != nil {
		document.ServeHTTP(w, r)
	} else {
		web.JSONError(w, http.StatusServiceUnavailable, dataUnavailable)
	}
}

// ServeNotFound tells a browser that there is no page at a path.
func (s *Service) ServeNotFound(w http.ResponseWriter, r *http.Request) {
	page := s.current.Load()
	s.setHeaders(w, r, page)
	page.site.refuse(w, r, refusal{http.StatusNotFound, "page not found", "There is nothing at this address."})
}

func (s *Service) setHeaders(w http.ResponseWriter, r *http.Request, page *renderedPage) {
	s.cors.SetHeaders(w, r)
	w.Header()["Content-Security-Policy"] = page.site.securityPolicy
}

// serveOnRequest answers from the cache, or else waits for its turn to render.
func (s *Service) serveOnRequest(w http.ResponseWriter, r *http.Request, page *renderedPage, wanted request) {
	response, isCached := page.cache.Get(wanted)
	var err error
	if !isCached {
		month, isEarlier := s.earlierMonth(page.overview, wanted)
		turns := s.throttle
		if isEarlier {
			turns = s.earlier
		}
		err = turns.run(r.Context(), func() (err error) {
			// The page may be a newer one by now, or a request ahead of this one may have wanted the same.
			page = s.current.Load()
			w.Header()["Content-Security-Policy"] = page.site.securityPolicy
			response, isCached = page.cache.Get(wanted)
			if isCached {
				return nil
			}
			if isEarlier {
				response, err = s.answerEarlier(r.Context(), page, month, wanted)
			} else {
				response, err = page.site.answer(&s.packer, page.overview, wanted)
			}
			if err == nil {
				page.cache.add(wanted, response)
			}
			return err
		})
	}
	reason, isRefusal := errors.AsType[refusal](err)
	switch {
	case err == nil:
		response.ServeHTTP(w, r)
	case isRefusal:
		page.site.refuse(w, r, reason)
	case errors.Is(err, errBusy):
		w.Header().Set("Retry-After", "5")
		page.site.refuse(w, r, refusal{http.StatusServiceUnavailable, "too many requests", "Try again in a few seconds. The front page is not affected."})
	default:
		s.opts.Logger.Error("status", "result", "failure", "error", err)
		page.site.refuse(w, r, unavailable())
	}
}

// refuse answers a browser with a page, and any other client with JSON.
func (s site) refuse(w http.ResponseWriter, r *http.Request, reason refusal) {
	if web.AcceptsHTML(r.Header) {
		var page bytes.Buffer
		err := s.Error(&page, r.URL.EscapedPath(), format.Capitalize(reason.text), reason.advice)
		if err == nil {
			web.Uncached(w, reason.status, web.HTML, page.Bytes())
			return
		}
	}
	web.JSONError(w, reason.status, reason.text)
}
