package health

import (
	"net/http"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Path is where the snapshot is served.
const Path = "/health"

// ServeHTTP answers GET /health with the current snapshot, and any other request with an error. It never asks the store.
//
// Do not put it behind an http.ServeMux, which would redirect the path "//health", for which the contract demands 404.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isHealth := r.URL.Path == Path
	if isHealth && web.IsPreflight(r) {
		s.cors.ServePreflight(w, r)
		return
	}
	s.cors.SetHeaders(w, r)

	response := s.current.Load()
	switch {
	case !isHealth:
		writeError(w, http.StatusNotFound, "not found")
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		writeError(w, http.StatusMethodNotAllowed, "method not allowed")
	case response == nil:
		writeError(w, http.StatusServiceUnavailable, "health data unavailable")
	default:
		response.ServeHTTP(w, r)
	}
}

// writeError writes an error whose body is a MessagePack string.
func writeError(w http.ResponseWriter, status int, text string) {
	body, _ := msgpack.Marshal(text) // a string always encodes
	web.Uncached(w, status, snapshot.ContentType, body)
}
