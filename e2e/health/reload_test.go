package health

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

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// reloadable is a service with a page, whose groups are in a file. Only a reload makes it ask the store again.
type reloadable struct {
	e2e.Service
	front      *e2e.Proxy
	groupsFile string
}

func startReloadable(t *testing.T, content string, more ...string) reloadable {
	t.Helper()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, e2e.UpExcept(l.Today-99, l.Today-9)), l.Series("probe_success job=j", l.Today-1440, e2e.Constant(1))))
	file := e2e.TempFile(t, content)
	s := e2e.StartService(t, front.URL, append([]string{"GROUPS_FILE=" + file, e2e.WithPage, e2e.WithAdmin, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600"}, more...)...)
	return reloadable{s, front, file}
}

func (s reloadable) reloadWith(content string) e2e.LogLine {
	s.T.Helper()
	e2e.ReplaceFile(s.T, s.groupsFile, content)
	return s.Reload()
}

func TestAReloadAfterTheBinaryHasGone(t *testing.T) {
	t.Parallel()
	installed, err := exec.LookPath(e2e.PlainProgram)
	e2e.Must(t, err)
	binary := filepath.Join(t.TempDir(), e2e.ServiceProgram)
	groupsFile := e2e.TempFile(t, e2e.NodesEntry)
	e2e.Must(t, os.Link(installed, binary))
	s := e2e.StartWrapped(t, e2e.Settings(e2e.SharedStore().URL, "GROUPS_FILE="+groupsFile), binary)
	e2e.Must(t, os.Remove(binary))
	e2e.ReplaceFile(t, groupsFile, e2e.JobsEntry)
	e2e.ExpectEqual(t, s.Reload().Result, "success")
	e2e.ExpectEqual(t, e2e.Decode(t, s.Health().Body).Groups[0].Header, "Jobs")
	if runtime.GOOS == "linux" {
		e2e.Must(t, os.WriteFile(binary, []byte("#!/bin/sh\nexit 1\n"), 0o700))
		e2e.ExpectEqual(t, s.Reload().Result, "success")
	}
	e2e.ReplaceFile(t, groupsFile, "[]")
	e2e.ExpectText(t, s.Reload().Error, "the list of groups is empty")
}

// expectGroups checks the headers in /health, and waits until the page has the same, each with a row that is operational.
func expectGroups(s e2e.Service, want ...string) {
	s.T.Helper()
	var got []string
	for _, group := range e2e.Decode(s.T, s.Health().Body).Groups {
		got = append(got, group.Header)
	}
	e2e.ExpectEqual(s.T, got, want)
	e2e.AwaitJSON(s, "/api/status", func(page e2e.APIStatus) bool {
		got = nil
		for _, group := range page.Groups {
			if len(group.Rows) == 1 && group.Rows[0].Status == "operational" && group.Rows[0].Uptime != nil {
				got = append(got, group.Header)
			}
		}
		return len(page.Groups) == len(want) && slices.Equal(got, want)
	})
}

func expectReloadGauge(s e2e.Service, value int) {
	s.T.Helper()
	e2e.ExpectText(s.T, string(s.Admin("/metrics").Body), fmt.Sprintf("\ncluster_health_last_reload_successful %d\n", value))
}

func TestAReloadChangesTheGroupsAndDropsNoRequest(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, e2e.NodesEntry, e2e.WithOldNotice(t))
	s.AwaitReady()
	expectReloadGauge(s.Service, 1)
	outages := s.Outages()
	traffic := e2e.StartLoad(s.Service, nil)
	e2e.ExpectEqual(t, len(outages.Outages), 1)

	// The store keeps the new group's days back, and notes what it is asked about the old one.
	var askedOfOld sync.Map
	arrived := make(chan struct{}, 8)
	release := make(chan struct{})
	s.front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if !strings.Contains(r.Form.Get("query"), "probe_success") {
			askedOfOld.Store(r, true)
		} else if e2e.IsHistory(r) {
			arrived <- struct{}{}
			<-release
		}
		store.ServeHTTP(w, r)
	})
	e2e.ReplaceFile(t, s.groupsFile, e2e.JobsEntry+e2e.NodesEntry)
	s.Signal(syscall.SIGHUP)
	<-arrived
	awaitRise(t, &traffic.Served, 20)
	expectGroups(s.Service, "Nodes")
	close(release)
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return len(s.Reloads()) > 0, nil }))
	expectGroups(s.Service, "Jobs", "Nodes")
	e2e.ExpectEqual(t, s.Outages(), outages)
	dailyQueries := 0
	for key := range askedOfOld.Range {
		var start, end int64
		r := key.(*http.Request)
		_, err := fmt.Sscan(r.Form.Get("start")+" "+r.Form.Get("end"), &start, &end)
		e2e.Must(t, err)
		if e2e.IsHistory(r) {
			dailyQueries++ // The core sends one.
		}
		if dailyQueries > 1 || !e2e.IsHistory(r) && end-start > 3600 {
			t.Errorf("the group that has only moved was read anew: %v", r.Form)
		}
	}

	e2e.ExpectEqual(t, s.reloadWith(e2e.JobsEntry).Result, "success")
	expectGroups(s.Service, "Jobs")
	s.AwaitLog(`notice "n": no group has the header "Nodes"`)
	metrics := string(s.Admin("/metrics").Body)
	e2e.ExpectText(t, metrics, `cluster_health_group_rows{group="Jobs",position="1"} 1`, `cluster_health_group_failures_total{group="Jobs",position="1"} 0`)
	e2e.ExpectEqual(t, regexp.MustCompile(`.*"Nodes".*`).FindString(metrics), "")
	e2e.ExpectEqual(t, traffic.Refused.Load(), int64(0))
}

