//go:build system

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// startPrometheus returns the address of Debian's Prometheus, which holds some series.
func startPrometheus(t testing.TB, series []testbed.Series, args ...string) string {
	t.Helper()
	return startPrometheusBuild(t, fromDebian(t, "prometheus", "prometheus"), series, args...)
}

func startPrometheusBuild(t testing.TB, program string, series []testbed.Series, args ...string) string {
	t.Helper()
	var text strings.Builder
	for _, s := range series {
		var labels []string
		for name, value := range s.Labels {
			if name != "__name__" {
				labels = append(labels, fmt.Sprintf("%s=%q", name, value))
			}
		}
		for i, value := range s.Values {
			fmt.Fprintf(&text, "%s{%s} %v %.3f\n", s.Labels["__name__"], strings.Join(labels, ","), value, float64(s.Timestamps[i])/1000)
		}
	}
	dir, address := t.TempDir(), freeAddress(t)
	execute(t, "", fromDebian(t, "promtool", "prometheus"), "tsdb", "create-blocks-from", "--max-block-duration=1000h",
		"openmetrics", tempFile(t, text.String()+"# EOF\n"), dir)
	startProgram(t, program, "ready to receive web requests", append(args,
		"--config.file="+tempFile(t, "{}"), "--storage.tsdb.path="+dir, "--storage.tsdb.retention.time=2y", "--web.listen-address="+address)...)
	return address
}

func startOldStore(t testing.TB, series ...testbed.Series) string {
	t.Helper()
	store := testbed.Store{URL: startOldServer(t, "victoria-metrics", "-storageDataPath="+t.TempDir(), "-retentionPeriod=2y")}
	must(t, store.Load(patiently(t), series...))
	return store.URL
}

func TestSystemEveryStoreGivesTheSameRows(t *testing.T) {
	prometheus3, err := testbed.InstallPrometheus(t.Context(), os.Stderr) // before t.Parallel, so that the build starves no other test
	must(t, err)
	t.Parallel()
	start := oldestDay()
	series := []testbed.Series{
		hourly("up", node("a"), start, dayRange(0, 29), 0, 10*24+5, 10*24+6, 29*24+23),
		hourly("up", node("büro 🚨"), start, []int{3, 4, 20}, dayRange(4*24, 4*24+23)...),
	}
	series = append(series, probedURLs(start)...)
	a := row(1.0, map[int]any{0: 23.0 / 24, 10: 22.0 / 24, 29: 23.0 / 24})
	want := []map[string][]any{
		{"a": a, "büro 🚨": row(nil, map[int]any{3: 1.0, 4: 0.0, 20: 1.0})},
		{"a": a, "büro 🚨": row(nil, map[int]any{3: 1.0, 4: 0.0, 20: 1.0})},
		{"a": row(1.0, nil), "büro 🚨": row(nil, map[int]any{3: 1.0, 20: 1.0})}, // day 4 is 0/0
	}
	const passed = "sum by (node) (sum_over_time(up[1d]))"
	queries := groups("Mean", nodeQuery, "Weighed", passed+" / sum by (node) (count_over_time(up[1d]))", "Zero by zero", passed+" / "+passed)

	for name, url := range map[string]string{
		"VictoriaMetrics":          storeWith(t, series...).URL,
		"Debian's VictoriaMetrics": startOldStore(t, series...),
		"Debian's Prometheus":      "http://" + startPrometheus(t, series),
		"Prometheus 3":             "http://" + startPrometheusBuild(t, prometheus3, series),
	} {
		var got []map[string][]any
		for _, g := range decode(t, startService(t, url, queries).awaitHealth().body).Groups {
			got = append(got, byName(g))
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}

		expectSecretsToBeStripped(t, url)

		rejected := startService(t, url, groups("Nodes", "avg(up"), "QUERY_SYNTAX_CHECK=false", withAdmin)
		rejected.expectFailure("HTTP 4", "query")
		rejected.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
	}
}

func TestSystemPrometheusWithMutualTLS(t *testing.T) {
	t.Parallel()
	start, ca := oldestDay(), newIdentity(t, "ca", nil)
	server, client, caFile := newIdentity(t, "store", ca), newIdentity(t, "client", ca), tempFile(t, ca.certPEM)
	web := fmt.Sprintf("tls_server_config: {cert_file: %q, key_file: %q, client_ca_file: %q, client_auth_type: RequireAndVerifyClientCert}",
		tempFile(t, server.certPEM), tempFile(t, server.keyPEM), caFile)
	url := "https://" + startPrometheus(t, []testbed.Series{hourly("up", node("a"), start, dayRange(15, 29))}, "--web.config.file="+tempFile(t, web))
	env := []string{groups("Nodes", nodeQuery), "METRICS_CA_FILE=" + caFile, withAdmin}

	anonymous := startService(t, url, env...)
	anonymous.expectFailure("set METRICS_CERT_FILE")
	anonymous.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	env = append(env, "METRICS_CERT_FILE="+tempFile(t, client.certPEM), "METRICS_KEY_FILE="+tempFile(t, client.keyPEM))
	expectReport(t, run(t, settings(url, env...), serviceProgram, "check"), 0,
		`group "Nodes" (#1): 1 row, data on 15 of 30 days`, "  warning: every row is empty on the first 15 of 30 days", "/health would be served")
}

