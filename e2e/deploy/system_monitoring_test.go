//go:build system

package deploy

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// countSeries returns how many series a query gives. It fails the test if the store refuses the query.
func countSeries(t testing.TB, store *testbed.Store, query string) int {
	t.Helper()
	got := e2e.Request(t, http.MethodGet, store.URL+"/api/v1/query?query="+url.QueryEscape(query))
	var reply struct{ Data struct{ Result []any } }
	if err := json.Unmarshal(got.Body, &reply); err != nil || got.Status != http.StatusOK {
		t.Fatalf("%s: %d %s", query, got.Status, got.Body)
	}
	return len(reply.Data.Result)
}

func TestSystemPromtoolAcceptsTheMetricsAndTheRules(t *testing.T) {
	t.Parallel()
	env := append(e2e.WithDesk(t, testbed.Database(t)), e2e.Groups("Nodes", e2e.NodeQuery, "\"<ü>\"\n\\", e2e.NodeQuery), "NOTICES_FILE=absent")
	s := e2e.StartService(t, e2e.OddFleet(t, e2e.NewTimeline()).URL, append(env, e2e.WithMail(e2e.UnusedMailServer)...)...)
	s.AwaitWholePage()
	e2e.ExpectDocumentedMetrics(t, s)
	e2e.Execute(t, "../../monitoring", e2e.FromDebian(t, "promtool", "prometheus"), "test", "rules", "alerts_test.yaml")
}

func TestSystemEveryDashboardQueryHasData(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, e2e.NewTimeline().Series("up node=a", 0, e2e.Constant(1)))
	scraper := e2e.StartScraper(t, e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithPage))
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	e2e.Must(t, json.Unmarshal(e2e.ReadFile(t, "../../monitoring/dashboard.json"), &dashboard))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panel")
	}
	asGrafana := strings.NewReplacer("$job", "health", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			e2e.Eventually(t, "data in "+panel.Title, func() bool { return countSeries(t, scraper, asGrafana.Replace(target.Expr)) > 0 })
		}
	}
	variable := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(dashboard.Templating.List[1].Query)
	values := e2e.Request(t, http.MethodGet, scraper.URL+"/api/v1/label/"+variable[2]+"/values?match[]="+url.QueryEscape(variable[1]))
	e2e.ExpectText(t, string(values.Body), `["health"]`)
}

func TestSystemTheAlertsFire(t *testing.T) {
	t.Parallel()
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	e2e.Must(t, yaml.Unmarshal(e2e.ReadFile(t, e2e.AlertsFile), &file))
	rules := map[string]string{}
	for _, rule := range file.Groups[0].Rules {
		rules[rule.Alert] = rule.Expr
	}

	front := e2e.StartProxy(t, e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), e2e.OldestDay(), e2e.DayRange(0, 29))))
	noticesFile := e2e.TempFile(t, "")
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithPage, "NOTICES_FILE=" + noticesFile}
	replicas := []e2e.Service{e2e.StartService(t, front.URL, env...), e2e.StartService(t, front.URL, env...)}
	scraper := e2e.StartScraper(t, replicas...)
	e2e.Eventually(t, "both replicas to be scraped", func() bool { return countSeries(t, scraper, "cluster_health_available == 1") == 2 })
	for name, query := range rules {
		if count := countSeries(t, scraper, query); count > 0 {
			t.Errorf("%s has %d series while all is well", name, count)
		}
	}
	// An hour cannot pass here, so the rule is asked what it would say then.
	if later := strings.ReplaceAll(rules["ClusterHealthRefreshOverdue"], "time()", "(time() + 3600)"); countSeries(t, scraper, later) != 1 {
		t.Error("want one overdue alert after an hour with no refresh")
	}

	notifier, sent := e2e.StartRecorder(t)
	e2e.StartVmalert(t, scraper, notifier)
	awaitAlert := func(name string) {
		t.Helper()
		e2e.Eventually(t, name, func() bool { return strings.Contains(sent(), `"alertname":"`+name+`"`) })
		if count := countSeries(t, scraper, rules[name]); count != 1 {
			t.Errorf("%s has %d series for two replicas, want 1", name, count)
		}
	}
	e2e.ReplaceFile(t, noticesFile, "- id: a")
	awaitAlert("ClusterHealthNoticesRejected")
	front.Inject(e2e.Asking("query", e2e.NodeQuery+" > 1"))
	awaitAlert("ClusterHealthGroupWentEmpty")
	e2e.ExpectText(t, sent(), "The group Nodes has no data")
	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	awaitAlert("ClusterHealthUnavailable")
	for _, s := range replicas {
		e2e.Must(t, s.Stop(os.Interrupt))
	}
	awaitAlert("ClusterHealthAbsent")
}

func TestSystemTheAlertOnAnOutageOutlivesTheStore(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t, l.Series("up node=a", l.Today, e2e.UpExcept(l.Now-30, l.Now+10))))
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithPage, "STATUS_REFRESH_SECS=1")
	s.AwaitWholePage()
	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	s.OnAdmin().AwaitText("/metrics", `cluster_health_row_state{group="Nodes",name="a",state="unknown"} 1`)
	notifier, sent := e2e.StartRecorder(t)
	e2e.StartVmalert(t, e2e.StartScraper(t, s), notifier)
	e2e.Eventually(t, "the alert", func() bool { return strings.Contains(sent(), "a (Nodes) is in an outage") })
}
