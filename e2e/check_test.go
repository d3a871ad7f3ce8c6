package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// check runs the check command with only the settings that it needs. Times in its report become 0 ms.
func check(t testing.TB, storeURL, groups string, args ...string) outcome {
	t.Helper()
	got := run(t, []string{"METRICS_URL=" + storeURL, groups}, serviceProgram, append([]string{"check"}, args...)...)
	got.stdout = regexp.MustCompile(`\d+ ms\n`).ReplaceAllString(got.stdout, "0 ms\n")
	return got
}

// expectReport wants one line for each beginning, in order.
func expectReport(t testing.TB, got outcome, code int, beginnings ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(got.stdout, "\n"), "\n")
	matches := got.code == code && got.stderr == "" && len(lines) == len(beginnings)
	for i := 0; matches && i < len(lines); i++ {
		matches = strings.HasPrefix(lines[i], beginnings[i])
	}
	if !matches {
		t.Errorf("got exit %d and:\n%s%s\nwant exit %d and lines that begin:\n%s", got.code, got.stdout, got.stderr, code, strings.Join(beginnings, "\n"))
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	store := storeWith(t,
		hourly("up", node("a"), start, dayRange(0, 20), 5), hourly("up", node("b\x1b[2J"), start, dayRange(22, 29)),
		hourly("young", node("a"), start, dayRange(15, 29)), hourly("stopped", map[string]string{"host": "a"}, start, dayRange(0, 26)))
	const stopped = "avg by (host) (avg_over_time(stopped[1d]))"

	expectReport(t, check(t, store.URL, groups("Nodes", nodeQuery, "Drift", nodeQuery+" + 1e-15")), 0,
		`group "Nodes" (#1): 2 rows, data on 29 of 30 days, 0 ms`,
		`group "Drift" (#2): 2 rows`,
		"/health would be served: 4 rows, 0 warnings.")

	expectReport(t, check(t, store.URL, groups(
		"Empty", "avg by (node) (avg_over_time(typo[1d]))",
		"Percent", `100 * avg by (node) (avg_over_time(up{node!="a"}[1d]))`,
		"Twins", nodeQuery+" or "+stopped,
		"Stopped", stopped,
		"Young", "avg by (node) (avg_over_time(young[1h])) - 2",
	)), 0,
		`warning: GROUPS, line 1, group "Percent" (#2): the query gives a percentage`,
		`  try: avg by (node) (avg_over_time(up{node!="a"}[1d]))`,
		`warning: GROUPS, line 1, group "Young" (#5): the query reads only 1h0m0s of each day`,
		`group "Empty" (#1): 0 rows, data on 0 of 30 days, 0 ms`,
		"  warning: no series has data",
		`group "Percent" (#2): 1 row, data on 8 of 30 days`,
		`  warning: values are outside 0 to 1, such as 100 in row "b\x1b[2J"`,
		"  warning: every row is empty on the first 22 of 30 days",
		`group "Twins" (#3): 3 rows, data on 30 of 30 days`,
		`  warning: rows have equal names, such as "a"`,
		`group "Stopped" (#4): 1 row, data on 27 of 30 days`,
		"  warning: every row is empty on the last 3 of 30 days",
		`group "Young" (#5): 1 row, data on 15 of 30 days`,
		`  warning: values are outside 0 to 1, such as -1 in row "a"`,
		"  warning: every row is empty on the first 15 of 30 days; the store has older data, so the metric is that new",
		"/health would be served: 6 rows, 9 warnings.")

	expectReport(t, check(t, store.URL, groups(
		"No label", "avg by (zone) (avg_over_time(up[1d]))",
		"Costly", "avg by (node) (avg_over_time(up[1d:15s]))",
		"Nodes", nodeQuery, "More", nodeQuery, "Last", "avg by (pod) (avg_over_time(up[1d]))",
	)), 1,
		`group "No label" (#1): failed, 0 ms`, "  fault: a series has no label",
		`group "Costly" (#2): failed`, "  fault: the store answered HTTP 422", "    try: avg by (node) (avg_over_time(up[1d:2m]))",
		`group "Nodes" (#3): 2 rows`, `group "More" (#4): 2 rows`,
		`group "Last" (#5): failed`, "  fault: a series has no label",
		"/health would answer 503: 3 of 5 groups failed.")

	front := startProxy(t, store)
	front.inject(editing(`{`, `{"warnings":["slow disk"],`))
	expectReport(t, check(t, front.URL, groups("Nodes", nodeQuery)), 0,
		`group "Nodes"`, "  warning: the store says: slow disk", "/health would be served: 2 rows, 1 warning.")
}

func TestCheckWithAStoreThatIsDown(t *testing.T) {
	t.Parallel()
	expectReport(t, check(t, unusedStore, groups("Nodes", nodeQuery)), 1,
		`group "Nodes" (#1): failed`, "  fault: cannot reach the store", "/health would answer 503: 1 of 1 group failed.")
}

func TestCheckOfflineAsksNothing(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(func(http.ResponseWriter, *http.Request, http.Handler) { t.Error("the store was asked") })
	expectReport(t, check(t, front.URL, groups("Nodes", nodeQuery, "Short", "avg by (node) (up)"), "--offline"), 0,
		`warning: GROUPS, line 1, group "Short" (#2): the query reads only`,
		"  try: "+nodeQuery,
		"The settings load: 2 groups, 1 warning. The store was not asked.")

	for _, args := range [][]string{nil, {"--offline"}} {
		expectExit(t, check(t, front.URL, groups("A", "avg(up", "B", ""), args...), 2, `group "A" (#1)`, `group "B" (#2)`)
		expectExit(t, check(t, "", groups("Nodes", nodeQuery), args...), 2, "METRICS_URL: not set")
	}
	for _, argument := range []string{"--online", "groups.yaml"} {
		expectExit(t, check(t, front.URL, groups("Nodes", nodeQuery), argument), 2, "check takes only --offline")
	}
}
