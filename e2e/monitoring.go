//go:build system

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const AlertsFile = "../../monitoring/alerts.yaml"

// StartScraper returns a VictoriaMetrics that scrapes the services each second, and adds a cluster and a node label as scrapers do.
func StartScraper(t testing.TB, services ...Service) *testbed.Store {
	t.Helper()
	var targets []string
	for i, s := range services {
		targets = append(targets, fmt.Sprintf("{targets: [%q], labels: {cluster: ops, node: host-%d}}", s.AdminAddress(), i))
	}
	config := fmt.Sprintf("scrape_configs: [{job_name: health, scrape_interval: 1s, static_configs: [%s]}]", strings.Join(targets, ","))
	return StartStore(t, "-promscrape.config="+TempFile(t, config), "-search.latencyOffset=1s", "-search.disableCache")
}

// StartVmalert runs the rules, whose only change is that no alert is held back.
func StartVmalert(t testing.TB, store *testbed.Store, notifierURL string) {
	t.Helper()
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(string(ReadFile(t, AlertsFile)), "for: 1s")
	StartOldServer(t, "vmalert", "-rule="+TempFile(t, rules), "-datasource.url="+store.URL, "-notifier.url="+notifierURL, "-evaluationInterval=1s")
}

// StartRecorder starts a server. It returns the URL, and a function that gives the bodies of all that it has been sent so far.
func StartRecorder(t testing.TB) (url string, sent func() string) {
	var mu sync.Mutex
	var all strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&all, r.Body)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

// ExpectDocumentedMetrics compares the metrics with the manual, and has promtool check them.
func ExpectDocumentedMetrics(t testing.TB, s Service) {
	t.Helper()
	metrics := string(s.Admin("/metrics").Body)
	manual := string(ReadFile(t, "../../docs/operating.md"))
	ExpectText(t, metrics, "cluster_health_group_rows{")
	lint := exec.CommandContext(Patiently(t), FromDebian(t, "promtool", "prometheus"), "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	for _, match := range regexp.MustCompile(`# TYPE cluster_health_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(manual, "| `"+match[1]+"` |") {
			t.Errorf("docs/operating.md has no row for %s", match[1])
		}
	}
}
