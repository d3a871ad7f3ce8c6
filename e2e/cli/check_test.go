package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StoreWith(t,
		e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 20), 5), e2e.Hourly("up", e2e.Node("b\x1b[2J"), start, e2e.DayRange(22, 29)),
		e2e.Hourly("young", e2e.Node("a"), start, e2e.DayRange(15, 29)), e2e.Hourly("stopped", map[string]string{"host": "a"}, start, e2e.DayRange(0, 26)))
	const stopped = "avg by (host) (avg_over_time(stopped[1d]))"

	e2e.ExpectLines(t, e2e.Check(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery, "Drift", e2e.NodeQuery+" + 1e-15")), 0,
		`group "Nodes" (#1): 2 rows, data on 29 of 30 days, 0 ms`,
		`group "Drift" (#2): 2 rows`,
		"/health would be served: 4 rows, 0 warnings.")

	e2e.ExpectLines(t, e2e.Check(t, store.URL, e2e.Groups(
		"Empty", "avg by (node) (avg_over_time(typo[1d]))",
		"Percent", `100 * avg by (node) (avg_over_time(up{node!="a"}[1d]))`,
		"Twins", e2e.NodeQuery+" or "+stopped,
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

	e2e.ExpectLines(t, e2e.Check(t, store.URL, e2e.Groups(
		"No label", "avg by (zone) (avg_over_time(up[1d]))",
		"Costly", "avg by (node) (avg_over_time(up[1d:15s]))",
		"Nodes", e2e.NodeQuery, "More", e2e.NodeQuery, "Last", "avg by (pod) (avg_over_time(up[1d]))",
	)), 1,
		`group "No label" (#1): failed, 0 ms`, "  fault: a series has no label",
		`group "Costly" (#2): failed`, "  fault: the store answered HTTP 422", "    try: avg by (node) (avg_over_time(up[1d:2m]))",
		`group "Nodes" (#3): 2 rows`, `group "More" (#4): 2 rows`,
		`group "Last" (#5): failed`, "  fault: a series has no label",
		"/health would answer 503: 3 of 5 groups failed.")

	front := e2e.StartProxy(t, store)
	front.Inject(e2e.Editing(`{`, `{"warnings":["slow disk"],`))
	e2e.ExpectLines(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery)), 0,
		`group "Nodes"`, "  warning: the store says: slow disk", "/health would be served: 2 rows, 1 warning.")
}

func TestCheckWithAStoreThatIsDown(t *testing.T) {
	t.Parallel()
	e2e.ExpectLines(t, e2e.Check(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery)), 1,
		`group "Nodes" (#1): failed`, "  fault: cannot reach the store", "/health would answer 503: 1 of 1 group failed.")
}

func TestCheckOfflineAsksNothing(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(http.ResponseWriter, *http.Request, http.Handler) { t.Error("the store was asked") })
	e2e.ExpectLines(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery, "Short", "avg by (node) (up)"), "--offline"), 0,
		`warning: GROUPS, line 1, group "Short" (#2): the query reads only`,
		"  try: "+e2e.NodeQuery,
		"The settings load: 2 groups, 1 warning. The store was not asked.")

	for _, args := range [][]string{nil, {"--offline"}} {
		e2e.ExpectExit(t, e2e.Check(t, front.URL, e2e.Groups("A", "avg(up", "B", ""), args...), 2, `group "A" (#1)`, `group "B" (#2)`)
		e2e.ExpectExit(t, e2e.Check(t, "", e2e.Groups("Nodes", e2e.NodeQuery), args...), 2, "METRICS_URL: not set")
	}
	for _, argument := range []string{"--online", "groups.yaml"} {
		e2e.ExpectExit(t, e2e.Check(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), argument), 2, "check takes only --offline")
	}
}

