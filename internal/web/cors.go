package web

import (
	"net/http"

	"github.com/rs/cors"
)

// CORS lets pages on the allowed origins read our responses, errors included.
type CORS struct {
	policy *cors.Cors
}

// NewCORS allows the given origins and methods. GET must be among the methods.
func NewCORS(origins []string, methods ...string) CORS {
	return CORS{cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: methods,
		AllowedHeaders: []string{"*"}, // for If-None-Match, and a page's tracing headers. No header grants any access.
		ExposedHeaders: []string{"ETag"},
		MaxAge:         600,
	})}
}

// IsPreflight reports whether r is a browser asking for permission to send a request.
func IsPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// ServePreflight answers a preflight with 204.
func (c CORS) ServePreflight(w http.ResponseWriter, r *http.Request) {
	c.policy.HandlerFunc(w, r)
}

// SetHeaders adds the CORS headers to the response that the caller is about to write.
func (c CORS) SetHeaders(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		// The library sets its headers only for an allowed method, but a page must be able to read a 405 too.
		r = &http.Request{Method: http.MethodGet, Header: r.Header}
	}
	c.policy.HandlerFunc(w, r)
}
