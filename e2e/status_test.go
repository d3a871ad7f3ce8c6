package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const withPage = "STATUS_PAGE=true"

type apiStatus struct {
	GeneratedAt, Start time.Time
	Stale              bool
	Days               int
	Status             string
	Groups             []struct {
		Header string
		Rows   []apiRow
		Stale  bool
	}
}

type apiRow struct {
	Name, Status  string
	Uptime, Today any
	DaysWithData  int
	Values        []any
	OutOfRange    bool

	Availability any
	ObservedSecs int
	Since        *time.Time
	Retired      bool
	Title        string
	Maintenance  bool
}

type apiOutages struct {
	Truncated bool
	Outages   []apiOutage
}

type apiOutage struct {
	Group, Name  string
	Start        time.Time
	End          *time.Time
	DowntimeSecs int
	SilentSince  *time.Time
	PlannedSecs  int
}

func (s service) get(path string, headers ...string) response {
	s.t.Helper()
	return request(s.t, http.MethodGet, s.URL+path, headers...)
}

// awaitJSON returns the first 200 that fits, and refuses a field that T does not have.
func awaitJSON[T any](s service, path string, fits func(T) bool) (got T) {
	s.t.Helper()
	err := testbed.Poll(patiently(s.t), func() (bool, error) {
		reply := s.get(path)
		if reply.status != http.StatusOK {
			return false, nil
		}
		got = *new(T)
		decoder := json.NewDecoder(bytes.NewReader(reply.body))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&got)
		return fits == nil || fits(got), err
	})
	if err != nil {
		s.t.Fatalf("%s: %v; last got %+v", path, err, got)
	}
	return got
}

// awaitWholePage waits until the past has been fetched, and each group has its states.
func (s service) awaitWholePage() {
	s.t.Helper()
	var last response
	err := testbed.Poll(patiently(s.t), func() (bool, error) {
		last = s.get("/")
		return bytes.Contains(last.body, []byte(`id="outages"`)) && !bytes.Contains(last.body, []byte("could not all be fetched")), nil
	})
	if err != nil {
		s.t.Fatalf("the page never became whole: %v", err)
	}
}

func (s service) status() apiStatus {
	s.t.Helper()
	s.awaitWholePage()
	return awaitJSON[apiStatus](s, "/api/status", nil)
}

func (s service) outages() apiOutages {
	s.t.Helper()
	s.awaitWholePage()
	return awaitJSON[apiOutages](s, "/api/outages", nil)
}

func expectEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func constant(value float64) func(int) float64 { return func(int) float64 { return value } }

func objects(groups ...map[string]any) string {
	text, _ := json.Marshal(groups)
	return "GROUPS=" + string(text)
}

