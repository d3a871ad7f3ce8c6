package nodeview

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"

	"github.com/cluster-health/cluster-health/internal/nodefmt"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/secretfile"
	"github.com/cluster-health/cluster-health/internal/web"
)

// route is one document of the node view.
type route struct {
	path, contentType string
	render            func(nodes.View) ([]byte, error)
}

func (s *Service) routes() []route {
	return []route{
		{"/nodes", web.HTML, s.html},
		{"/node/status", web.JSON, nodefmt.StatusJSON},
		{"/node/events", web.JSON, nodefmt.EventsJSON},
	}
}

// renderedView is the result of one poll, with its documents by path.
type renderedView struct {
	view      nodes.View
	documents map[string]func() (*web.Response, error)
}

// render prepares the documents of a view. Each is rendered on its first request, since most polls are read only through the metrics.
func (s *Service) render(view nodes.View) *renderedView {
	documents := map[string]func() (*web.Response, error){}
	for _, route := range s.routes() {
		documents[route.path] = sync.OnceValues(func() (*web.Response, error) {
			body, err := route.render(view)
			return web.NewResponse(route.contentType, body), err
		})
	}
	return &renderedView{view: view, documents: documents}
}

// AddRoutes adds the node view's routes to mux. They answer from the latest poll, and never ask a source.
func (s *Service) AddRoutes(mux *http.ServeMux) {
	policy := web.SecurityPolicy(web.Brand{}, nil)
	for _, route := range s.routes() {
		mux.HandleFunc("GET "+route.path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", policy)
			if s.opts.TokenFile != "" && !s.hasToken(r) {
				w.Header()["Www-Authenticate"] = []string{`Basic realm="cluster-health", charset="UTF-8"`, `Bearer realm="cluster-health"`}
				web.JSONError(w, http.StatusUnauthorized, "give the admin token, as a bearer token or as the password")
				return
			}
			s.serveDocument(w, r, route.path)
		})
	}
}

func (s *Service) serveDocument(w http.ResponseWriter, r *http.Request, path string) {
	current := s.current.Load()
	if current == nil {
		web.JSONError(w, http.StatusServiceUnavailable, "no poll has ended yet")
		return
	}
	document, err := current.documents[path]()
	if err != nil {
		s.opts.Logger.Error("node view", "error", err)
		web.JSONError(w, http.StatusInternalServerError, "the view cannot be rendered")
		return
	}
	document.ServeHTTP(w, r)
}

// hasToken reports whether a request carries the admin token, as a bearer token or as the password of basic auth.
// It reads the file each time, so that the token can rotate. While the file cannot be read, nobody gets in.
func (s *Service) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	token, err := secretfile.Token("ADMIN_TOKEN_FILE", s.opts.TokenFile)
	if err != nil {
		s.opts.Logger.Error("node view", "error", err)
		return false
	}
	// Compare hashes, so that not even the token's length shows in the time taken.
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(given))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1
}