func TestCheckReadsTheNotices(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, l.Series("up node=a", 0, e2e.Constant(1)), l.Series("up node=today", l.Now-5, e2e.Constant(1)))
	check := func(notices string, args ...string) e2e.Outcome {
		group := e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "rows": []map[string]any{{"name": "a", "title": "API"}, {"name": "typo", "hide": true}}})
		return e2e.Run(t, []string{"METRICS_URL=" + store.URL, group, e2e.WithPage, "NOTICES_FILE=" + e2e.TempFile(t, notices)}, e2e.ServiceProgram, append([]string{"check"}, args...)...)
	}
	notices := e2e.Incident("Old", e2e.Now().Add(-49*time.Hour)) + `- id: b
  title: Upgrade
  affects: [{group: Nodes, name: API}, {group: Nodes, name: Web}, {group: Nodes, name: today}]
  maintenance: {start: 2099-03-22 02:00, end: 2099-03-22 04:00, timezone: Europe/Berlin, repeat: weekly}
`
	offline := []string{
		`warning: NOTICES_FILE, line 1, notice "a": it is open, and has had no update for 2 d 1 h`,
		"NOTICES_FILE: 2 notices",
		`  notice "a": investigating, with impact major, since `,
		`  notice "b": maintenance from 2099-03-22T01:00:00Z to 2099-03-22T03:00:00Z, which starts on Sunday at 02:00 CET`,
		`  notice "b": maintenance from 2099-03-29T01:00:00Z to 2099-03-29T03:00:00Z, which starts on Sunday at 03:00 CEST`,
		`  notice "b": maintenance from 2099-04-05T00:00:00Z to 2099-04-05T02:00:00Z, which starts on Sunday at 02:00 CEST`,
	}
	e2e.ExpectLines(t, check(notices, "--offline"), 0, append(offline, "The settings load: 1 group, 1 warning.")...)
	e2e.ExpectLines(t, check(notices), 0, append(offline, `group "Nodes"`, "  status page: ",
		`  warning: "rows" lists "typo", but no series has that name, so nothing is hidden`,
		`  warning: NOTICES_FILE, line 6, notice "b": the name "Web" matches no row`,
		"/health would be served: 1 row, 3 warnings.")...)
	for _, args := range [][]string{nil, {"--offline"}} {
		e2e.ExpectExit(t, check(strings.Replace(notices, "04:00", "01:00", 1), args...), 2, `NOTICES_FILE, line 9, notice "b": end: `)
	}
}

func TestCheckWarnsAboutHourlySamplesInTheDefaultWindow(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), e2e.OldestDay(), e2e.DayRange(0, 30)))
	got := e2e.Run(t, []string{"METRICS_URL=" + store.URL, e2e.WithPage, e2e.Objects(
		map[string]any{"header": "A", "query": e2e.NodeQuery},
		map[string]any{"header": "B", "query": e2e.NodeQuery, "window": "1h"},
		map[string]any{"header": "C", "query": e2e.NodeQuery, "current": "avg by (typo) (avg_over_time(up[1d]))", "window": "1d"},
	)}, e2e.ServiceProgram, "check")
	e2e.ExpectLines(t, got, 0,
		`group "A"`, "  status page: ", `  warning: the window of 5m seems shorter than the time between samples: row "a" has one each 1 h; set "window: 1h"`,
		`group "B"`, "  status page: ",
		`group "C"`, "  status page: now is unknown", "  warning: the status page's query for now fails: a series has no label",
		"/health would be served")
}

func TestCheckExplainsABadCurrentQuery(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, l.Series("up node=a zone=z", l.Today-1440, e2e.Constant(1)))
	for current, want := range map[string]string{
		"avg by (node) (avg_over_time(typo[5m]))":     "has no value in a whole day; check its metric's name",
		"100 * avg by (node) (avg_over_time(up[5m]))": `row "a" is 100 now`,
		"avg by (zone) (avg_over_time(up[5m]))":       `others do, such as "z"`,
		"avg by (node) (avg_over_time(up[1m]))":       "reads less than the group's window of 5m",
	} {
		group := e2e.Objects(map[string]any{"header": "A", "query": e2e.NodeQuery, "current": current})
		e2e.ExpectText(t, e2e.Run(t, []string{"METRICS_URL=" + store.URL, e2e.WithPage, group}, e2e.ServiceProgram, "check").Stdout, want)
	}
}
