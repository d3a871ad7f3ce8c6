package healthapi

import (
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/statuspage/desk"
	"github.com/cluster-health/cluster-health/internal/web"
)

// publicRoutes returns the handler for LISTEN. The status page gets its own paths, and any unknown one that a browser opens.
// The core gets all else. A request for /health runs none of the page's code.
func (a *app) publicRoutes() http.Handler {
	return a.responses.wrap(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == health.Path || a.page == nil:
			a.core.ServeHTTP(w, r)
		case a.page.Serves(r.URL.Path):
			a.awaitNotices()
			a.page.ServeHTTP(w, r)
		case web.AcceptsHTML(r.Header):
			a.page.ServeNotFound(w, r)
		default:
			a.core.ServeHTTP(w, r)
		}
	})
}

// adminRoutes returns the handler for ADMIN_LISTEN, which has what the public must not see.
// The channel stopping is closed when shutdown begins.
func (a *app) adminRoutes(stopping <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(a.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) {
		if a.core.Stalled() {
			writeProbe(w, "the refresh loop has stopped")
		} else {
			writeProbe(w, "")
		}
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-stopping:
			writeProbe(w, "shutting down")
		default:
			isPageReady := a.page == nil || a.page.Ready()
			writeProbe(w, whyNotReady(a.core.StartState(), isPageReady))
		}
	})
	if a.page != nil {
		a.page.AddReportRoutes(mux, a.adminLogin)
	}
	if a.desk != nil {
		mux.Handle(desk.Path, a.desk)
	}
	if a.nodeView != nil {
		a.nodeView.AddRoutes(mux, a.adminLogin)
	}
	return mux
}

// writeProbe answers a probe with 503 and the problem, or with 200 if the problem is empty.
func writeProbe(w http.ResponseWriter, problem string) {
	w.Header().Set("Cache-Control", "no-store")
	if problem != "" {
		http.Error(w, problem, http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
