package page

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestStatesUptimeAndOutages(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	yesterday := l.Today - 1440
	hourAgo := (l.Now - 60) / 5 * 5
	gap := l.Series("up node=gap", yesterday, e2e.UpExcept(yesterday+60, yesterday+120))
	gap.Timestamps = slices.Delete(gap.Timestamps, 80, 100)
	gap.Values = slices.Delete(gap.Values, 80, 100)
	store := e2e.StoreWith(t,
		l.Series("up node=one-minute", 0, e2e.UpExcept(5000, 5001)),
		l.Series("up node=37-minutes", yesterday-1440, e2e.UpExcept(yesterday-18, yesterday+19)),
		gap,
		e2e.Minutely("up node=stopped", l.Start, yesterday-10, yesterday, e2e.Constant(1)),
		l.Series("up node=new", l.Today, e2e.Constant(1)),
		l.Series("up node=at-target", yesterday, e2e.Constant(0.999)),
		l.Series("live node=down", yesterday, e2e.UpExcept(hourAgo, l.Now+10)),
		l.Series("live node=degraded", hourAgo, e2e.Constant(0.75)),
		e2e.Minutely("live node=silent", l.Start, yesterday, hourAgo, e2e.Constant(1)),
	)
	s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Groups("Past", e2e.NodeQuery, "Live", "avg by (node) (avg_over_time(live[1d]))"))
	got := s.Status()
	if !got.Start.Equal(l.Start) || got.Days != 30 || got.Stale || got.Status != "down" || got.GeneratedAt.Before(l.At(l.Now)) {
		t.Errorf("got %+v", got)
	}
	past := got.Groups[0].Rows
	slices.SortFunc(past, func(a, b e2e.APIRow) int { return strings.Compare(a.Name, b.Name) })
	sofar := past[3].ObservedSecs // of today; a minute may have been completed meanwhile
	if extra := sofar - 60*(l.Now-l.Today); extra < 0 || extra > 120 {
		t.Errorf("today has %d s", sofar)
	}
	available := func(downtime, observed int) float64 { return 1 - float64(downtime)/float64(observed) }
	e2e.ExpectEqual(t, past, []e2e.APIRow{
		{
			Name:         "37-minutes",
			Status:       "operational",
			Uptime:       1 - 37.0/2880,
			Today:        1.0,
			DaysWithData: 2,
			Values:       e2e.Row(nil, map[int]any{28: 1 - 18.0/1440, 29: 1 - 19.0/1440}),
			Availability: available(2220, 2*86400+sofar),
			ObservedSecs: 2*86400 + sofar,
			Title:        "37-minutes",
		},
		{
			Name:         "at-target",
			Status:       "operational",
			Uptime:       0.999,
			Today:        0.999,
			DaysWithData: 1,
			Values:       e2e.Row(nil, map[int]any{29: 0.999}),
			Availability: 0.999,
			ObservedSecs: 86400 + sofar,
			Title:        "at-target",
		},
		{
			Name:         "gap",
			Status:       "operational",
			Uptime:       1 - 40.0/1420,
			Today:        1.0,
			DaysWithData: 1,
			Values:       e2e.Row(nil, map[int]any{29: 1 - 40.0/1420}),
			Availability: available(2400, 85200+sofar),
			ObservedSecs: 85200 + sofar,
			Title:        "gap",
		},
		{
			Name:         "new",
			Status:       "operational",
			Today:        1.0,
			Values:       e2e.Row(nil, nil),
			Availability: 1.0,
			ObservedSecs: sofar,
			Title:        "new",
		},
		{
			Name:         "one-minute",
			Status:       "operational",
			Uptime:       1 - 1.0/43200,
			Today:        1.0,
			DaysWithData: 30,
			Values:       e2e.Row(1.0, map[int]any{3: 1 - 1.0/1440}),
			Availability: available(60, 30*86400+sofar),
			ObservedSecs: 30*86400 + sofar,
			Title:        "one-minute",
		},
		{
			Name:         "stopped",
			Status:       "unknown",
			Uptime:       1.0,
			DaysWithData: 1,
			Values:       e2e.Row(nil, map[int]any{28: 1.0}),
			Availability: 1.0,
			ObservedSecs: 600,
			Retired:      true,
			Title:        "stopped",
		},
	})
	states := map[string]string{}
	for _, r := range got.Groups[1].Rows {
		states[r.Name] = r.Status
	}
	e2e.ExpectEqual(t, states, map[string]string{"down": "down", "degraded": "degraded", "silent": "unknown"})

	outages := s.Outages()
	open := outages.Outages[1].DowntimeSecs
	if extra := open - 60*(l.Now-hourAgo); extra < 0 || extra > 120 {
		t.Errorf("the open outage has %d s", open)
	}
	e2e.ExpectEqual(t, outages, e2e.APIOutages{Outages: []e2e.APIOutage{
		{Group: "Live", Name: "degraded", Start: l.At(hourAgo), DowntimeSecs: open / 4},
		{Group: "Live", Name: "down", Start: l.At(hourAgo), DowntimeSecs: open},
		{Group: "Past", Name: "gap", Start: l.At(yesterday + 60), End: new(l.At(yesterday + 120)), DowntimeSecs: 2400},
		{Group: "Past", Name: "37-minutes", Start: l.At(yesterday - 18), End: new(l.At(yesterday + 19)), DowntimeSecs: 2220},
		{Group: "Past", Name: "one-minute", Start: l.At(5000), End: new(l.At(5001)), DowntimeSecs: 60},
	}})
	html := string(s.Get("/").Body)
	e2e.ExpectText(t, html, "Outage in progress", "1 down", "1 unknown", "1 inactive component", ">99.99%<", ">99.90%<", "37 min<small>downtime")
	if strings.Index(html, ">down</bdi>") > strings.Index(html, ">degraded</bdi>") || strings.Contains(s.Stdout(), "WARN") {
		t.Error("want the worst row first, and no warning")
	}
}

