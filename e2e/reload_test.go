package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	nodesEntry = "- {header: Nodes, query: '" + nodeQuery + "'}\n"
	jobsEntry  = "- {header: Jobs, query: 'avg by (job) (avg_over_time(probe_success[1d]))'}\n"
)

// reloadable is a service with a page, whose groups are in a file. Only a reload makes it ask the store again.
type reloadable struct {
	service
	front      *proxy
	groupsFile string
}

func startReloadable(t *testing.T, content string, more ...string) reloadable {
	t.Helper()
	l := newTimeline()
	front := startProxy(t, storeWith(t, l.series("up node=a", l.today-1440, upExcept(l.today-99, l.today-9)), l.series("probe_success job=j", l.today-1440, constant(1))))
	file := tempFile(t, content)
	s := startService(t, front.URL, append([]string{"GROUPS_FILE=" + file, withPage, withAdmin, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600"}, more...)...)
	return reloadable{s, front, file}
}

func (s service) reloads() []logLine {
	return slices.DeleteFunc(s.log(), func(line logLine) bool { return line.Msg != "reload" })
}

// reload sends SIGHUP, and returns the log's next line about a reload.
func (s service) reload() logLine {
	s.t.Helper()
	before := len(s.reloads())
	s.Signal(syscall.SIGHUP)
	must(s.t, testbed.Poll(patiently(s.t), func() (bool, error) { return len(s.reloads()) > before, nil }))
	return s.reloads()[before]
}

func (s reloadable) reloadWith(content string) logLine {
	s.t.Helper()
	replaceFile(s.t, s.groupsFile, content)
	return s.reload()
}

func TestAReloadAfterTheBinaryHasGone(t *testing.T) {
	t.Parallel()
	installed, err := exec.LookPath(plainProgram)
	must(t, err)
	binary, groupsFile := filepath.Join(t.TempDir(), serviceProgram), tempFile(t, nodesEntry)
	must(t, os.Link(installed, binary))
	s := startWrapped(t, settings(sharedStore().URL, "GROUPS_FILE="+groupsFile), binary)
	must(t, os.Remove(binary))
	replaceFile(t, groupsFile, jobsEntry)
	expectEqual(t, s.reload().Result, "success")
	expectEqual(t, decode(t, s.health().body).Groups[0].Header, "Jobs")
	if runtime.GOOS == "linux" {
		must(t, os.WriteFile(binary, []byte("#!/bin/sh\nexit 1\n"), 0o700))
		expectEqual(t, s.reload().Result, "success")
	}
	replaceFile(t, groupsFile, "[]")
	expectText(t, s.reload().Error, "the list of groups is empty")
}

// expectGroups checks the headers in /health, and waits until the page has the same, each with a row that is operational.
func (s service) expectGroups(want ...string) {
	s.t.Helper()
	var got []string
	for _, group := range decode(s.t, s.health().body).Groups {
		got = append(got, group.Header)
	}
	expectEqual(s.t, got, want)
	awaitJSON(s, "/api/status", func(page apiStatus) bool {
		got = nil
		for _, group := range page.Groups {
			if len(group.Rows) == 1 && group.Rows[0].Status == "operational" && group.Rows[0].Uptime != nil {
				got = append(got, group.Header)
			}
		}
		return len(page.Groups) == len(want) && slices.Equal(got, want)
	})
}

func (s service) expectReloadGauge(value int) {
	s.t.Helper()
	expectText(s.t, string(s.admin("/metrics").body), fmt.Sprintf("\ncluster_health_last_reload_successful %d\n", value))
}

func TestAReloadChangesTheGroupsAndDropsNoRequest(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, nodesEntry, withOldNotice(t))
	s.awaitReady()
	s.expectReloadGauge(1)
	outages, traffic := s.outages(), startLoad(s.service, nil)
	expectEqual(t, len(outages.Outages), 1)

	// The store keeps the new group's days back, and notes what it is asked about the old one.
	var askedOfOld sync.Map
	arrived, release := make(chan struct{}, 8), make(chan struct{})
	s.front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if !strings.Contains(r.Form.Get("query"), "probe_success") {
			askedOfOld.Store(r, true)
		} else if isHistory(r) {
			arrived <- struct{}{}
			<-release
		}
		store.ServeHTTP(w, r)
	})
	replaceFile(t, s.groupsFile, jobsEntry+nodesEntry)
	s.Signal(syscall.SIGHUP)
	<-arrived
	awaitRise(t, &traffic.served, 20)
	s.expectGroups("Nodes")
	close(release)
	must(t, testbed.Poll(patiently(t), func() (bool, error) { return len(s.reloads()) > 0, nil }))
	s.expectGroups("Jobs", "Nodes")
	expectEqual(t, s.outages(), outages)
	dailyQueries := 0
	for key := range askedOfOld.Range {
		var start, end int64
		r := key.(*http.Request)
		_, err := fmt.Sscan(r.Form.Get("start")+" "+r.Form.Get("end"), &start, &end)
		must(t, err)
		if isHistory(r) {
			dailyQueries++ // The core sends one.
		}
		if dailyQueries > 1 || !isHistory(r) && end-start > 3600 {
			t.Errorf("the group that has only moved was read anew: %v", r.Form)
		}
	}

	expectEqual(t, s.reloadWith(jobsEntry).Result, "success")
	s.expectGroups("Jobs")
	s.awaitLog(`notice "n": no group has the header "Nodes"`)
	metrics := string(s.admin("/metrics").body)
	expectText(t, metrics, `cluster_health_group_rows{group="Jobs",position="1"} 1`, `cluster_health_group_failures_total{group="Jobs",position="1"} 0`)
	expectEqual(t, regexp.MustCompile(`.*"Nodes".*`).FindString(metrics), "")
	expectEqual(t, traffic.refused.Load(), int64(0))
}

