package page

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestNoticesShowAndChangeWhileTheStoreHangs(t *testing.T) {
	t.Parallel()
	// The folder has the layout of a mounted ConfigMap, in which an update replaces only the link ..data.
	dir := t.TempDir()
	version := 0
	update := func(content string) {
		version++
		folder := fmt.Sprint("..", version)
		e2e.Must(t, os.Mkdir(filepath.Join(dir, folder), 0o700))
		e2e.ReplaceFile(t, filepath.Join(dir, folder, "notices.yaml"), content)
		e2e.Must(t, os.Symlink(folder, filepath.Join(dir, "..new")))
		e2e.Must(t, os.Rename(filepath.Join(dir, "..new"), filepath.Join(dir, "..data")))
	}
	now := e2e.Now()
	path := filepath.Join(dir, "notices.yaml")
	update(e2e.Incident("First", now))
	e2e.Must(t, os.Symlink("..data/notices.yaml", path))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	s := e2e.StartService(t, "http://"+silent.Addr().String(), e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, "NOTICES_FILE="+path, "QUERY_TIMEOUT_SECS=3600")

	for _, route := range []string{"/", "/feed.atom", "/api/v2/summary.json", "/api/notices"} {
		e2e.ExpectText(t, string(s.Get(route).Body), "First")
	}
	e2e.ExpectText(t, string(s.Get("/").Body), "Outage in progress", "No measurements are available")
	e2e.ExpectError(t, s.Health(), http.StatusServiceUnavailable, "health data unavailable")

	update(e2e.Incident("Second", now) + "    - {at: 2026-12-06 09:15, status: solved}\n- id: a\n")
	s.AwaitLog("NOTICES_FILE, line 6", "has no offset or zone", "line 7", "is used on line 1 too")
	s.OnAdmin().AwaitText("/metrics", "\ncluster_health_notices_file_faults 5\n")
	e2e.Must(t, os.Remove(filepath.Join(dir, "..data")))
	s.AwaitLog("NOTICES_FILE", "cannot be read")
	e2e.ExpectText(t, string(s.Get("/").Body), "First")

	update(e2e.Incident("Third", now) + "    - {at: " + e2e.Stamp(e2e.Now().Add(2*time.Second)) + ", status: resolved}\n")
	s.AwaitText("/", "Third", "No data yet", "Past incidents")
	s.OnAdmin().AwaitText("/metrics", "\ncluster_health_notices_file_faults 0\n")
	update("")
	time.Sleep(2 * time.Second)
	e2e.ExpectText(t, string(s.Get("/").Body), "Third")
	s.AwaitText("/api/notices", `{"notices":[]}`)
}

func TestAStartWithASlipInTheNotices(t *testing.T) {
	t.Parallel()
	first := e2e.Now().AddDate(0, 0, 1-e2e.Now().Day()).Truncate(e2e.Day).AddDate(0, -1, 0)
	store := e2e.StoreWith(t, e2e.Minutely("up node=a", first.Add(-e2e.Day), 0, int(time.Since(first.Add(-e2e.Day)).Minutes())+10, e2e.Constant(1)))
	const slip = "- {id: b, title: B, updates: [{at: 2026-12-06T09:15:00Z, status: identifed}]}\n"
	file := e2e.TempFile(t, e2e.Incident("Errors", e2e.Now())+slip)
	s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, "NOTICES_FILE="+file, "HISTORY_DAYS=63")
	report := "/api/report?month=" + first.Format("2006-01")
	s.AwaitText("/", "<h2>Outage in progress</h2>", "Errors", "Some notices cannot be shown")
	s.AwaitText(report, `"complete":false`, `"outages":0`)

	e2e.ReplaceFile(t, file, e2e.Incident("Errors", e2e.Now())+strings.Replace(slip, "identifed", "resolved", 1))
	s.AwaitText(report, `"complete":true`)
}

func TestOfThePagesSettingsOnlyHideTouchesHealth(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), e2e.OldestDay(), e2e.DayRange(0, 29), 5), e2e.Hourly("up", e2e.Node("hidden"), e2e.OldestDay(), e2e.DayRange(0, 29)))
	want := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery+` unless label_set(vector(1), "node", "hidden")`)).AwaitHealth().Body
	group := e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "affectsStatus": false, "rows": []map[string]any{
		{"name": "hidden", "hide": true}, {"name": "absent"}, {"name": "a", "title": "A"},
	}})
	e2e.ExpectEqual(t, e2e.StartService(t, store.URL, group).AwaitHealth().Body, want)
	pipe := filepath.Join(t.TempDir(), "pipe") // Reading it never ends.
	e2e.Must(t, syscall.Mkfifo(pipe, 0o600))
	allPlanned := fmt.Sprintf("- {id: a, title: A, maintenance: {start: %s, end: %s}}", e2e.Stamp(e2e.OldestDay()), e2e.Stamp(e2e.Now().Add(e2e.Day)))
	for _, file := range []string{e2e.TempFile(t, allPlanned), e2e.TempFile(t, "- id: ["), "absent", pipe} {
		s := e2e.StartService(t, store.URL, group, e2e.WithPage, "NOTICES_FILE="+file)
		e2e.ExpectEqual(t, s.AwaitHealth().Body, want)
		e2e.ExpectEqual(t, len(s.Status().Groups[0].Rows), 2)
	}
}

func TestThePagesAddressGivesAbsoluteLinksAndAFeedOfItsOwn(t *testing.T) {
	t.Parallel()
	file := "NOTICES_FILE=" + e2e.TempFile(t, e2e.Incident("Errors", e2e.Now()))
	feedIDs := map[string]bool{}
	for address, base := range map[string]string{"": "./", "https://example.com/status": "https://example.com/status/", "https://other.example.com/": "https://other.example.com/"} {
		s := e2e.StartService(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, file, "PAGE_URL="+address)
		feed := string(s.Get("/feed.atom").Body)
		e2e.ExpectText(t, feed, `href="`+base+`"`, `href="`+strings.TrimPrefix(base, "./")+`incidents/a"`)
		feedIDs[strings.Split(feed, "id>")[1]] = true
		e2e.ExpectText(t, string(s.Get("/api/v2/summary.json").Body), `"url":"`+address+`"`)
		if address != "" {
			e2e.ExpectText(t, string(s.Get("/api/v2/summary.json").Body), `"shortlink":"`+base+`incidents/a"`)
			e2e.ExpectText(t, string(s.Get("/subscribe").Body), ">"+base+"feed.atom</a>")
		}
	}
	e2e.ExpectEqual(t, len(feedIDs), 3)
}
