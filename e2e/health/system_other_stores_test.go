//go:build system

package health

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemEveryStoreGivesTheSameRows(t *testing.T) {
	prometheus3, err := testbed.InstallPrometheus(t.Context(), os.Stderr) // before t.Parallel, so that the build starves no other test
	e2e.Must(t, err)
	t.Parallel()
	start := e2e.OldestDay()
	series := []testbed.Series{
		e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29), 0, 10*24+5, 10*24+6, 29*24+23),
		e2e.Hourly("up", e2e.Node("büro 🚨"), start, []int{3, 4, 20}, e2e.DayRange(4*24, 4*24+23)...),
	}
	series = append(series, probedURLs(start)...)
	a := e2e.Row(1.0, map[int]any{0: 23.0 / 24, 10: 22.0 / 24, 29: 23.0 / 24})
	want := []map[string][]any{
		{"a": a, "büro 🚨": e2e.Row(nil, map[int]any{3: 1.0, 4: 0.0, 20: 1.0})},
		{"a": a, "büro 🚨": e2e.Row(nil, map[int]any{3: 1.0, 4: 0.0, 20: 1.0})},
		{"a": e2e.Row(1.0, nil), "büro 🚨": e2e.Row(nil, map[int]any{3: 1.0, 20: 1.0})}, // day 4 is 0/0
	}
	const passed = "sum by (node) (sum_over_time(up[1d]))"
	queries := e2e.Groups("Mean", e2e.NodeQuery, "Weighed", passed+" / sum by (node) (count_over_time(up[1d]))", "Zero by zero", passed+" / "+passed)

	for name, url := range map[string]string{
		"VictoriaMetrics":          e2e.StoreWith(t, series...).URL,
		"Debian's VictoriaMetrics": e2e.StartOldStore(t, series...),
		"Debian's Prometheus":      "http://" + e2e.StartPrometheus(t, series),
		"Prometheus 3":             "http://" + e2e.StartPrometheusBuild(t, prometheus3, series),
	} {
		var got []map[string][]any
		for _, g := range e2e.Decode(t, e2e.StartService(t, url, queries).AwaitHealth().Body).Groups {
			got = append(got, e2e.ByName(g))
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}

		expectSecretsToBeStripped(t, url)

		rejected := e2e.StartService(t, url, e2e.Groups("Nodes", "avg(up"), "QUERY_SYNTAX_CHECK=false", e2e.WithAdmin)
		rejected.ExpectFailure("HTTP 4", "query")
		rejected.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
	}
}

func TestSystemPrometheusWithMutualTLS(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	ca := e2e.NewIdentity(t, "ca", nil)
	server := e2e.NewIdentity(t, "store", ca)
	client := e2e.NewIdentity(t, "client", ca)
	caFile := e2e.TempFile(t, ca.CertPEM)
	web := fmt.Sprintf("tls_server_config: {cert_file: %q, key_file: %q, client_ca_file: %q, client_auth_type: RequireAndVerifyClientCert}",
		e2e.TempFile(t, server.CertPEM), e2e.TempFile(t, server.KeyPEM), caFile)
	url := "https://" + e2e.StartPrometheus(t, []testbed.Series{e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(15, 29))}, "--web.config.file="+e2e.TempFile(t, web))
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), "METRICS_CA_FILE=" + caFile, e2e.WithAdmin}

	anonymous := e2e.StartService(t, url, env...)
	anonymous.ExpectFailure("set METRICS_CERT_FILE")
	anonymous.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	env = append(env, "METRICS_CERT_FILE="+e2e.TempFile(t, client.CertPEM), "METRICS_KEY_FILE="+e2e.TempFile(t, client.KeyPEM))
	e2e.ExpectLines(t, e2e.Run(t, e2e.Settings(url, env...), e2e.ServiceProgram, "check"), 0,
		`group "Nodes" (#1): 1 row, data on 15 of 30 days`, "  warning: every row is empty on the first 15 of 30 days", "/health would be served")
}

func TestSystemVmauthWithAClusterPath(t *testing.T) {
	t.Parallel()
	const path = "/select/7/prometheus"
	start := e2e.OldestDay()
	// With this prefix, the single-node store answers only where a cluster's vmselect does.
	store := e2e.StartStore(t, "-http.pathPrefix="+path)
	e2e.Must(t, (&testbed.Store{URL: store.URL + path}).Load(e2e.Patiently(t), e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29))))
	url := e2e.StartOldServer(t, "vmauth", "-auth.config="+e2e.TempFile(t, fmt.Sprintf(`users:
- {username: reader, password: "s3cret/right", url_prefix: %[1]q}
- {bearer_token: t0ken-right, url_prefix: %[1]q}`, store.URL))) + path + "/"
	startWith := func(login string, more ...string) e2e.Service {
		return e2e.StartService(t, strings.Replace(url, "//", "//"+login, 1), append(more, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin)...)
	}
	e2e.ExpectRow(t, startWith("reader:s3cret%2Fright@"), start, "a", e2e.Row(1.0, nil))
	e2e.ExpectRow(t, startWith("", `METRICS_HEADERS={"Authorization": "Bearer t0ken-right"}`), start, "a", e2e.Row(1.0, nil))

	// This vmauth repeats what it rejects.
	echo := e2e.Request(t, http.MethodGet, url+"api/v1/query_range", "Authorization", "Bearer t0ken-wrong")
	e2e.ExpectText(t, string(echo.Body), "t0ken-wrong")
	tokenFile := e2e.TempFile(t, "t0ken-wrong\n")
	withToken := startWith("", "METRICS_TOKEN_FILE="+tokenFile)
	for _, s := range []e2e.Service{withToken, startWith("reader:s3cret-wrong@"), startWith("", `METRICS_HEADERS={"Authorization": "Bearer t0ken-wrong"}`)} {
		s.ExpectFailure("HTTP 400", "***", "credentials")
		s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
		e2e.ExpectNoSecret(t, s.Output()+string(s.Admin("/metrics").Body), "t0ken", "s3cret", base64.StdEncoding.EncodeToString([]byte("reader:s3cre")))
	}
	e2e.ReplaceFile(t, tokenFile, "t0ken-right\n")
	e2e.ExpectRow(t, withToken, start, "a", e2e.Row(1.0, nil))
}