func TestStatesUptimeAndOutages(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	yesterday, hourAgo := l.today-1440, (l.now-60)/5*5
	gap := l.series("up node=gap", yesterday, upExcept(yesterday+60, yesterday+120))
	gap.Timestamps, gap.Values = slices.Delete(gap.Timestamps, 80, 100), slices.Delete(gap.Values, 80, 100)
	store := storeWith(t,
		l.series("up node=one-minute", 0, upExcept(5000, 5001)),
		l.series("up node=37-minutes", yesterday-1440, upExcept(yesterday-18, yesterday+19)),
		gap,
		minutely("up node=stopped", l.start, yesterday-10, yesterday, constant(1)),
		l.series("up node=new", l.today, constant(1)),
		l.series("up node=at-target", yesterday, constant(0.999)),
		l.series("live node=down", yesterday, upExcept(hourAgo, l.now+10)),
		l.series("live node=degraded", hourAgo, constant(0.75)),
		minutely("live node=silent", l.start, yesterday, hourAgo, constant(1)),
	)
	s := startService(t, store.URL, withPage, groups("Past", nodeQuery, "Live", "avg by (node) (avg_over_time(live[1d]))"))
	got := s.status()
	if !got.Start.Equal(l.start) || got.Days != 30 || got.Stale || got.Status != "down" || got.GeneratedAt.Before(l.at(l.now)) {
		t.Errorf("got %+v", got)
	}
	past := got.Groups[0].Rows
	slices.SortFunc(past, func(a, b apiRow) int { return strings.Compare(a.Name, b.Name) })
	sofar := past[3].ObservedSecs // of today; a minute may have been completed meanwhile
	if extra := sofar - 60*(l.now-l.today); extra < 0 || extra > 120 {
		t.Errorf("today has %d s", sofar)
	}
	available := func(downtime, observed int) float64 { return 1 - float64(downtime)/float64(observed) }
	expectEqual(t, past, []apiRow{
		{"37-minutes", "operational", 1 - 37.0/2880, 1.0, 2, row(nil, map[int]any{28: 1 - 18.0/1440, 29: 1 - 19.0/1440}), false,
			available(2220, 2*86400+sofar), 2*86400 + sofar, nil, false, "37-minutes", false},
		{"at-target", "operational", 0.999, 0.999, 1, row(nil, map[int]any{29: 0.999}), false, 0.999, 86400 + sofar, nil, false, "at-target", false},
		{"gap", "operational", 1 - 40.0/1420, 1.0, 1, row(nil, map[int]any{29: 1 - 40.0/1420}), false, available(2400, 85200+sofar), 85200 + sofar, nil, false, "gap", false},
		{"new", "operational", nil, 1.0, 0, row(nil, nil), false, 1.0, sofar, nil, false, "new", false},
		{"one-minute", "operational", 1 - 1.0/43200, 1.0, 30, row(1.0, map[int]any{3: 1 - 1.0/1440}), false, available(60, 30*86400+sofar), 30*86400 + sofar, nil, false, "one-minute", false},
		{"stopped", "unknown", 1.0, nil, 1, row(nil, map[int]any{28: 1.0}), false, 1.0, 600, nil, true, "stopped", false},
	})
	states := map[string]string{}
	for _, r := range got.Groups[1].Rows {
		states[r.Name] = r.Status
	}
	expectEqual(t, states, map[string]string{"down": "down", "degraded": "degraded", "silent": "unknown"})

	outages := s.outages()
	open := outages.Outages[1].DowntimeSecs
	if extra := open - 60*(l.now-hourAgo); extra < 0 || extra > 120 {
		t.Errorf("the open outage has %d s", open)
	}
	expectEqual(t, outages, apiOutages{false, []apiOutage{
		{"Live", "degraded", l.at(hourAgo), nil, open / 4, nil, 0},
		{"Live", "down", l.at(hourAgo), nil, open, nil, 0},
		{"Past", "gap", l.at(yesterday + 60), new(l.at(yesterday + 120)), 2400, nil, 0},
		{"Past", "37-minutes", l.at(yesterday - 18), new(l.at(yesterday + 19)), 2220, nil, 0},
		{"Past", "one-minute", l.at(5000), new(l.at(5001)), 60, nil, 0},
	}})
	html := string(s.get("/").body)
	expectText(t, html, "Outage in progress", "1 down", "1 unknown", "1 retired row", ">99.99%<", ">99.90%<", "over 30 days", "37 min<small>downtime")
	if strings.Index(html, ">down</bdi>") > strings.Index(html, ">degraded</bdi>") || strings.Contains(s.Stdout(), "WARN") {
		t.Error("want the worst row first, and no warning")
	}
}

// Every other test runs in the past, where the store treats the latest minutes like any others.
func TestAnOutageOfNowIsSeenByTheRealClock(t *testing.T) {
	t.Parallel()
	start := time.Now().Truncate(time.Minute).Add(-2 * time.Hour)
	store := storeWith(t, minutely("up node=a", start, 0, 130, upExcept(100, 130)), minutely("up node=b", start, 0, 130, constant(1)))
	s := startService(t, store.URL, withPage, groups("Nodes", nodeQuery), "STATUS_REFRESH_SECS=1", realClock)
	awaitJSON(s, "/api/status", func(got apiStatus) bool {
		rows := got.Groups[0].Rows
		return got.Status == "down" && len(rows) == 2 && rows[0].Status != rows[1].Status
	})
	awaitJSON(s, "/api/outages", func(got apiOutages) bool {
		return len(got.Outages) == 1 && got.Outages[0].Start.Equal(start.Add(100*time.Minute)) && got.Outages[0].End == nil
	})
}