func TestAReloadThatFailsLeavesTheOldGroupsRunning(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, nodesEntry)
	s.awaitReady()
	traffic := startLoad(s.service, s.health().body)
	s.front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "forbidden") {
			asking("query", "(")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	for content, cause := range map[string]string{
		"":                      "GROUPS_FILE: the list of groups is empty",
		nodesEntry + "- {head":  "GROUPS_FILE: ",
		nodesEntry + nodesEntry: "an earlier group has this header",
		nodesEntry + "- [Slow, '" + slowToParse() + "']":                               `line 2, group "Slow" (#2): the query takes over 2 s to parse`,
		nodesEntry + "- [Bad, 'avg by (job) (avg_over_time(forbidden[1d]))']":          `group "Bad" (#2): the store answered HTTP 4`,
		nodesEntry + "- [Bad, 'avg(avg_over_time(up[1d]))']":                           `group "Bad" (#2): a series has no label`,
		strings.Replace(nodesEntry, "}", ", current: 'avg by (node) (forbidden)'}", 1): `group "Nodes" (#1): the query for now: `,
	} {
		got := s.reloadWith(content)
		expectEqual(t, got.Level+" "+got.Result, "ERROR failure")
		expectText(t, got.Error, cause)
		s.expectReloadGauge(0)
		s.expectGroups("Nodes")
	}
	must(t, os.Remove(s.groupsFile))
	expectText(t, s.reload().Error, "cannot be read")
	s.expectProbe("/readyz", http.StatusOK, "ok")
	expectText(t, string(s.admin("/metrics").body), `cluster_health_refreshes_total{result="failure"} 0`)

	expectEqual(t, s.reloadWith(nodesEntry).Result, "success")
	s.expectReloadGauge(1)
	expectEqual(t, traffic.refused.Load(), int64(0))
}

func TestAReloadMendsAServiceThatBeganWithABadQuery(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, "- [Nodes, 'avg(avg_over_time(up[1d]))']")
	s.expectFailure("a series has no label and needs exactly one; it has data")
	expectEqual(t, s.reloadWith(nodesEntry).Result, "success")
	s.awaitReady()
	s.expectGroups("Nodes")
}

func TestAReloadWaitsForAStoreThatIsDown(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, nodesEntry)
	s.awaitReady()
	s.front.inject(answering(http.StatusBadGateway, ""))
	got := s.reloadWith(nodesEntry + jobsEntry)
	expectText(t, got.Level+" "+got.Result+" "+got.Error, "WARN waiting group ", "HTTP 502")
	s.expectReloadGauge(0)
	s.expectGroups("Nodes")

	replaceFile(t, s.groupsFile, "an edit that no signal has followed")
	s.front.heal()
	_, err := s.Await(patiently(t), `"msg":"reload","result":"success"`)
	must(t, err)
	s.expectReloadGauge(1)
	s.expectGroups("Nodes", "Jobs")
}

