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

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const alertsFile = "../monitoring/alerts.yaml"

// startScraper returns a VictoriaMetrics that scrapes the services each second, and adds a cluster and a node label as scrapers do.
func startScraper(t testing.TB, services ...service) *testbed.Store {
	t.Helper()
	var targets []string
	for i, s := range services {
		targets = append(targets, fmt.Sprintf("{targets: [%q], labels: {cluster: ops, node: host-%d}}", s.adminAddress(), i))
	}
	config := fmt.Sprintf("scrape_configs: [{job_name: health, scrape_interval: 1s, static_configs: [%s]}]", strings.Join(targets, ","))
	return startStore(t, "-promscrape.config="+tempFile(t, config), "-search.latencyOffset=1s", "-search.disableCache")
}

// countSeries returns how many series a query gives. It fails the test if the store refuses the query.
func countSeries(t testing.TB, store *testbed.Store, query string) int {
	t.Helper()
	got := request(t, http.MethodGet, store.URL+"/api/v1/query?query="+url.QueryEscape(query))
	var reply struct{ Data struct{ Result []any } }
	if err := json.Unmarshal(got.body, &reply); err != nil || got.status != http.StatusOK {
		t.Fatalf("%s: %d %s", query, got.status, got.body)
	}
	return len(reply.Data.Result)
}

// startVmalert runs the rules, whose only change is that no alert is held back.
func startVmalert(t testing.TB, store *testbed.Store, notifierURL string) {
	t.Helper()
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(string(readFile(t, alertsFile)), "for: 1s")
	startOldServer(t, "vmalert", "-rule="+tempFile(t, rules), "-datasource.url="+store.URL, "-notifier.url="+notifierURL, "-evaluationInterval=1s")
}

// startRecorder starts a server. It returns the URL, and a function that gives the bodies of all that it has been sent so far.
func startRecorder(t testing.TB) (url string, sent func() string) {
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

// expectDocumentedMetrics compares the metrics with the manual, and has promtool check them.
func expectDocumentedMetrics(t testing.TB, s service) {
	t.Helper()
	metrics, manual := string(s.admin("/metrics").body), string(readFile(t, "../docs/monitoring.md"))
	expectText(t, metrics, "cluster_health_group_rows{")
	lint := exec.CommandContext(patiently(t), fromDebian(t, "promtool", "prometheus"), "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	for _, match := range regexp.MustCompile(`# TYPE cluster_health_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(manual, "| `"+match[1]+"` |") {
			t.Errorf("docs/monitoring.md has no row for %s", match[1])
		}
	}
}

func TestSystemPromtoolAcceptsTheMetricsAndTheRules(t *testing.T) {
	t.Parallel()
	s := startService(t, oddFleet(t, newTimeline()).URL, groups("Nodes", nodeQuery, "\"<ü>\"\n\\", nodeQuery), withAdmin, withPage, "NOTICES_FILE=absent")
	s.awaitWholePage()
	expectDocumentedMetrics(t, s)
	execute(t, "../monitoring", fromDebian(t, "promtool", "prometheus"), "test", "rules", "alerts_test.yaml")
}

func TestSystemEveryDashboardQueryHasData(t *testing.T) {
	t.Parallel()
	store := storeWith(t, newTimeline().series("up node=a", 0, constant(1)))
	scraper := startScraper(t, startService(t, store.URL, groups("Nodes", nodeQuery), withAdmin, withPage))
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
	noticesFile := tempFile(t, "")
	env := []string{groups("Nodes", nodeQuery), withAdmin, withPage, "NOTICES_FILE=" + noticesFile}
	replicas := []service{startService(t, front.URL, env...), startService(t, front.URL, env...)}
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

	notifier, sent := startRecorder(t)
	startVmalert(t, scraper, notifier)
	awaitAlert := func(name string) {
		t.Helper()
		eventually(t, name, func() bool { return strings.Contains(sent(), `"alertname":"`+name+`"`) })
		if count := countSeries(t, scraper, rules[name]); count != 1 {
			t.Errorf("%s has %d series for two replicas, want 1", name, count)
		}
	}
	replaceFile(t, noticesFile, "- id: a")
	awaitAlert("ClusterHealthNoticesRejected")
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
