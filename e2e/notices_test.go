package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1" width="72" height="36"><style>rect { fill: teal }</style><rect width="2" height="1"/></svg>`

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func incident(title string, at time.Time) string {
	return fmt.Sprintf("- id: a\n  title: %s\n  impact: major\n  updates:\n    - {at: %s, status: investigating}\n", title, stamp(at))
}

// everyKindOfNotice returns an open and a past incident, and maintenance that runs, comes and is over, for the group Nodes.
func everyKindOfNotice(now time.Time) string {
	hours := func(n time.Duration) string { return stamp(now.Add(n * time.Hour)) }
	return `
- id: open
  title: <b>Errors</b> & "more"
  affects: [{group: Nodes, name: a}]
  updates:
    - {at: ` + hours(-2) + `, status: investigating, text: "<script>window.ran = true</script> [x](javascript:alert(1)) ![y](https://example.com/y.png)"}
    - {at: ` + hours(-1) + `, status: monitoring, text: "# Cause\n\n- A **fix** is out. [Details](https://example.com/pm)"}
- {id: past, title: Slow, impact: critical, updates: [{at: ` + hours(-30) + `, status: identified}, {at: ` + hours(-29) + `, status: resolved}]}
- {id: running, title: Upgrade, affects: [{group: Nodes, name: b}], maintenance: {start: ` + hours(-1) + `, end: ` + hours(1) + `}}
- {id: nightly, title: Backups, text: Writes pause., affects: [{group: Nodes}], maintenance: {start: ` + hours(-50) + `, end: ` + hours(-49) + `, repeat: FREQ=DAILY;INTERVAL=3}}
`
}

func (s service) awaitText(path string, parts ...string) {
	s.t.Helper()
	var body string
	if testbed.Poll(patiently(s.t), func() (bool, error) {
		body = string(s.get(path).body)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) }), nil
	}) != nil {
		expectText(s.t, body, parts...)
	}
}

func TestNoticesShowAndChangeWhileTheStoreHangs(t *testing.T) {
	t.Parallel()
	// The folder has the layout of a mounted ConfigMap, in which an update replaces only the link ..data.
	dir, version := t.TempDir(), 0
	update := func(content string) {
		version++
		folder := fmt.Sprint("..", version)
		must(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
		replaceFile(t, filepath.Join(dir, folder, "notices.yaml"), content)
		must(t, os.Symlink(folder, filepath.Join(dir, "..new")))
		must(t, os.Rename(filepath.Join(dir, "..new"), filepath.Join(dir, "..data")))
	}
	now, path := clockNow(), filepath.Join(dir, "notices.yaml")
	update(incident("First", now))
	must(t, os.Symlink("..data/notices.yaml", path))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	s := startService(t, "http://"+silent.Addr().String(), groups("Nodes", nodeQuery), withPage, withAdmin, "NOTICES_FILE="+path, "QUERY_TIMEOUT_SECS=3600")

	for _, route := range []string{"/", "/feed.atom", "/api/v2/summary.json", "/api/notices"} {
		expectText(t, string(s.get(route).body), "First")
	}
	expectText(t, string(s.get("/").body), "Outage in progress", "No measurements are available")
	expectError(t, s.health(), http.StatusServiceUnavailable, "health data unavailable")

	update(incident("Second", now) + "    - {at: 2026-12-06 09:15, status: solved}\n- id: a\n")
	s.awaitLog("NOTICES_FILE, line 6", "has no offset or zone", "line 7", "is used on line 1 too")
	s.onAdmin().awaitText("/metrics", "\ncluster_health_notices_file_faults 5\n")
	must(t, os.Remove(filepath.Join(dir, "..data")))
	s.awaitLog("NOTICES_FILE", "cannot be read")
	expectText(t, string(s.get("/").body), "First")

	update(incident("Third", now) + "    - {at: " + stamp(clockNow().Add(2*time.Second)) + ", status: resolved}\n")
	s.awaitText("/", "Third", "No data yet", "Past incidents")
	s.onAdmin().awaitText("/metrics", "\ncluster_health_notices_file_faults 0\n")
	update("")
	time.Sleep(2 * time.Second)
	expectText(t, string(s.get("/").body), "Third")
	s.awaitText("/api/notices", `{"notices":[]}`)
}

func TestAStartWithASlipInTheNotices(t *testing.T) {
	t.Parallel()
	first := clockNow().AddDate(0, 0, 1-clockNow().Day()).Truncate(day).AddDate(0, -1, 0)
	store := storeWith(t, minutely("up node=a", first.Add(-day), 0, int(time.Since(first.Add(-day)).Minutes())+10, constant(1)))
	const slip = "- {id: b, title: B, updates: [{at: 2026-12-06T09:15:00Z, status: identifed}]}\n"
	file := tempFile(t, incident("Errors", clockNow())+slip)
	s := startService(t, store.URL, groups("Nodes", nodeQuery), withPage, "NOTICES_FILE="+file, "HISTORY_DAYS=63")
	report := "/api/report?month=" + first.Format("2006-01")
	s.awaitText("/", "<h2>Outage in progress</h2>", "Errors", "Some notices cannot be shown")
	s.awaitText(report, `"complete":false`, `"outages":0`)

	replaceFile(t, file, incident("Errors", clockNow())+strings.Replace(slip, "identifed", "resolved", 1))
	s.awaitText(report, `"complete":true`)
}

func TestOfThePagesSettingsOnlyHideTouchesHealth(t *testing.T) {
	t.Parallel()
	store := storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(0, 29), 5), hourly("up", node("hidden"), oldestDay(), dayRange(0, 29)))
	want := startService(t, store.URL, groups("Nodes", nodeQuery+` unless label_set(vector(1), "node", "hidden")`)).awaitHealth().body
	group := objects(map[string]any{"header": "Nodes", "query": nodeQuery, "affectsStatus": false, "rows": []map[string]any{
		{"name": "hidden", "hide": true}, {"name": "absent"}, {"name": "a", "title": "A"},
	}})
	expectEqual(t, startService(t, store.URL, group).awaitHealth().body, want)
	pipe := filepath.Join(t.TempDir(), "pipe") // Reading it never ends.
	must(t, syscall.Mkfifo(pipe, 0o600))
	allPlanned := fmt.Sprintf("- {id: a, title: A, maintenance: {start: %s, end: %s}}", stamp(oldestDay()), stamp(clockNow().Add(day)))
	for _, file := range []string{tempFile(t, allPlanned), tempFile(t, "- id: ["), "absent", pipe} {
		s := startService(t, store.URL, group, withPage, "NOTICES_FILE="+file)
		expectEqual(t, s.awaitHealth().body, want)
		expectEqual(t, len(s.status().Groups[0].Rows), 2)
	}
}

