//go:build system

package cli

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemFromRealExportersThroughInitToAFailingProbe(t *testing.T) {
	t.Parallel()
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(shop.Close)
	start := func(name string, args ...string) string {
		address := e2e.FreeAddress(t)
		e2e.StartProgram(t, e2e.FromDebian(t, name, name), "Listening on", append(args, "--web.listen-address="+address)...)
		return address
	}
	host := start("prometheus-node-exporter", "--collector.disable-defaults", "--collector.uname")
	prober := start("prometheus-blackbox-exporter", "--config.file="+e2e.TempFile(t, "modules: {http_2xx: {prober: http, http: {preferred_ip_protocol: ip4}}}"))
	store := e2e.StartStore(t, "-promscrape.config="+e2e.TempFile(t, fmt.Sprintf(`global: {scrape_interval: 2s}
scrape_configs:
- {job_name: node-exporter, static_configs: [{targets: [%q]}]}
- job_name: blackbox
  metrics_path: /probe
  static_configs: [{targets: ["%s/", "%[2]s/broken"]}]
  relabel_configs:
  - {source_labels: [__address__], target_label: __param_target}
  - {source_labels: [__param_target], target_label: instance}
  - {target_label: __address__, replacement: %q}`, host, shop.URL, prober)))

	var file string
	e2e.Eventually(t, "init to find both exporters", func() bool {
		var ran e2e.Outcome
		ran, file = initWith(t, store.URL, e2e.RealClock)
		return strings.Contains(ran.Stderr, `Jobs, 1 row: "node-exporter"`) && strings.Contains(ran.Stderr, "Probes, 2 rows")
	})
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, "STATUS_REFRESH_SECS=1", e2e.RealClock)
	want := map[string]string{"node-exporter": "operational", shop.URL + "/": "operational", shop.URL + "/broken": "down"}
	e2e.AwaitJSON(page, "/api/status", func(status e2e.APIStatus) bool {
		got := map[string]string{}
		for _, group := range status.Groups {
			for _, row := range group.Rows {
				got[row.Name] = row.Status
			}
		}
		return maps.Equal(got, want)
	})
	e2e.ExpectText(t, string(page.Get("/").Body), "Outage in progress", strings.TrimPrefix(shop.URL, "http://")+"/broken")

	report := e2e.Run(t, []string{"METRICS_URL=" + store.URL, file, e2e.RealClock}, e2e.ServiceProgram, "check")
	if report.Code != 0 || strings.Contains(report.Stdout, "GROUPS_FILE") || strings.Contains(report.Stdout, "try: ") {
		t.Errorf("check gives %+v", report)
	}
}

// Prometheus has NaN where VictoriaMetrics has no point, and that spoils queries that are right on the other.
func TestSystemCheckFindsWhatNaNSpoilsOnPrometheus(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	isNight := func(minute int) bool { return s.yesterday()+60 <= minute && minute < s.yesterday()+300 }
	data := []testbed.Series{s.Series("slo:sli_error:ratio_rate5m s=api", s.Today-2*1440, func(minute int) float64 {
		if isNight(minute) {
			return math.NaN()
		}
		return 0
	})}
	for _, le := range []string{"0.1", "+Inf"} {
		data = append(data, s.Series("seconds_bucket s=api le="+le, s.Today-2*1440-10, func(minute int) float64 {
			return float64(min(minute, s.yesterday()+60) + max(minute-s.yesterday()-300, 0))
		}))
	}
	storeURL := "http://" + e2e.StartPrometheus(t, data)
	said := verdicts(t, storeURL, e2e.Groups(
		"Sloth", "1 - avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))",
		"Latency", "avg_over_time((histogram_quantile(0.99, sum by (le, s) (rate(seconds_bucket[5m]))) < bool 0.5)[1d:5m])"))
	e2e.ExpectText(t, said["Sloth"].messages, "has no value on", "NaN")
	e2e.ExpectText(t, said["Latency"].messages, "[nan]")
	for _, g := range e2e.Decode(t, e2e.StartService(t, storeURL, e2e.Groups("Sloth", said["Sloth"].try, "Latency", said["Latency"].try), twoDays).AwaitHealth().Body).Groups {
		e2e.ExpectEqual(t, e2e.ByName(g), map[string][]any{"api": {1.0, 1.0}})
	}
}
