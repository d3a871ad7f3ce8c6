package statuspage

import (
	"net/http"

	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	badgePath = "/badge.svg"
	// logoPolicy lets an SVG have its own styles and pictures, but run no script when it is opened by itself.
	logoPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
)

// Serves reports whether a path is one of the page's routes.
func (s *Service) Serves(path string) bool {
	_, isDocument := s.noData.documents[path] // every rendered page has the same paths
	return isDocument || path == badgePath || path == web.LogoPath && s.logo != nil
}

// ServeHTTP answers a request for one of the page's routes from what was last published. It never asks the store.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if web.IsPreflight(r) {
		s.cors.ServePreflight(w, r)
		return
	}
	s.cors.SetHeaders(w, r)
	w.Header()["Content-Security-Policy"] = s.securityPolicy

	page := s.current.Load()
	document := page.documents[r.URL.Path]
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		web.JSONError(w, http.StatusMethodNotAllowed, "method not allowed")
	case r.URL.Path == badgePath:
		page.serveBadge(w, r)
	case r.URL.Path == web.LogoPath:
		w.Header().Set("Content-Security-Policy", logoPolicy)
		s.logo.ServeHTTP(w, r)
	case document == nil:
		web.JSONError(w, http.StatusServiceUnavailable, "status data unavailable")
	default:
		document.ServeHTTP(w, r)
	}
}

func (p *renderedPage) serveBadge(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	key := badgeKey{group: query.Get("group"), name: query.Get("name")}
	badge := p.badges[key]
	if badge == nil && p.unlisted[key.group] {
		badge = &lazyBadge{label: key.name} // The row may well exist. Its badge says "no data".
	}
	if badge == nil {
		web.JSONError(w, http.StatusNotFound, "no such group or row")
		return
	}
	badge.get().ServeHTTP(w, r)
}