// Every other test runs in the past, where the store treats the latest minutes like any others.
func TestAnOutageOfNowIsSeenByTheRealClock(t *testing.T) {
	t.Parallel()
	start := time.Now().Truncate(time.Minute).Add(-2 * time.Hour)
	store := e2e.StoreWith(t, e2e.Minutely("up node=a", start, 0, 130, e2e.UpExcept(100, 130)), e2e.Minutely("up node=b", start, 0, 130, e2e.Constant(1)))
	s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "STATUS_REFRESH_SECS=1", e2e.RealClock)
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool {
		rows := got.Groups[0].Rows
		return got.Status == "down" && len(rows) == 2 && rows[0].Status != rows[1].Status
	})
	e2e.AwaitJSON(s, "/api/outages", func(got e2e.APIOutages) bool {
		return len(got.Outages) == 1 && got.Outages[0].Start.Equal(start.Add(100*time.Minute)) && got.Outages[0].End == nil
	})
}

func TestOnlySoundQueriesGiveMoreThanHistory(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	yesterday := l.Today - 1440
	store := e2e.StoreWith(t,
		l.Series("up node=a", yesterday, e2e.UpExcept(yesterday+600, yesterday+630)),
		l.Series("twin host=a", yesterday, e2e.UpExcept(yesterday+620, yesterday+660)),
		l.Series("odd node=percent", yesterday, e2e.Constant(99.5)), l.Series("odd node=negative", yesterday, e2e.Constant(-0.2)),
	)
	const fixed, ratio = "sum by (node) (sum_over_time(up[1d])) / 1440", "sum by (node) (sum_over_time(up[1d])) / sum by (node) (count_over_time(up[1d]))"
	all := e2e.Objects(
		map[string]any{"header": "Fixed", "query": fixed},
		map[string]any{"header": "Subquery", "query": "avg by (node) (avg_over_time((up default 0)[1d:5m]))"},
		map[string]any{"header": "Current", "query": fixed, "current": "min by (node) (min_over_time(up[1h])) # the worst", "window": "1h"},
		map[string]any{"header": "Ratio", "query": ratio, "window": "30s", "target": 0.5},
		map[string]any{"header": "Twins", "query": e2e.NodeQuery + " or avg by (host) (avg_over_time(twin[1d]))"},
		map[string]any{"header": "Odd", "query": "sort(avg by (node) (avg_over_time(odd[1d])))"},
		map[string]any{"header": "Infinite", "query": e2e.NodeQuery + " / 0"},
	)
	s := e2e.StartService(t, store.URL, e2e.WithPage, all)
	var got []string
	for _, g := range s.Status().Groups {
		for _, r := range g.Rows {
			got = append(got, fmt.Sprintf("%s %s %.3v %.3v %v %v", g.Header, r.Status, r.Values[29], r.Today, r.DaysWithData, r.OutOfRange))
		}
	}
	slices.Sort(got)
	e2e.ExpectEqual(t, got, []string{
		"Current operational 0.979 1 1 false",
		"Fixed unknown 0.979 <nil> 1 false",
		"Infinite unknown <nil> <nil> 0 true",
		"Odd unknown -0.2 <nil> 0 true",
		"Odd unknown 99.5 <nil> 0 true",
		"Ratio operational 0.979 1 1 false",
		"Subquery operational 0.979 1 30 false",
		"Twins operational 0.972 1 1 false",
	})
	e2e.ExpectEqual(t, s.Outages().Outages, []e2e.APIOutage{
		{Group: "Subquery", Name: "a", Start: l.At(yesterday + 600), End: new(l.At(yesterday + 630)), DowntimeSecs: 1800},
		{Group: "Current", Name: "a", Start: l.At(yesterday + 600), End: new(l.At(yesterday + 689)), DowntimeSecs: 5340},
		{Group: "Twins", Name: "a", Start: l.At(yesterday + 600), End: new(l.At(yesterday + 660)), DowntimeSecs: 3600},
		{Group: "Ratio", Name: "a", Start: l.At(yesterday + 600).Add(-30 * time.Second), End: new(l.At(yesterday + 630).Add(-30 * time.Second)), DowntimeSecs: 1800},
	})
	e2e.ExpectText(t, string(s.Get("/").Body), "99.5 (out of range)", "-0.2 (out of range)", "History only", ">about <time")

	report := e2e.Run(t, []string{"METRICS_URL=" + store.URL, all, e2e.WithPage}, e2e.ServiceProgram, "check")
	e2e.ExpectText(t, report.Stdout, `"Fixed" (#1): the status page shows history alone`, "a fixed denominator", `"default" also fills the time before a row existed`,
		"  status page: history alone\n", "  status page: 1 value for now\n", "  status page: 2 values for now\n")
	if strings.Contains(report.Stdout, "seems shorter") || report.Code != 0 {
		t.Errorf("want exit 0 and no word on a window, since the minutes bridge a gap of 30 s; got %+v", report)
	}
}