func TestSystemVmauthWithAClusterPath(t *testing.T) {
	t.Parallel()
	const path = "/select/7/prometheus"
	start := oldestDay()
	// With this prefix, the single-node store answers only where a cluster's vmselect does.
	store := startStore(t, "-http.pathPrefix="+path)
	must(t, (&testbed.Store{URL: store.URL + path}).Load(patiently(t), hourly("up", node("a"), start, dayRange(0, 29))))
	url := startOldServer(t, "vmauth", "-auth.config="+tempFile(t, fmt.Sprintf(`users:
- {username: reader, password: "s3cret/right", url_prefix: %[1]q}
- {bearer_token: t0ken-right, url_prefix: %[1]q}`, store.URL))) + path + "/"
	startWith := func(login string, more ...string) service {
		return startService(t, strings.Replace(url, "//", "//"+login, 1), append(more, groups("Nodes", nodeQuery), withAdmin)...)
	}
	expectRow(t, startWith("reader:s3cret%2Fright@"), start, "a", row(1.0, nil))
	expectRow(t, startWith("", `METRICS_HEADERS={"Authorization": "Bearer t0ken-right"}`), start, "a", row(1.0, nil))

	// This vmauth repeats what it rejects.
	echo := request(t, http.MethodGet, url+"api/v1/query_range", "Authorization", "Bearer t0ken-wrong")
	expectText(t, string(echo.body), "t0ken-wrong")
	tokenFile := tempFile(t, "t0ken-wrong\n")
	withToken := startWith("", "METRICS_TOKEN_FILE="+tokenFile)
	for _, s := range []service{withToken, startWith("reader:s3cret-wrong@"), startWith("", `METRICS_HEADERS={"Authorization": "Bearer t0ken-wrong"}`)} {
		s.expectFailure("HTTP 400", "***", "credentials")
		s.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
		expectNoSecret(t, s.Output()+string(s.admin("/metrics").body), "t0ken", "s3cret", base64.StdEncoding.EncodeToString([]byte("reader:s3cre")))
	}
	replaceFile(t, tokenFile, "t0ken-right\n")
	expectRow(t, withToken, start, "a", row(1.0, nil))
}

// onOtherStores runs a test on each store but the current VictoriaMetrics. load starts that store with some series, and returns its URL.
func onOtherStores(t *testing.T, test func(t *testing.T, name string, load func([]testbed.Series) string)) {
	prometheus3, err := testbed.InstallPrometheus(t.Context(), os.Stderr) // before t.Parallel, so that the build starves no other test
	must(t, err)
	t.Parallel()
	for name, start := range map[string]func(*testing.T, []testbed.Series) string{
		"Debian's VictoriaMetrics": func(t *testing.T, series []testbed.Series) string { return startOldStore(t, series...) },
		"Debian's Prometheus":      func(t *testing.T, series []testbed.Series) string { return "http://" + startPrometheus(t, series) },
		"Prometheus 3": func(t *testing.T, series []testbed.Series) string {
			return "http://" + startPrometheusBuild(t, prometheus3, series)
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, name, func(series []testbed.Series) string { return start(t, series) })
		})
	}
}

func TestSystemThePageTellsTheTruthOnEveryStore(t *testing.T) {
	onOtherStores(t, func(t *testing.T, name string, load func([]testbed.Series) string) {
		expectTheTruthAboutARandomFleet(t, 1, strings.Contains(name, "Prometheus"), load)
	})
}

func TestSystemEveryQueryEndsRightOnEveryStore(t *testing.T) {
	onOtherStores(t, expectEveryQueryToEndRight)
}

func TestSystemAServiceWithNoRequestsIsNotDownOnPrometheus(t *testing.T) {
	t.Parallel()
	s := story{newTimeline()}
	storeURL := "http://" + startPrometheus(t, []testbed.Series{s.gauge("req s=idle", 5, 5), s.counter("req s=busy", 60, 60)})
	said := verdicts(t, storeURL, groups("Idle", "avg_over_time((sum by (s) (rate(req[5m])) / sum by (s) (rate(req[5m])) > bool 0.99)[1d:5m])"))["Idle"]
	expectText(t, said.messages, `row "idle" reads 0.00%`, "a time with no requests fails")
	expectText(t, said.try, ">= 0) > bool 0.99")
}

func TestSystemEveryRecipeOnEveryStore(t *testing.T) { onOtherStores(t, expectEveryRecipeToBeRight) }
