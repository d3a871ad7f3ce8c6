package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// probedURLs returns series with secrets in their names, two of which differ in nothing else.
func probedURLs(start time.Time) (all []testbed.Series) {
	for _, name := range []string{"https://probe:pw@shop.example/ping?token=abc", "https://shop.example/ping?token=xyz", "https://shop.example/ping?region=eu"} {
		all = append(all, hourly("probe_success", node(name), start, dayRange(0, 29)))
	}
	return all
}

// expectSecretsToBeStripped follows the advice of check on a store with probedURLs.
func expectSecretsToBeStripped(t *testing.T, storeURL string) {
	t.Helper()
	report := check(t, storeURL, groups("Probes", "avg by (node) ( # all of them\n avg_over_time(probe_success[1d]))"))
	expectReport(t, report, 0, `group "Probes" (#1): 3 rows`, `  warning: a name seems to hold a password or token, so it is masked as "https://`, "    try: avg by (name)", "/health would be served")
	expectNoSecret(t, report.stdout, "pw", "abc", "xyz")

	_, advice, _ := strings.Cut(strings.Split(report.stdout, "\n")[2], "try: ")
	s := startService(t, storeURL, groups("Probes", advice), withPage)
	expectEqual(t, slices.Sorted(slices.Values(decode(t, s.awaitHealth().body).Groups[0].Names)), []string{"https://shop.example/ping", "https://shop.example/ping?region=eu"})
	s.awaitRefreshes(1)
	expectEqual(t, strings.Contains(s.Stdout(), "warning"), false)
}

func TestANameWithASecretIsMaskedWithAWarning(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := storeWith(t, append(probedURLs(oldestDay()), l.series("up node=https://new.example/?apikey=abc", l.today, constant(1)))...)
	// The second group's values are out of range, so another warning names a row. The third is only on the page so far.
	const probes = "avg by (node) (avg_over_time(probe_success[1d]))"
	env := []string{groups("Probes", probes, "Percent", "100 * "+probes, "New", nodeQuery), withPage}
	s := startService(t, store.URL, env...)
	expectEqual(t, decode(t, s.awaitHealth().body).Groups[0].Names,
		[]string{"https://***@shop.example/ping?token=***", "https://shop.example/ping?region=eu", "https://shop.example/ping?token=***"})
	expectSecretsToBeStripped(t, store.URL)

	s.awaitLog(`group "New" (#3): a name seems to hold a password or token, so it is masked as "https://new.example/?apikey=***"`)
	s.awaitRefreshes(1)
	report := run(t, settings(store.URL, env...), serviceProgram, "check").stdout
	for _, output := range []string{s.Output(), report} {
		expectEqual(t, strings.Count(output, "so it is masked"), 3)
		expectNoSecret(t, output, "pw", "abc", "xyz")
	}
}

func TestRowsAndNoticesMatchAMaskedName(t *testing.T) {
	t.Parallel()
	const whole, masked = "https://probe:hunter2@shop.example/ping?token=t0ken&lang=en", "https://***@shop.example/ping?token=***&lang=en"
	l := newTimeline()
	var all []testbed.Series
	for _, name := range []string{whole, "https://admin.example/?key=t0ken", "app:v2@sha256:9f2c"} {
		all = append(all, l.series("up node="+name, 0, constant(1)))
	}
	store := storeWith(t, all...)
	group := objects(map[string]any{"header": "Nodes", "query": nodeQuery, "rows": []map[string]any{
		{"name": whole, "title": "Shop"}, {"name": "https://admin.example/?key=***"}, {"name": "https://admin.example/?key=older", "hide": true},
	}})
	file := "NOTICES_FILE=" + tempFile(t, incident("Errors", clockNow())+"  affects: [{group: Nodes, name: '"+whole+"'}]\n")
	s := startService(t, store.URL, group, file, withPage, withAdmin)
	expectEqual(t, decode(t, s.awaitHealth().body).Groups[0].Names, []string{"app:v2@sha256:9f2c", masked})
	s.awaitText("/", "Affects <bdi>Shop (Nodes)</bdi>", "app:v2@sha256:9f2c")

	env := settings(store.URL, group, file, withPage)
	outputs := []string{string(s.onAdmin().get("/metrics").body), run(t, env, serviceProgram, "report", "--json", "--month", clockNow().Format("2006-01")).stdout}
	for _, path := range []string{"/", "/api/status", "/api/notices", "/api/report", "/api/v2/summary.json", "/feed.atom"} {
		outputs = append(outputs, string(s.get(path).body))
	}
	for _, output := range outputs {
		expectNoSecret(t, output, "hunter2", "t0ken", "admin.example")
	}
	expectNoSecret(t, s.Output()+run(t, env, serviceProgram, "check").stdout, "hunter2", "t0ken")
}

func TestAStraySampleWithoutTheLabel(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	yesterday := start.Add(29 * day)
	const ready = "kube_node_status_condition condition=Ready status=true"
	store := storeWith(t, minutely(ready+" node=a", yesterday, 0, 1440, constant(1)), minutely(ready, yesterday, 600, 601, constant(1)))
	startService(t, store.URL, groups("Nodes", "avg by (node) (avg_over_time(kube_node_status_condition[1d]))")).
		expectFailure("it has data only on "+yesterday.Format(time.DateOnly), `node!=""`)
	expectRow(t, startService(t, store.URL, "GROUPS_FILE=../k8s/groups.yaml"), start, "a", row(nil, map[int]any{29: 1.0}))
}
