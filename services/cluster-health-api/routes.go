package healthapi

import (
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/rs/cors"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/history"
)

// routes is the public handler. It only reads what was last published.
// It uses no ServeMux, which would redirect //health and answer HEAD.
type routes struct {
	cors, pageCORS *cors.Cors
	published      *atomic.Pointer[answer]
	page           *atomic.Pointer[edition] // nil if the status page is off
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
	isHealth := r.URL.Path == "/health"
	isPage := !isHealth && rt.page != nil && rt.page.Load().has(r.URL.Path)
	switch {
	case isHealth && isPreflight(r):
		rt.cors.HandlerFunc(w, r)
		return
	case isPage && isPreflight(r):
		rt.pageCORS.HandlerFunc(w, r)
		return
	}
	// The library sets its headers only for an allowed method, and a page must be able to read a 405 too.
	rt.cors.HandlerFunc(w, &http.Request{Method: http.MethodGet, Header: r.Header})

	switch current := rt.published.Load(); {
	case isPage:
		rt.page.Load().send(w, r)
	case !isHealth:
		sendError(w, http.StatusNotFound, "not found")
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		sendError(w, http.StatusMethodNotAllowed, "method not allowed")
	case current == nil:
		sendError(w, http.StatusServiceUnavailable, "health data unavailable")
	default:
		current.send(w, r)
	}
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// sendError takes fixed text: groups, causes and remedies are for the log alone.
func sendError(w http.ResponseWriter, status int, text string) {
	body, _ := msgpack.Marshal(text) // a string always encodes
	w.Header().Set("Cache-Control", "no-store")
	sendBody(w, status, history.ContentType, body)
}

func sendBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has gone
}