func TestOnlySoundQueriesGiveMoreThanHistory(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	yesterday := l.today - 1440
	store := storeWith(t,
		l.series("up node=a", yesterday, upExcept(yesterday+600, yesterday+630)),
		l.series("twin host=a", yesterday, constant(0)),
		l.series("odd node=percent", yesterday, constant(99.5)), l.series("odd node=negative", yesterday, constant(-0.2)),
	)
	const fixed, ratio = "sum by (node) (sum_over_time(up[1d])) / 1440", "sum by (node) (sum_over_time(up[1d])) / sum by (node) (count_over_time(up[1d]))"
	all := objects(
		map[string]any{"header": "Fixed", "query": fixed},
		map[string]any{"header": "Subquery", "query": "avg by (node) (avg_over_time((up default 0)[1d:5m]))"},
		map[string]any{"header": "Current", "query": fixed, "current": "min by (node) (min_over_time(up[1h])) # the worst", "window": "1h"},
		map[string]any{"header": "Ratio", "query": ratio, "window": "30s", "target": 0.5},
		map[string]any{"header": "Twins", "query": nodeQuery + " or avg by (host) (avg_over_time(twin[1d]))"},
		map[string]any{"header": "Odd", "query": "sort(avg by (node) (avg_over_time(odd[1d])))"},
		map[string]any{"header": "Infinite", "query": nodeQuery + " / 0"},
	)
	s := startService(t, store.URL, withPage, all)
	var got []string
	for _, g := range s.status().Groups {
		for _, r := range g.Rows {
			got = append(got, fmt.Sprintf("%s %s %.3v %.3v %v %v", g.Header, r.Status, r.Values[29], r.Today, r.DaysWithData, r.OutOfRange))
		}
	}
	slices.Sort(got)
	expectEqual(t, got, []string{
		"Current operational 0.979 <nil> 1 false",
		"Fixed unknown 0.979 <nil> 1 false",
		"Infinite unknown <nil> <nil> 0 true",
		"Odd unknown -0.2 -0.2 0 true",
		"Odd unknown 99.5 99.5 0 true",
		"Ratio operational 0.979 1 1 false",
		"Subquery operational 0.979 1 30 false",
		"Twins unknown 0 <nil> 1 false",
		"Twins unknown 0.979 <nil> 1 false",
	})
	expectEqual(t, s.outages().Outages, []apiOutage{
		{"Subquery", "a", l.at(yesterday + 600), new(l.at(yesterday + 630)), 1800, nil, 0},
		{"Current", "a", l.at(yesterday + 600), new(l.at(yesterday + 660)), 3600, nil, 0},
		{"Ratio", "a", l.at(yesterday + 600).Add(-30 * time.Second), new(l.at(yesterday + 630).Add(-30 * time.Second)), 1800, nil, 0},
	})
	expectText(t, string(s.get("/").body), "99.5 (out of range)", "-0.2 (out of range)", "History only", "name is not unique", "lasted about 1 h")

	report := run(t, []string{"METRICS_URL=" + store.URL, all, withPage}, serviceProgram, "check")
	expectText(t, report.stdout, `"Fixed" (#1): the status page shows history alone`, "a fixed denominator", `"default" also fills the time before a row existed`,
		"  status page: history alone\n", "  status page: today is unknown, 1 value for now\n", "  status page: 2 values for today, 2 values for now\n",
		`the window of 30s seems shorter than the time between samples: row "a" has a value in only 1440 of 2880 windows`)
	if count := strings.Count(report.stdout, "seems shorter"); count != 1 || report.code != 0 {
		t.Errorf("want exit 0 and one window that is too short; got %+v", report)
	}
}

func TestCheckWarnsAboutHourlySamplesInTheDefaultWindow(t *testing.T) {
	t.Parallel()
	store := storeWith(t, hourly("up", node("a"), oldestDay(), dayRange(0, 30)))
	got := run(t, []string{"METRICS_URL=" + store.URL, withPage, objects(
		map[string]any{"header": "A", "query": nodeQuery},
		map[string]any{"header": "B", "query": nodeQuery, "window": "1h"},
		map[string]any{"header": "C", "query": nodeQuery, "current": "avg by (typo) (avg_over_time(up[1d]))", "window": "1d"},
	)}, serviceProgram, "check")
	expectReport(t, got, 0,
		`group "A"`, "  status page: ", `  warning: the window of 5m seems shorter than the time between samples: row "a" has a value in only 24 of 288`,
		`group "B"`, "  status page: ",
		`group "C"`, "  status page: 1 value for today, now is unknown", "  warning: the status page's query for now fails: a series has no label",
		"/health would be served")
}