func TestAReloadThatFailsLeavesTheOldGroupsRunning(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, e2e.NodesEntry)
	s.AwaitReady()
	traffic := e2e.StartLoad(s.Service, s.Health().Body)
	s.front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "forbidden") {
			e2e.Asking("query", "(")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	for content, cause := range map[string]string{
		"":                              "GROUPS_FILE: the list of groups is empty",
		e2e.NodesEntry + "- {head":      "GROUPS_FILE: ",
		e2e.NodesEntry + e2e.NodesEntry: "an earlier group has this header",
		e2e.NodesEntry + "- [Slow, '" + e2e.SlowToParse() + "']":                           `line 2, group "Slow" (#2): the query takes over 2 s to parse`,
		e2e.NodesEntry + "- [Bad, 'avg by (job) (avg_over_time(forbidden[1d]))']":          `group "Bad" (#2): the store answered HTTP 4`,
		e2e.NodesEntry + "- [Bad, 'avg(avg_over_time(up[1d]))']":                           `group "Bad" (#2): a series has no label`,
		strings.Replace(e2e.NodesEntry, "}", ", current: 'avg by (node) (forbidden)'}", 1): `group "Nodes" (#1): the query for now: `,
	} {
		got := s.reloadWith(content)
		e2e.ExpectEqual(t, got.Level+" "+got.Result, "ERROR failure")
		e2e.ExpectText(t, got.Error, cause)
		expectReloadGauge(s.Service, 0)
		expectGroups(s.Service, "Nodes")
	}
	e2e.Must(t, os.Remove(s.groupsFile))
	e2e.ExpectText(t, s.Reload().Error, "cannot be read")
	s.ExpectProbe("/readyz", http.StatusOK, "ok")
	e2e.ExpectText(t, string(s.Admin("/metrics").Body), `cluster_health_refreshes_total{result="failure"} 0`)

	e2e.ExpectEqual(t, s.reloadWith(e2e.NodesEntry).Result, "success")
	expectReloadGauge(s.Service, 1)
	e2e.ExpectEqual(t, traffic.Refused.Load(), int64(0))
}

func TestAReloadMendsAServiceThatBeganWithABadQuery(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, "- [Nodes, 'avg(avg_over_time(up[1d]))']")
	s.ExpectFailure("a series has no label and needs exactly one; it has data")
	e2e.ExpectEqual(t, s.reloadWith(e2e.NodesEntry).Result, "success")
	s.AwaitReady()
	expectGroups(s.Service, "Nodes")
}

func TestAReloadWaitsForAStoreThatIsDown(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, e2e.NodesEntry)
	s.AwaitReady()
	s.front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	got := s.reloadWith(e2e.NodesEntry + e2e.JobsEntry)
	e2e.ExpectText(t, got.Level+" "+got.Result+" "+got.Error, "WARN waiting group ", "HTTP 502")
	expectReloadGauge(s.Service, 0)
	expectGroups(s.Service, "Nodes")

	e2e.ReplaceFile(t, s.groupsFile, "an edit that no signal has followed")
	s.front.Heal()
	_, err := s.Await(e2e.Patiently(t), `"msg":"reload","result":"success"`)
	e2e.Must(t, err)
	expectReloadGauge(s.Service, 1)
	expectGroups(s.Service, "Nodes", "Jobs")
}