func TestCheckReadsTheNotices(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := storeWith(t, l.series("up node=a", 0, constant(1)), l.series("up node=today", l.now-5, constant(1)))
	check := func(notices string, args ...string) outcome {
		group := objects(map[string]any{"header": "Nodes", "query": nodeQuery, "rows": []map[string]any{{"name": "a", "title": "API"}, {"name": "typo", "hide": true}}})
		return run(t, []string{"METRICS_URL=" + store.URL, group, withPage, "NOTICES_FILE=" + tempFile(t, notices)}, serviceProgram, append([]string{"check"}, args...)...)
	}
	notices := incident("Old", clockNow().Add(-49*time.Hour)) + `- id: b
  title: Upgrade
  affects: [{group: Nodes, name: API}, {group: Nodes, name: today}]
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
	expectReport(t, check(notices, "--offline"), 0, append(offline, "The settings load: 1 group, 1 warning.")...)
	expectReport(t, check(notices), 0, append(offline, `group "Nodes"`, "  status page: ",
		`  warning: "rows" lists "typo", but no series has that name, so nothing is hidden`,
		`  warning: NOTICES_FILE, line 6, notice "b": the name "API" matches no row; that is a title, so write "a"`,
		"/health would be served: 1 row, 3 warnings.")...)
	for _, args := range [][]string{nil, {"--offline"}} {
		expectExit(t, check(strings.Replace(notices, "04:00", "01:00", 1), args...), 2, `NOTICES_FILE, line 9, notice "b": end: `)
	}
}

func TestThePagesAddressGivesAbsoluteLinksAndAFeedOfItsOwn(t *testing.T) {
	t.Parallel()
	file, feedIDs := "NOTICES_FILE="+tempFile(t, incident("Errors", clockNow())), map[string]bool{}
	for address, base := range map[string]string{"": "./", "https://example.com/status": "https://example.com/status/", "https://other.example.com/": "https://other.example.com/"} {
		s := startService(t, unusedStore, groups("Nodes", nodeQuery), withPage, file, "PAGE_URL="+address)
		feed := string(s.get("/feed.atom").body)
		expectText(t, feed, `href="`+base+`"`, `href="`+base+`#notice-a"`)
		feedIDs[strings.Split(feed, "id>")[1]] = true
		if expectText(t, string(s.get("/api/v2/summary.json").body), `"url":"`+address+`"`); address != "" {
			expectText(t, string(s.get("/api/v2/summary.json").body), `"shortlink":"`+base+`#notice-a"`)
			expectText(t, string(s.get("/").body), ">"+base+"feed.atom</a>")
		}
	}
	expectEqual(t, len(feedIDs), 3)
}
