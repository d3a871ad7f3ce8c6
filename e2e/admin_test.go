package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const withAdmin = "ADMIN_LISTEN=127.0.0.1:0"

func (s service) adminAddress() string {
	s.t.Helper()
	address, err := s.Await(patiently(s.t), `"msg":"admin listening","address":"([^"]+)"`)
	must(s.t, err)
	return address
}

func (s service) admin(path string) response {
	s.t.Helper()
	return request(s.t, http.MethodGet, "http://"+s.adminAddress()+path)
}

// awaitReady waits until the first refresh and the page's first round have ended. The page can be whole before that.
func (s service) awaitReady() {
	s.t.Helper()
	must(s.t, testbed.Poll(patiently(s.t), func() (bool, error) { return s.admin("/readyz").status == http.StatusOK, nil }))
}

func (s service) expectProbe(path string, status int, text string) {
	s.t.Helper()
	if got := s.admin(path); got.status != status || !strings.Contains(string(got.body), text) {
		s.t.Errorf("%s gives %d %q, want %d %q", path, got.status, got.body, status, text)
	}
}

func TestTheFirstRefreshDecidesReadiness(t *testing.T) {
	t.Parallel()
	store := sharedStore()
	ca := newIdentity(t, "ca", nil)
	const ready, unready = http.StatusOK, http.StatusServiceUnavailable
	cases := map[string]struct {
		fault   fault
		setting string
		want    int
	}{
		"success":           {want: ready},
		"no connection":     {setting: "METRICS_URL=" + unusedStore, want: ready},
		"a timeout":         {fault: stalling, setting: "QUERY_TIMEOUT_SECS=1", want: ready},
		"a lost connection": {fault: cuttingOff, want: ready},
		"no response":       {fault: func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, want: ready},
		"429":               {fault: answering(429, ""), want: ready},
		"502":               {fault: answering(502, ""), want: ready},

		"a bad query":           {fault: asking("query", "avg(up"), want: unready},
		"a query over a limit":  {fault: asking("query", "avg_over_time(up[1d:15s])"), want: unready},
		"a bad result":          {fault: asking("query", "up"), want: unready},
		"401":                   {fault: answering(401, ""), want: unready},
		"404":                   {fault: answering(404, ""), want: unready},
		"a redirect":            {fault: answering(302, ""), want: unready},
		"a login page":          {fault: answering(200, "<html>"), want: unready},
		"an untrusted store":    {setting: "METRICS_URL=" + startTLSProxy(t, store, newIdentity(t, "other", nil), nil).URL, want: unready},
		"no client certificate": {setting: "METRICS_URL=" + startTLSProxy(t, store, ca, ca).URL, want: unready},
		"TLS to a plain port":   {setting: "METRICS_URL=" + strings.Replace(store.URL, "http", "https", 1), want: unready},
	}
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				front := startProxy(t, store)
				if c.fault != nil {
					front.inject(c.fault)
				}
				s := startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin, "METRICS_CA_FILE="+tempFile(t, ca.certPEM), c.setting)
				s.awaitRefreshes(1)
				s.expectProbe("/readyz", c.want, "")
				s.expectProbe("/livez", http.StatusOK, "ok")
			})
		})
	}
}

func TestAnOutageDoesNotHideARejectedGroup(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") == nodeQuery {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	// The bad group gets its turn only once one of the others has been turned away.
	s := startService(t, front.URL, groups("A", nodeQuery, "B", nodeQuery, "C", nodeQuery, "D", nodeQuery, "Bad", "avg(up"), "QUERY_SYNTAX_CHECK=false", withAdmin)
	s.expectFailure(`group "Bad"`, "HTTP 400")
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
}