func onlyExtras(f e2e.Fault) e2e.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if e2e.IsHistory(r) {
			store.ServeHTTP(w, r)
		} else {
			f(w, r, store)
		}
	}
}

func TestWhatTheStoreIsAsked(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, e2e.Constant(1))))
	var mu sync.Mutex
	extras := map[string]int{} // by start
	front.Inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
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
		return all, extras[fmt.Sprint(l.At(-11).Unix())] // with its margin
	}

	off := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	off.AwaitRefreshes(2)
	for _, path := range e2e.PublicPaths() {
		e2e.ExpectError(t, off.Get(path), http.StatusNotFound, "not found")
	}
	if all, _ := asked(); all > 0 {
		t.Errorf("%d extra queries with the page off", all)
	}

	quiet := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	quiet.AwaitWholePage()
	quiet.AwaitReady()
	before, _ := asked()
	for _, path := range append(e2e.PublicPaths(), "/badge.svg?group=Nodes&name=a", "/badge.svg?name=other") {
		quiet.Get(path)
	}
	if all, _ := asked(); all != before || !bytes.Equal(quiet.Health().Body, off.Health().Body) {
		t.Errorf("requests caused %d queries, or /health differs with the page on", all-before)
	}

	busy := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=1")
	first := busy.Status().GeneratedAt
	e2e.AwaitJSON(busy, "/api/status", func(got e2e.APIStatus) bool { return got.GeneratedAt.Sub(first) >= 2*time.Second })
	if _, oldest := asked(); oldest != 2 {
		t.Errorf("two replicas fetched the oldest day %d times", oldest)
	}
}

func TestAFlappingFleetsListIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var fleet []testbed.Series
	for n := range 8 {
		fleet = append(fleet, e2e.Minutely(fmt.Sprint("up node=", n), l.Start, l.Today-1440, l.Today, func(m int) float64 { return float64(m / 5 % 2) }))
	}
	s := e2e.StartService(t, e2e.StoreWith(t, fleet...).URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery))
	got := s.Outages()
	if !got.Truncated || len(got.Outages) != 1000 || !got.Outages[0].Start.Equal(l.At(l.Today-10)) || !got.Outages[999].Start.Equal(l.At(l.Today-1250)) {
		t.Errorf("truncated is %v with %d outages", got.Truncated, len(got.Outages))
	}
	e2e.ExpectText(t, string(s.Get("/").Body), "There are more.")
}
