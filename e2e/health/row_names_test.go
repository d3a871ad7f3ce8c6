package health

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// probedURLs returns series with secrets in their names, two of which differ in nothing else.
func probedURLs(start time.Time) (all []testbed.Series) {
	for _, name := range []string{"https://probe:pw@shop.example/ping?token=abc", "https://shop.example/ping?token=xyz", "https://shop.example/ping?region=eu"} {
		all = append(all, e2e.Hourly("probe_success", e2e.Node(name), start, e2e.DayRange(0, 29)))
	}
	return all
}

// expectSecretsToBeStripped follows the advice of check on a store with probedURLs.
func expectSecretsToBeStripped(t *testing.T, storeURL string) {
	t.Helper()
	report := e2e.Check(t, storeURL, e2e.Groups("Probes", "avg by (node) ( # all of them\n avg_over_time(probe_success[1d]))"))
	e2e.ExpectLines(t, report, 0, `group "Probes" (#1): 3 rows`, `  warning: a name seems to hold a password or token, so it is masked as "https://`, "    try: avg by (name)", "/health would be served")
	e2e.ExpectNoSecret(t, report.Stdout, "pw", "abc", "xyz")

	_, advice, _ := strings.Cut(strings.Split(report.Stdout, "\n")[2], "try: ")
	s := e2e.StartService(t, storeURL, e2e.Groups("Probes", advice), e2e.WithPage)
	e2e.ExpectEqual(t, slices.Sorted(slices.Values(e2e.Decode(t, s.AwaitHealth().Body).Groups[0].Names)), []string{"https://shop.example/ping", "https://shop.example/ping?region=eu"})
	s.AwaitRefreshes(1)
	e2e.ExpectEqual(t, strings.Contains(s.Stdout(), "warning"), false)
}

func TestANameWithASecretIsMaskedWithAWarning(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, append(probedURLs(e2e.OldestDay()), l.Series("up node=https://new.example/?apikey=abc", l.Today, e2e.Constant(1)))...)
	// The second group's values are out of range, so another warning names a row. The third is only on the page so far.
	const probes = "avg by (node) (avg_over_time(probe_success[1d]))"
	env := []string{e2e.Groups("Probes", probes, "Percent", "100 * "+probes, "New", e2e.NodeQuery), e2e.WithPage}
	s := e2e.StartService(t, store.URL, env...)
	e2e.ExpectEqual(t, e2e.Decode(t, s.AwaitHealth().Body).Groups[0].Names,
		[]string{"https://***@shop.example/ping?token=***", "https://shop.example/ping?region=eu", "https://shop.example/ping?token=***"})
	expectSecretsToBeStripped(t, store.URL)

	s.AwaitLog(`group "New" (#3): a name seems to hold a password or token, so it is masked as "https://new.example/?apikey=***"`)
	s.AwaitRefreshes(1)
	report := e2e.Run(t, e2e.Settings(store.URL, env...), e2e.ServiceProgram, "check").Stdout
	for _, output := range []string{s.Output(), report} {
		e2e.ExpectEqual(t, strings.Count(output, "so it is masked"), 3)
		e2e.ExpectNoSecret(t, output, "pw", "abc", "xyz")
	}
}

func TestRowsAndNoticesMatchAMaskedName(t *testing.T) {
	t.Parallel()
	const whole, masked = "https://probe:hunter2@shop.example/ping?token=t0ken&lang=en", "https://***@shop.example/ping?token=***&lang=en"
	l := e2e.NewTimeline()
	var all []testbed.Series
	for _, name := range []string{whole, "https://admin.example/?key=t0ken", "app:v2@sha256:9f2c"} {
		all = append(all, l.Series("up node="+name, 0, e2e.Constant(1)))
	}
	store := e2e.StoreWith(t, all...)
	group := e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "rows": []map[string]any{
		{"name": whole, "title": "Shop"}, {"name": "https://admin.example/?key=***"}, {"name": "https://admin.example/?key=older", "hide": true},
	}})
	file := "NOTICES_FILE=" + e2e.TempFile(t, e2e.Incident("Errors", e2e.Now())+"  affects: [{group: Nodes, name: '"+whole+"'}]\n")
	s := e2e.StartService(t, store.URL, group, file, e2e.WithPage, e2e.WithAdmin)
	e2e.ExpectEqual(t, e2e.Decode(t, s.AwaitHealth().Body).Groups[0].Names, []string{"app:v2@sha256:9f2c", masked})
	s.AwaitText("/", "Affects: <bdi>Shop (Nodes)</bdi>", "app:v2@sha256:9f2c")

	env := e2e.Settings(store.URL, group, file, e2e.WithPage)
	outputs := []string{string(s.OnAdmin().Get("/metrics").Body), e2e.Run(t, env, e2e.ServiceProgram, "report", "--json", "--month", e2e.Now().Format("2006-01")).Stdout}
	for _, path := range []string{"/", "/api/status", "/api/notices", "/api/report", "/api/v2/summary.json", "/feed.atom"} {
		outputs = append(outputs, string(s.Get(path).Body))
	}
	for _, output := range outputs {
		e2e.ExpectNoSecret(t, output, "hunter2", "t0ken", "admin.example")
	}
	e2e.ExpectNoSecret(t, s.Output()+e2e.Run(t, env, e2e.ServiceProgram, "check").Stdout, "hunter2", "t0ken")
}

func TestAStraySampleWithoutTheLabel(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	yesterday := start.Add(29 * e2e.Day)
	const ready = "kube_node_status_condition condition=Ready status=true"
	store := e2e.StoreWith(t, e2e.Minutely(ready+" node=a", yesterday, 0, 1440, e2e.Constant(1)), e2e.Minutely(ready, yesterday, 600, 601, e2e.Constant(1)))
	e2e.StartService(t, store.URL, e2e.Groups("Nodes", "avg by (node) (avg_over_time(kube_node_status_condition[1d]))")).
		ExpectFailure("it has data only on "+yesterday.Format(time.DateOnly), `node!=""`)
	e2e.ExpectRow(t, e2e.StartService(t, store.URL, "GROUPS_FILE=../../k8s/groups.yaml"), start, "a", e2e.Row(nil, map[int]any{29: 1.0}))
}