func TestReadinessFromStartToShutdown(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	resume := make(chan struct{})
	front.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		select {
		case <-resume:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	s := startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin, "QUERY_TIMEOUT_SECS=3600")
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "the first refresh has not ended")
	s.expectProbe("/livez", http.StatusOK, "ok")

	close(resume)
	s.expectFailure("HTTP 401")
	front.inject(answering(http.StatusInternalServerError, ""))
	s.expectFailure("HTTP 500")
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	front.heal()
	s.awaitHealth()
	front.inject(answering(http.StatusForbidden, ""))
	s.expectFailure("HTTP 403")
	s.expectProbe("/readyz", http.StatusOK, "ok")

	open := s.dial("GET /health HTTP/1.1\r\n")
	s.health() // shows that the connection before it was accepted
	s.Signal(syscall.SIGTERM)
	_, err := s.Await(patiently(t), "shutting down")
	must(t, err)
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "shutting down")
	s.expectProbe("/livez", http.StatusOK, "ok")
	_, err = io.WriteString(open, "Host: x\r\n\r\n")
	must(t, err)
}

func TestTheListenersKeepTheirOwnRoutes(t *testing.T) {
	t.Parallel()
	s := startService(t, unusedStore, groups("Nodes", nodeQuery), withAdmin)
	for _, path := range []string{"/livez", "/readyz", "/metrics"} {
		expectError(t, request(t, http.MethodGet, s.URL+path), http.StatusNotFound, "not found")
	}
	s.expectProbe("/health", http.StatusNotFound, "")
	if without := startService(t, unusedStore, groups("Nodes", nodeQuery)); strings.Contains(without.Stdout(), "admin") {
		t.Error("the admin listener is on by default")
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	store := storeWith(t, hourly("up", node("a"), start, dayRange(0, 29)), hourly("up", node("left"), start, dayRange(0, 28)))
	const header = "\"A\"\n\\"
	s := startService(t, store.URL, groups(header, nodeQuery, header, nodeQuery+" > 1"), withAdmin, "REFRESH_SECS=3600")
	_, err := s.Await(patiently(t), `"result":"success"`)
	must(t, err)
	health := s.health()
	s.health("If-None-Match", health.header.Get("ETag"))
	request(t, http.MethodGet, s.URL+"/other")

	const first, second = `{group="\"A\"\n\\",position="1"}`, `{group="\"A\"\n\\",position="2"}`
	got := strings.ReplaceAll(string(s.admin("/metrics").body), "\ncluster_health_", "\n~")
	expectText(t, got, "~available 1\n", "~refresh_interval_seconds 3600\n", "~refresh_duration_seconds_count 1\n",
		`~refreshes_total{result="success"} 1`+"\n", `~refreshes_total{result="failure"} 0`+"\n",
		"~group_rows"+first+" 2\n", "~group_last_day_rows"+first+" 1\n", "~group_rows"+second+" 0\n", "~group_failures_total"+second+" 0\n",
		fmt.Sprintf("~snapshot_bytes %d\n", len(health.body)), "~last_success_timestamp_seconds 1.", `~build_info{goversion="go`,
		`~http_responses_total{code="200"} 1`, `~http_responses_total{code="304"} 1`, `~http_responses_total{code="404"} 1`,
		`~http_responses_total{code="503"} 0`, "\ngo_goroutines ", "\nprocess_cpu_seconds_total ")
}

func TestMetricsAfterAFailureNameTheGroupAndKeepTheSizes(t *testing.T) {
	t.Parallel()
	store := storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(0, 29)))
	s := startService(t, store.URL, groups("Nodes", nodeQuery), withAdmin)
	s.awaitHealth()
	_ = store.Stop(os.Kill)
	s.expectFailure("cannot reach the store")
	got := string(s.admin("/metrics").body)
	expectText(t, got, "cluster_health_available 0\n", `cluster_health_group_rows{group="Nodes",position="1"} 1`, "timestamp_seconds 1.")
	for _, counter := range []string{`group_failures_total{group="Nodes",position="1"} `, `refreshes_total{result="failure"} `} {
		if _, value, _ := strings.Cut(got, counter); value == "" || value[0] == '0' {
			t.Errorf("%shas not risen", counter)
		}
	}
}