func TestCheckExplainsABadCurrentQuery(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := storeWith(t, l.series("up node=a zone=z", l.today-1440, constant(1)))
	for current, want := range map[string]string{
		"avg by (node) (avg_over_time(typo[5m]))":     "has no value in a whole day; check its metric's name",
		"100 * avg by (node) (avg_over_time(up[5m]))": `row "a" is 100 now`,
		"avg by (zone) (avg_over_time(up[5m]))":       `others do, such as "z"`,
		"avg by (node) (avg_over_time(up[1m]))":       "reads less than the group's window of 5m",
	} {
		group := objects(map[string]any{"header": "A", "query": nodeQuery, "current": current})
		expectText(t, run(t, []string{"METRICS_URL=" + store.URL, withPage, group}, serviceProgram, "check").stdout, want)
	}
}

// isHistory reports whether a request is a group's daily query, from the core or from the status page.
func isHistory(r *http.Request) bool {
	return r.Form.Get("step") == "86400" && r.Form.Get("start") != r.Form.Get("end") && !isTimesWithData(r)
}

// isTimesWithData reports whether a request is the status page's search for gaps.
func isTimesWithData(r *http.Request) bool {
	return strings.HasPrefix(r.Form.Get("query"), "count_over_time((")
}

func onlyExtras(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isHistory(r) {
			store.ServeHTTP(w, r)
		} else {
			f(w, r, store)
		}
	}
}

func publicPaths() []string {
	return append([]string{
		"/", "/feed.atom", "/badge.svg", "/api/status", "/api/outages", "/api/notices", "/api/v2/incidents.json",
		"/api/v2/scheduled-maintenances.json", "/api/v2/scheduled-maintenances/upcoming.json", "/api/v2/scheduled-maintenances/active.json",
	}, statePaths()...)
}

// requestedPaths returns one of each kind of document that is rendered on request, for a row of the group Nodes.
func requestedPaths(name string) []string {
	row, yesterday := "?group=Nodes&name="+url.QueryEscape(name), "&day="+clockNow().AddDate(0, 0, -1).Format(time.DateOnly)
	return []string{"/?q=" + url.QueryEscape(name), "/row" + row, "/row" + row + yesterday, "/day?group=Nodes" + yesterday, "/api/outages" + row, "/api/report", "/report.csv"}
}

// statePaths returns the routes that have nothing to say unless a state is known, or a notice is open.
func statePaths() []string {
	return []string{"/api/v2/summary.json", "/api/v2/status.json", "/api/v2/components.json", "/api/v2/incidents/unresolved.json"}
}

func TestThePageThroughFailures(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	hourAgo := (l.now - 60) / 5 * 5
	store := storeWith(t, l.series("up node=a", l.today-1440, upExcept(hourAgo, l.now+10)), l.series("up node=new", l.today, constant(1)))
	front := startProxy(t, store)
	const upstreamText = "internal-host-7 says no"
	front.inject(answering(http.StatusBadGateway, upstreamText))
	s := startService(t, front.URL, withPage, withAdmin, groups("Nodes", nodeQuery), "STATUS_REFRESH_SECS=1")
	expectPage := func(unavailable []string, parts ...string) {
		t.Helper()
		expectText(t, string(s.get("/").body), parts...)
		for _, path := range publicPaths() {
			got := s.get(path)
			if (got.status == http.StatusServiceUnavailable) != slices.Contains(unavailable, path) {
				t.Errorf("%s is %d", path, got.status)
			}
			expectHeaders(t, got, "Access-Control-Allow-Origin", pageOrigin)
			expectNoSecret(t, string(got.body), upstreamText, "avg_over_time", "127.0.0.1")
		}
	}
	s.awaitRefreshes(1)
	s.expectProbe("/readyz", http.StatusOK, "ok")
	expectPage(append(statePaths(), "/api/status", "/api/outages", "/api/v2/incidents.json"), "No data yet")
	expectText(t, string(s.get("/badge.svg?group=Nodes&name=a").body), "<title>a: unknown, no data", "unknown · no data")

	front.heal()
	fresh := s.status().Groups[0].Rows[0]
	expectPage(nil, "Outage in progress", "ongoing")
	expectUnknownStates := func(got apiStatus) {
		t.Helper()
		var rows []apiRow
		for _, r := range got.Groups[0].Rows {
			rows = append(rows, apiRow{Name: r.Name, Status: r.Status, Today: r.Today, Values: r.Values, Since: r.Since})
		}
		expectEqual(t, rows, []apiRow{{Name: "a", Status: "unknown", Values: fresh.Values, Since: new(l.at(hourAgo))}, {Name: "new", Status: "unknown", Values: row(nil, nil)}})
	}

	front.inject(onlyExtras(answering(http.StatusUnprocessableEntity, upstreamText)))
	s.awaitLog(`group "Nodes" (#1): the query for now: `, upstreamText)
	got := awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.Status == "unknown" && got.Groups[0].Rows[0].Today == nil })
	expectUnknownStates(got)
	expectPage(statePaths(), "Current state unknown", "end unknown", "could not all be fetched")
	if outages := awaitJSON[apiOutages](s, "/api/outages", nil); got.Stale || !outages.Truncated || len(outages.Outages) != 1 || s.health().status != http.StatusOK {
		t.Errorf("want fresh history and the outage that was known; got %+v and %+v", got, outages)
	}

	front.heal()
	awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.Status == "down" })
	_ = store.Stop(os.Kill)
	got = awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.Stale })
	expectUnknownStates(got)
	expectPage(statePaths(), "Current state unknown", "stale: it has not been refreshed since <time")
	expectError(t, s.health(), http.StatusServiceUnavailable, "health data unavailable")
}