func TestAReloadThatIsToldToWaitDoesNotHoldUpTheOldGroups(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, nodesEntry, "REFRESH_SECS=1")
	s.awaitReady()
	traffic := startLoad(s.service, s.health().body)
	s.front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "probe_success") {
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	tryReload := func(content, logged string) {
		replaceFile(t, s.groupsFile, content)
		s.Signal(syscall.SIGHUP)
		s.awaitLog(logged)
	}
	tryReload(strings.Replace(nodesEntry, "}", ", current: 'avg by (node) (avg_over_time(probe_success[5m]))'}", 1), `group "Nodes" (#1): the query for now`)
	tryReload(nodesEntry+jobsEntry, `group "Jobs" (#2)`)
	s.awaitRefreshes(2)
	for _, line := range s.reloads() {
		expectEqual(t, line.Result, "waiting")
	}
	expectEqual(t, traffic.refused.Load(), int64(0))
}

func TestAReloadOfTextsKeepsThePastAndOfATargetDoesNot(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, nodesEntry)
	s.awaitReady()
	expectEqual(t, len(s.outages().Outages), 1)
	// The page's own queries fail from now on, so it has only what it remembers.
	s.front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") == nodeQuery {
			store.ServeHTTP(w, r)
		} else {
			asking("query", "(")(w, r, store)
		}
	})
	pageWith := func(keys, text string) (page string) {
		expectEqual(t, s.reloadWith(strings.Replace(nodesEntry, "}", ", "+keys+"}", 1)).Result, "success")
		must(t, testbed.Poll(patiently(t), func() (bool, error) {
			page = string(s.get("/").body)
			return strings.Contains(page, text), nil
		}))
		return page
	}
	pageWith("description: One, rows: [{name: a, title: Alpha}]", "Alpha")
	expectEqual(t, len(s.outages().Outages), 1)
	expectText(t, pageWith("description: Second, rows: [{name: a, target: 0.5}]", "Second"), "could not all be fetched")
}

func TestAReloadChangesTheLogoAndStyleWithoutTheStore(t *testing.T) {
	t.Parallel()
	logoFile, cssFile, noticesFile := tempFile(t, logo), tempFile(t, "h1 { color: red }"), tempFile(t, "")
	s := startReloadable(t, nodesEntry, "PAGE_LOGO_FILE="+logoFile, "PAGE_CSS_FILE="+cssFile, "NOTICES_FILE="+noticesFile)
	s.awaitReady()
	s.front.inject(answering(http.StatusBadGateway, ""))
	replaceFile(t, noticesFile, "no list")
	replaceFile(t, cssFile, "h1 { color: teal }")
	replaceFile(t, logoFile, "no image")
	expectText(t, s.reload().Error, "PAGE_LOGO_FILE: ", "is no image")
	expectText(t, string(s.get("/").body), "color: red")

	replaceFile(t, logoFile, logo+"\n")
	expectEqual(t, s.reload().Result, "success")
	must(t, testbed.Poll(patiently(t), func() (bool, error) { return string(s.get("/logo").body) == logo+"\n", nil }))
	for _, path := range []string{"/", "/row?group=Nodes&name=a", "/absent"} {
		got := s.get(path, "Accept", "text/html")
		style := regexp.MustCompile(`(?s)<style>(.*?)</style>`).FindSubmatch(got.body)[1]
		sum := sha256.Sum256(style)
		expectText(t, string(style), "color: teal", fmt.Sprintf("logo %x", crc32.ChecksumIEEE([]byte(logo+"\n"))))
		expectText(t, got.header.Get("Content-Security-Policy"), base64.StdEncoding.EncodeToString(sum[:]))
	}
	s.expectGroups("Nodes")
}

func TestAReloadWithoutThePageOrAFile(t *testing.T) {
	t.Parallel()
	file := tempFile(t, nodesEntry)
	s := startService(t, sharedStore().URL, "GROUPS_FILE="+file)
	replaceFile(t, file, "- [Hosts, '"+nodeQuery+"']")
	expectEqual(t, s.reload().Result, "success")
	s.awaitRefreshes(2)
	expectEqual(t, decode(t, s.health().body).Groups[0].Header, "Hosts")

	s = startService(t, sharedStore().URL, groups("Nodes", nodeQuery))
	expectEqual(t, s.reload().Result, "success")
	s.awaitHealth()
}
