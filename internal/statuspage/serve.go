package statuspage

import (
	"errors"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	badgePath = "/badge.svg"
	embedPath = "/embed"
	// logoPolicy lets an SVG have its own styles and pictures, but run no script when it is opened by itself.
	logoPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
)

// Serves reports whether a path is one of the page's routes.
func (s *Service) Serves(path string) bool {
	page := s.current.Load()
	_, isDocument := page.documents[path] // every rendered page has the same paths
	isLogo := path == ui.LogoPath && page.site.logo != nil
	isHidden := s.opts.HidesReports && isReport(path)
	return !isHidden && (isDocument || isLogo || path == badgePath || isAlwaysOnRequest(path) || s.isOfMail(path))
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
	wanted, isOnRequest := readRequest(r.URL)
	if isOnRequest {
		s.serveOnRequest(w, r, page, wanted)
		return
	}
	document := page.documents[r.URL.Path]
	if document == nil {
		web.JSONError(w, http.StatusServiceUnavailable, dataUnavailable)
		return
	}
	document.ServeHTTP(w, r)
}

// ServeNotFound tells a browser that there is no page at a path.
func (s *Service) ServeNotFound(w http.ResponseWriter, r *http.Request) {
	page := s.current.Load()
	s.setHeaders(w, r, page)
	page.site.refuse(w, r, page.site.notFound())
}

// AddReportRoutes serves the reports on the admin port, whether or not the public has them.
func (s *Service) AddReportRoutes(mux *http.ServeMux, login func(http.Handler) http.Handler) {
	for _, path := range reportPaths() {
		mux.Handle("GET "+path, login(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page := s.current.Load()
			w.Header()["Content-Security-Policy"] = page.site.securityPolicy
			s.serveOnRequest(w, r, page, request{path: path, month: r.URL.Query().Get("month"), isAdmin: true})
		})))
	}
}

func (s *Service) setHeaders(w http.ResponseWriter, r *http.Request, page *renderedPage) {
	s.cors.SetHeaders(w, r)
	w.Header()["Content-Security-Policy"] = page.site.securityPolicy
	if r.URL.Path == embedPath {
		w.Header()["Content-Security-Policy"] = page.site.embedPolicy
	}
}

// serveOnRequest answers from the cache, or else waits for its turn to render.
func (s *Service) serveOnRequest(w http.ResponseWriter, r *http.Request, page *renderedPage, wanted request) {
	response, isCached := page.cache.Get(wanted)
	var err error
	if !isCached {
		month, isEarlier := s.earlierMonth(page.overview, wanted)
		turns := s.pages
		if isEarlier || isReport(wanted.path) {
			turns = s.reports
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
				response, err = page.site.answer(page.overview, wanted)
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
		page.site.refuse(w, r, page.site.busy())
	default:
		s.opts.Logger.Error("status", "result", "failure", "error", err)
		page.site.refuse(w, r, page.site.unavailable())
	}
}
