package healthapi

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/cluster-health/cluster-health/internal/promapi"
)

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

// newAdminRoutes serves what the public must not see. stopping is closed when shutdown begins.
func newAdminRoutes(stopping <-chan struct{}, ready *readiness, metrics http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { sendProbe(w, "") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-stopping:
			sendProbe(w, "shutting down")
		default:
			sendProbe(w, ready.obstacle())
		}
	})
	return mux
}

func sendProbe(w http.ResponseWriter, obstacle string) {
	w.Header().Set("Cache-Control", "no-store")
	if obstacle != "" {
		http.Error(w, obstacle, http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// readiness decides whether a new replica may take traffic. Once it may, it always may.
//
// A store that is down must not make replicas unready, or a page would get the ingress's error,
// which has no CORS header, in place of our 503. A replica that is itself at fault must stay
// unready, so that its rollout stalls while the old ones serve.
type readiness struct {
	ready, rejected atomic.Bool
	awaitsPage      atomic.Bool // the status page has yet to show what made the replica ready
}

func (r *readiness) observe(refreshErr error) {
	switch {
	case refreshErr == nil:
		r.ready.Store(true)
	case !promapi.IsUnavailable(refreshErr):
		r.rejected.Store(true)
	case !r.rejected.Load(): // an outage does not clear a replica that was found at fault
		r.ready.Store(true)
	}
}

// isOpen tells whether a store that is unavailable would make the replica ready.
func (r *readiness) isOpen() bool {
	return !r.ready.Load() && !r.rejected.Load()
}

// obstacle says why the replica is not ready, and is empty when it is.
func (r *readiness) obstacle() string {
	switch {
	case r.ready.Load() && r.awaitsPage.Load():
		return "the first round of the status page has not ended"
	case r.ready.Load():
		return ""
	case r.rejected.Load():
		return "a query, the credentials or a result was rejected, and no refresh has succeeded; see the log, or run cluster-health-api check"
	}
	return "the first refresh has not ended"
}
