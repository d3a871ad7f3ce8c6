package healthapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/cluster-health/cluster-health/services/internal/wiring"
)

const (
	// idleGrace is how long an idle connection stays open after shutdown begins, or at the limit on connections.
	// A client that is using it then gets a last response, and is not cut off in the middle of a request.
	idleGrace = 500 * time.Millisecond
	// shutdownGrace is how long open requests get to finish. Kubernetes kills a pod after 30 s by default.
	shutdownGrace = 25 * time.Second
)

func newServer(listener *limitedListener, handler http.Handler, log *slog.Logger) *http.Server {
	server := wiring.NewServer(handler, log)
	server.ConnState = listener.track
	return server
}

// serveAdmin serves in the background until stop is called.
func serveAdmin(listener *limitedListener, routes http.Handler, log *slog.Logger) (stop func()) {
	server := newServer(listener, routes, log)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve ADMIN_LISTEN", "error", err)
		}
	}()
	log.Info("admin listening", "address", listener.Addr().String())
	return func() { _ = server.Close() }
}

// servePublic answers on listener until ctx ends and the open requests are finished.
func servePublic(ctx context.Context, listener *limitedListener, handler http.Handler, log *slog.Logger) error {
	server := newServer(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// At the limit, clients that are never idle must make room too.
		if ctx.Err() != nil || listener.isFull() {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	}), log)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("cannot accept connections: %w", err)
	}

	// Wait for the connections ourselves, because Server.Shutdown would drop a request that is still arriving.
	log.Info("shutting down")
	defer time.AfterFunc(idleGrace, func() { server.SetKeepAlivesEnabled(false) }).Stop()
	defer time.AfterFunc(shutdownGrace, func() {
		log.Warn("closing connections that did not finish in time")
		_ = server.Close()
	}).Stop()
	listener.awaitNoConnections()
	return nil
}