func TestAStalledStatusLoopHoldsBackReadinessButNotHealth(t *testing.T) {
	t.Parallel()
	front, resume := startProxy(t, sharedStore()), make(chan struct{})
	front.inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		select {
		case <-resume:
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	s := startService(t, front.URL, withPage, withAdmin, groups("Nodes", nodeQuery), "QUERY_TIMEOUT_SECS=3600")
	s.awaitRefreshes(3)
	s.awaitHealth()
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "the first round of the status page")
	close(resume)
	s.awaitReady()
	if got := s.get("/api/status"); got.status != http.StatusOK {
		t.Errorf("ready, but /api/status is %d", got.status)
	}
}

func TestWhatTheStoreIsAsked(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	front := startProxy(t, storeWith(t, l.series("up node=a", l.today-1440, constant(1))))
	var mu sync.Mutex
	extras := map[string]int{} // by start
	front.inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		mu.Lock()
		extras[r.Form.Get("start")]++
		mu.Unlock()
		store.ServeHTTP(w, r)
	}))
	asked := func() (all, oldest int) {
		mu.Lock()
		defer mu.Unlock()
		for _, count := range extras {
			all += count
		}
		return all, extras[fmt.Sprint(l.at(1440).Unix())]
	}

	off := startService(t, front.URL, groups("Nodes", nodeQuery))
	off.awaitRefreshes(2)
	for _, path := range publicPaths() {
		expectError(t, off.get(path), http.StatusNotFound, "not found")
	}
	if all, _ := asked(); all > 0 {
		t.Errorf("%d extra queries with the page off", all)
	}

	quiet := startService(t, front.URL, groups("Nodes", nodeQuery), withPage, withAdmin, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	quiet.awaitReady()
	before, _ := asked()
	for _, path := range append(publicPaths(), "/badge.svg?group=Nodes&name=a", "/badge.svg?name=other") {
		quiet.get(path)
	}
	if all, _ := asked(); all != before || !bytes.Equal(quiet.health().body, off.health().body) {
		t.Errorf("requests caused %d queries, or /health differs with the page on", all-before)
	}

	busy := startService(t, front.URL, groups("Nodes", nodeQuery), withPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=1")
	first := busy.status().GeneratedAt
	awaitJSON(busy, "/api/status", func(got apiStatus) bool { return got.GeneratedAt.Sub(first) >= 2*time.Second })
	if _, oldest := asked(); oldest != 2 {
		t.Errorf("two replicas fetched the oldest day %d times", oldest)
	}
}

func TestAFlappingFleetsListIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	var fleet []testbed.Series
	for n := range 8 {
		fleet = append(fleet, minutely(fmt.Sprint("up node=", n), l.start, l.today-1440, l.today, func(m int) float64 { return float64(m / 5 % 2) }))
	}
	s := startService(t, storeWith(t, fleet...).URL, withPage, groups("Nodes", nodeQuery))
	got := s.outages()
	if !got.Truncated || len(got.Outages) != 1000 || !got.Outages[0].Start.Equal(l.at(l.today-10)) || !got.Outages[999].Start.Equal(l.at(l.today-1250)) {
		t.Errorf("truncated is %v with %d outages", got.Truncated, len(got.Outages))
	}
	expectText(t, string(s.get("/").body), "This list is cut", "the newest 1,000 outages")
}
