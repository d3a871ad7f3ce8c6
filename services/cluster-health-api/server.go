package healthapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// idleGrace is how long an idle connection stays open after shutdown begins. A client that is
	// using it then gets a last response, and is not cut off in the middle of a request.
	idleGrace = 500 * time.Millisecond
	// shutdownGrace is how long open requests get to finish. Kubernetes kills a pod after 30 s by default.
	shutdownGrace = 25 * time.Second
)

func newServer(handler http.Handler, log *slog.Logger) *http.Server {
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

// serveAdmin serves in the background until stop is called.
func serveAdmin(listener net.Listener, routes http.Handler, log *slog.Logger) (stop func()) {
	server := newServer(routes, log)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve ADMIN_LISTEN", "error", err)
		}
	}()
	log.Info("admin listening", "address", listener.Addr().String())
	return func() { _ = server.Close() }
}

// serve answers on listener until ctx ends and the open requests are finished.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	}), log)
	var connections sync.WaitGroup
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			connections.Add(1)
		case http.StateClosed, http.StateHijacked:
			connections.Done()
		}
	}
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
	connections.Wait()
	return nil
}
