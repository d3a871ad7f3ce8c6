package health

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestTheFirstRefreshDecidesReadiness(t *testing.T) {
	t.Parallel()
	store := e2e.SharedStore()
	ca := e2e.NewIdentity(t, "ca", nil)
	const ready, unready = http.StatusOK, http.StatusServiceUnavailable
	cases := map[string]struct {
		fault   e2e.Fault
		setting string
		want    int
	}{
		"success":           {want: ready},
		"no connection":     {setting: "METRICS_URL=" + e2e.UnusedStore, want: ready},
		"a timeout":         {fault: e2e.Stalling, setting: "QUERY_TIMEOUT_SECS=1", want: ready},
		"a lost connection": {fault: e2e.CuttingOff, want: ready},
		"no response":       {fault: func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, want: ready},
		"429":               {fault: e2e.Answering(429, ""), want: ready},
		"502":               {fault: e2e.Answering(502, ""), want: ready},

		"a bad query":           {fault: e2e.Asking("query", "avg(up"), want: unready},
		"a query over a limit":  {fault: e2e.Asking("query", "avg_over_time(up[1d:15s])"), want: unready},
		"a bad result":          {fault: e2e.Asking("query", "up"), want: unready},
		"401":                   {fault: e2e.Answering(401, ""), want: unready},
		"404":                   {fault: e2e.Answering(404, ""), want: unready},
		"a redirect":            {fault: e2e.Answering(302, ""), want: unready},
		"a login page":          {fault: e2e.Answering(200, "<html>"), want: unready},
		"an untrusted store":    {setting: "METRICS_URL=" + startTLSProxy(t, store, e2e.NewIdentity(t, "other", nil), nil).URL, want: unready},
		"no client certificate": {setting: "METRICS_URL=" + startTLSProxy(t, store, ca, ca).URL, want: unready},
		"TLS to a plain port":   {setting: "METRICS_URL=" + strings.Replace(store.URL, "http", "https", 1), want: unready},
	}
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				front := e2e.StartProxy(t, store)
				if c.fault != nil {
					front.Inject(c.fault)
				}
				s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "METRICS_CA_FILE="+e2e.TempFile(t, ca.CertPEM), c.setting)
				s.AwaitRefreshes(1)
				s.ExpectProbe("/readyz", c.want, "")
				s.ExpectProbe("/livez", http.StatusOK, "ok")
			})
		})
	}
}

func TestAnOutageDoesNotHideARejectedGroup(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") == e2e.NodeQuery {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	// The bad group gets its turn only once one of the others has been turned away.
	s := e2e.StartService(t, front.URL, e2e.Groups("A", e2e.NodeQuery, "B", e2e.NodeQuery, "C", e2e.NodeQuery, "D", e2e.NodeQuery, "Bad", "avg(up"), "QUERY_SYNTAX_CHECK=false", e2e.WithAdmin)
	s.ExpectFailure(`group "Bad"`, "HTTP 400")
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
}

func TestReadinessFromStartToShutdown(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	resume := make(chan struct{})
	front.Inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		select {
		case <-resume:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "QUERY_TIMEOUT_SECS=3600")
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "the first refresh has not ended")
	s.ExpectProbe("/livez", http.StatusOK, "ok")

	close(resume)
	s.ExpectFailure("HTTP 401")
	front.Inject(e2e.Answering(http.StatusInternalServerError, ""))
	s.ExpectFailure("HTTP 500")
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	front.Heal()
	s.AwaitHealth()
	front.Inject(e2e.Answering(http.StatusForbidden, ""))
	s.ExpectFailure("HTTP 403")
	s.ExpectProbe("/readyz", http.StatusOK, "ok")

	open := dial(s, "GET /health HTTP/1.1\r\n")
	s.Health() // shows that the connection before it was accepted
	s.Signal(syscall.SIGTERM)
	_, err := s.Await(e2e.Patiently(t), "shutting down")
	e2e.Must(t, err)
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "shutting down")
	s.ExpectProbe("/livez", http.StatusOK, "ok")
	_, err = io.WriteString(open, "Host: x\r\n\r\n")
	e2e.Must(t, err)
}

func TestTheListenersKeepTheirOwnRoutes(t *testing.T) {
	t.Parallel()
	s := e2e.StartService(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin)
	for _, path := range []string{"/livez", "/readyz", "/metrics"} {
		e2e.ExpectError(t, e2e.Request(t, http.MethodGet, s.URL+path), http.StatusNotFound, "not found")
	}
	s.ExpectProbe("/health", http.StatusNotFound, "")
	if without := e2e.StartService(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery)); strings.Contains(without.Stdout(), "admin") {
		t.Error("the admin listener is on by default")
	}
}
