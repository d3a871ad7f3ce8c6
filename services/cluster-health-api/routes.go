package healthapi

import (
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/cors"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/history"
)

// routes is the public handler. It only reads what was last published.
// It uses no ServeMux, which would redirect //health and answer HEAD.
type routes struct {
	cors, pageCORS *cors.Cors
	published      *atomic.Pointer[answer]
	page           *atomic.Pointer[edition]   // nil if the status page is off
	responses      map[int]prometheus.Counter // by status
}

func newRoutes(origins []string, published *atomic.Pointer[answer]) routes {
	allowing := func(methods ...string) *cors.Cors {
		return cors.New(cors.Options{
			AllowedOrigins: origins,
			AllowedMethods: methods,
			AllowedHeaders: []string{"*"}, // If-None-Match, and whatever a page's tracing adds; none grants anything
			ExposedHeaders: []string{"ETag"},
			MaxAge:         600,
		})
	}
	return routes{published: published, cors: allowing(http.MethodGet), pageCORS: allowing(http.MethodGet, http.MethodHead)}
}

func (rt routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if counter := rt.responses[rt.respond(w, r)]; counter != nil {
		counter.Inc()
	}
}

func (rt routes) respond(w http.ResponseWriter, r *http.Request) (status int) {
	isHealth := r.URL.Path == "/health"
	isPage := !isHealth && rt.page != nil && rt.page.Load().has(r.URL.Path)
	switch {
	case isHealth && isPreflight(r):
		rt.cors.HandlerFunc(w, r)
		return http.StatusNoContent
	case isPage && isPreflight(r):
		rt.pageCORS.HandlerFunc(w, r)
		return http.StatusNoContent
	case r.Method == http.MethodGet:
		rt.cors.HandlerFunc(w, r)
	default:
		// The library sets its headers only for an allowed method, and a page must be able to read a 405 too.
		rt.cors.HandlerFunc(w, &http.Request{Method: http.MethodGet, Header: r.Header})
	}

	current := rt.published.Load()
	switch {
	case isPage:
		return rt.page.Load().send(w, r)
	case !isHealth:
		return sendError(w, http.StatusNotFound, "not found")
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		return sendError(w, http.StatusMethodNotAllowed, "method not allowed")
	case current == nil:
		return sendError(w, http.StatusServiceUnavailable, "health data unavailable")
	}
	return current.send(w, r)
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

func sendError(w http.ResponseWriter, status int, text string) int {
	body, _ := msgpack.Marshal(text) // a string always encodes
	return sendFailure(w, status, history.ContentType, body)
}
