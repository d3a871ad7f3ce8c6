package view

import (
	"net/http"
	"net/url"
	"sync"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/render"
	"github.com/cluster-health/cluster-health/internal/ui"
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
		{"/node/status", web.JSON, render.StatusJSON},
		{"/node/events", web.JSON, render.EventsJSON},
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

// AddRoutes adds the node view's routes to mux, each behind login. They answer from the latest poll, and never ask a source.
func (s *Service) AddRoutes(mux *http.ServeMux, login func(http.Handler) http.Handler) {
	policy := ui.SecurityPolicy(ui.Brand{}, nil)
	for _, route := range s.routes() {
		mux.Handle("GET "+route.path, login(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", policy)
			if err := s.serveDocument(w, r, route); err != nil {
				s.opts.Logger.Error("node view", "error", err)
				web.JSONError(w, http.StatusInternalServerError, "the view cannot be rendered")
			}
		})))
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		table := url.URL{Path: "nodes", RawQuery: r.URL.RawQuery}
		web.Redirect(w, table.String())
	})
}

func (s *Service) serveDocument(w http.ResponseWriter, r *http.Request, route route) error {
	current := s.current.Load()
	switch {
	case current != nil:
		document, err := current.documents[route.path]()
		if err != nil {
			return err
		}
		document.ServeHTTP(w, r)
	case route.contentType == web.HTML && web.AcceptsHTML(r.Header):
		page, err := s.waitingHTML()
		if err != nil {
			return err
		}
		w.Header().Set("Refresh", "1")
		web.Uncached(w, http.StatusServiceUnavailable, web.HTML, page)
	default:
		web.JSONError(w, http.StatusServiceUnavailable, "no poll has ended yet")
	}
	return nil
}
