package healthapi

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// shutdownGrace ends before the 30 s after which Kubernetes kills a pod by default.
const shutdownGrace = 25 * time.Second

// serve answers on listener until ctx ends and the open requests are finished.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	var connections sync.WaitGroup
	server := &http.Server{
		Handler:                      handler,
		ReadHeaderTimeout:            5 * time.Second,
		ReadTimeout:                  10 * time.Second,
		WriteTimeout:                 60 * time.Second,
		IdleTimeout:                  120 * time.Second,
		MaxHeaderBytes:               32 << 10,
		DisableGeneralOptionsHandler: true, // or "OPTIONS *" would get 200
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			}
		},
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("cannot accept connections: %w", err)
	}

	// Not Server.Shutdown, which drops a request that is still arriving on a new connection.
	server.SetKeepAlivesEnabled(false)
	log.Info("shutting down")
	deadline := time.AfterFunc(shutdownGrace, func() {
		log.Warn("closing connections that did not finish in time")
		_ = server.Close()
	})
	defer deadline.Stop()
	connections.Wait()
	return nil
}
