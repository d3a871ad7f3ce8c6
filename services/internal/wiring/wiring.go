// Package wiring holds what the service and the node console set up in the same way: a port and the login.
package wiring

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/secretfile"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Listen opens the address that a variable names.
func Listen(variable, address string) (*net.TCPListener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to a free port on an address of this host", err, variable)
	}
	return listener.(*net.TCPListener), nil
}

// NewServer returns a server that a slow or silent client cannot hold.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:                      handler,
		ReadHeaderTimeout:            5 * time.Second,
		ReadTimeout:                  10 * time.Second,
		WriteTimeout:                 60 * time.Second,
		IdleTimeout:                  120 * time.Second,
		MaxHeaderBytes:               32 << 10,
		DisableGeneralOptionsHandler: true, // or "OPTIONS *" would get 200
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// TokenFile reads the token in ADMIN_TOKEN_FILE.
func TokenFile(cfg config.Config) web.TokenFunc {
	return func() (string, error) { return secretfile.Token("ADMIN_TOKEN_FILE", cfg.AdminTokenFile) }
}

// Login returns a function that puts routes behind the token.
func Login(token web.TokenFunc, log *slog.Logger) func(http.Handler) http.Handler {
	return func(routes http.Handler) http.Handler {
		return web.RequireToken("admin", token, func(err error) { log.Error("node view", "error", err) }, routes)
	}
}

// NoLogin leaves routes as they are.
func NoLogin(routes http.Handler) http.Handler { return routes }