func TestAReloadThatIsToldToWaitDoesNotHoldUpTheOldGroups(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, e2e.NodesEntry, "REFRESH_SECS=1")
	s.AwaitReady()
	traffic := e2e.StartLoad(s.Service, s.Health().Body)
	s.front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "probe_success") {
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	tryReload := func(content, logged string) {
		e2e.ReplaceFile(t, s.groupsFile, content)
		s.Signal(syscall.SIGHUP)
		s.AwaitLog(logged)
	}
	tryReload(strings.Replace(e2e.NodesEntry, "}", ", current: 'avg by (node) (avg_over_time(probe_success[5m]))'}", 1), `group "Nodes" (#1): the query for now`)
	tryReload(e2e.NodesEntry+e2e.JobsEntry, `group "Jobs" (#2)`)
	s.AwaitRefreshes(2)
	for _, line := range s.Reloads() {
		e2e.ExpectEqual(t, line.Result, "waiting")
	}
	e2e.ExpectEqual(t, traffic.Refused.Load(), int64(0))
}

func TestAReloadOfTextsKeepsThePastAndOfATargetDoesNot(t *testing.T) {
	t.Parallel()
	s := startReloadable(t, e2e.NodesEntry)
	s.AwaitReady()
	e2e.ExpectEqual(t, len(s.Outages().Outages), 1)
	// The page's own queries fail from now on, so it has only what it remembers.
	s.front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") == e2e.NodeQuery {
			store.ServeHTTP(w, r)
		} else {
			e2e.Asking("query", "(")(w, r, store)
		}
	})
	pageWith := func(keys, text string) (page string) {
		e2e.ExpectEqual(t, s.reloadWith(strings.Replace(e2e.NodesEntry, "}", ", "+keys+"}", 1)).Result, "success")
		e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) {
			page = string(s.Get("/").Body)
			return strings.Contains(page, text), nil
		}))
		return page
	}
	pageWith("description: One, rows: [{name: a, title: Alpha}]", "Alpha")
	e2e.ExpectEqual(t, len(s.Outages().Outages), 1)
	e2e.ExpectText(t, pageWith("description: Second, rows: [{name: a, target: 0.5}]", "Second"), "some outages may be missing")
}

func TestAReloadChangesTheLogoAndStyleWithoutTheStore(t *testing.T) {
	t.Parallel()
	logoFile := e2e.TempFile(t, e2e.Logo)
	cssFile := e2e.TempFile(t, "h1 { color: red }")
	noticesFile := e2e.TempFile(t, "")
	s := startReloadable(t, e2e.NodesEntry, "PAGE_LOGO_FILE="+logoFile, "PAGE_CSS_FILE="+cssFile, "NOTICES_FILE="+noticesFile)
	s.AwaitReady()
	s.front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	e2e.ReplaceFile(t, noticesFile, "no list")
	e2e.ReplaceFile(t, cssFile, "h1 { color: teal }")
	e2e.ReplaceFile(t, logoFile, "no image")
	e2e.ExpectText(t, s.Reload().Error, "PAGE_LOGO_FILE: ", "is no image")
	e2e.ExpectText(t, string(s.Get("/").Body), "color: red")

	e2e.ReplaceFile(t, logoFile, e2e.Logo+"\n")
	e2e.ExpectEqual(t, s.Reload().Result, "success")
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return string(s.Get("/logo").Body) == e2e.Logo+"\n", nil }))
	for _, path := range []string{"/", "/row?group=Nodes&name=a", "/absent"} {
		got := s.Get(path, "Accept", "text/html")
		style := regexp.MustCompile(`(?s)<style>(.*?)</style>`).FindSubmatch(got.Body)[1]
		sum := sha256.Sum256(style)
		e2e.ExpectText(t, string(style), "color: teal", fmt.Sprintf("logo %x", crc32.ChecksumIEEE([]byte(e2e.Logo+"\n"))))
		e2e.ExpectText(t, got.Header.Get("Content-Security-Policy"), base64.StdEncoding.EncodeToString(sum[:]))
	}
	expectGroups(s.Service, "Nodes")
}

func TestAReloadWithoutThePageOrAFile(t *testing.T) {
	t.Parallel()
	file := e2e.TempFile(t, e2e.NodesEntry)
	s := e2e.StartService(t, e2e.SharedStore().URL, "GROUPS_FILE="+file)
	e2e.ReplaceFile(t, file, "- [Hosts, '"+e2e.NodeQuery+"']")
	e2e.ExpectEqual(t, s.Reload().Result, "success")
	s.AwaitRefreshes(2)
	e2e.ExpectEqual(t, e2e.Decode(t, s.Health().Body).Groups[0].Header, "Hosts")

	s = e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery))
	e2e.ExpectEqual(t, s.Reload().Result, "success")
	s.AwaitHealth()
}
