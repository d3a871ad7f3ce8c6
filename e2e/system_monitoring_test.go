//go:build system

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const alertsFile = "../monitoring/alerts.yaml"

// startScraper returns a VictoriaMetrics that scrapes the services each second.
func startScraper(t testing.TB, services ...service) *testbed.Store {
	t.Helper()
	var targets []string
	for _, s := range services {
		targets = append(targets, fmt.Sprintf("%q", s.adminAddress()))
	}
	config := fmt.Sprintf("scrape_configs: [{job_name: health, scrape_interval: 1s, static_configs: [{targets: [%s]}]}]", strings.Join(targets, ","))
	return startStore(t, "-promscrape.config="+tempFile(t, config), "-search.latencyOffset=1s", "-search.disableCache")
}

// countSeries fails the test if the store refuses the query.
func countSeries(t testing.TB, store *testbed.Store, query string) int {
	t.Helper()
	got := request(t, http.MethodGet, store.URL+"/api/v1/query?query="+url.QueryEscape(query))
	var reply struct{ Data struct{ Result []any } }
	if err := json.Unmarshal(got.body, &reply); err != nil || got.status != http.StatusOK {
		t.Fatalf("%s: %d %s", query, got.status, got.body)
	}
	return len(reply.Data.Result)
}

// startVmalert runs a rule file whose only change is that no alert is held back, and returns all that it has sent so far.
func startVmalert(t testing.TB, store *testbed.Store, rulesFile string) (sent func() string) {
	t.Helper()
	var mu sync.Mutex
	var all strings.Builder
	notifier := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&all, r.Body)
	}))
	t.Cleanup(notifier.Close)
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(string(readFile(t, rulesFile)), "for: 1s")
	startOldServer(t, "vmalert", "-rule="+tempFile(t, rules), "-datasource.url="+store.URL, "-notifier.url="+notifier.URL, "-evaluationInterval=1s")
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

func TestSystemPromtoolAcceptsTheMetricsAndTheRules(t *testing.T) {
	t.Parallel()
	promtool := fromDebian(t, "promtool", "prometheus")
	s := startService(t, startStore(t).URL, groups("Nodes", nodeQuery, "\"<ü>\"\n\\", nodeQuery), withAdmin, withPage)
	s.awaitRefreshes(1)
	lint := exec.CommandContext(patiently(t), promtool, "check", "metrics")
	metrics := string(s.admin("/metrics").body)
	expectText(t, metrics, "cluster_health_group_rows{")
	lint.Stdin = strings.NewReader(metrics)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	execute(t, "../monitoring", promtool, "test", "rules", "alerts_test.yaml")

	manual := string(readFile(t, "../docs/monitoring.md"))
	for _, match := range regexp.MustCompile(`# TYPE cluster_health_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(manual, "| `"+match[1]+"` |") {
			t.Errorf("docs/monitoring.md has no row for %s", match[1])
		}
	}
}

func TestSystemEveryDashboardQueryHasData(t *testing.T) {
	t.Parallel()
	store := storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(0, 29)))
	scraper := startScraper(t, startService(t, store.URL, groups("Nodes", nodeQuery), withAdmin))
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	must(t, json.Unmarshal(readFile(t, "../monitoring/dashboard.json"), &dashboard))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panel")
	}
	asGrafana := strings.NewReplacer("$job", "health", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			eventually(t, "data in "+panel.Title, func() bool { return countSeries(t, scraper, asGrafana.Replace(target.Expr)) > 0 })
		}
	}
	variable := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(dashboard.Templating.List[1].Query)
	values := request(t, http.MethodGet, scraper.URL+"/api/v1/label/"+variable[2]+"/values?match[]="+url.QueryEscape(variable[1]))
	expectText(t, string(values.body), `["health"]`)
}

func TestSystemTheAlertsFire(t *testing.T) {
	t.Parallel()
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	must(t, yaml.Unmarshal(readFile(t, alertsFile), &file))
	rules := map[string]string{}
	for _, rule := range file.Groups[0].Rules {
		rules[rule.Alert] = rule.Expr
	}

	front := startProxy(t, storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(0, 29))))
	replicas := []service{
		startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin),
		startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin),
	}
	scraper := startScraper(t, replicas...)
	eventually(t, "both replicas to be scraped", func() bool { return countSeries(t, scraper, "cluster_health_available == 1") == 2 })
	for name, query := range rules {
		if count := countSeries(t, scraper, query); count > 0 {
			t.Errorf("%s has %d series while all is well", name, count)
		}
	}
	// An hour cannot pass here, so the rule is asked what it would say then.
	if later := strings.ReplaceAll(rules["ClusterHealthRefreshOverdue"], "time()", "(time() + 3600)"); countSeries(t, scraper, later) != 1 {
		t.Error("want one overdue alert after an hour with no refresh")
	}

	sent := startVmalert(t, scraper, alertsFile)
	awaitAlert := func(name string) {
		t.Helper()
		eventually(t, name, func() bool { return strings.Contains(sent(), `"alertname":"`+name+`"`) })
		if count := countSeries(t, scraper, rules[name]); count != 1 {
			t.Errorf("%s has %d series for two replicas, want 1", name, count)
		}
	}
	front.inject(asking("query", nodeQuery+" > 1"))
	awaitAlert("ClusterHealthGroupWentEmpty")
	expectText(t, sent(), "The group Nodes has no data")
	front.inject(answering(http.StatusBadGateway, ""))
	awaitAlert("ClusterHealthUnavailable")
	for _, s := range replicas {
		must(t, s.Stop(os.Interrupt))
	}
	awaitAlert("ClusterHealthAbsent")
}
