package statuspage

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
	"github.com/cluster-health/cluster-health/internal/web"
)

// part returns a page from one text up to the next of another.
func (r *replica) part(path, from, to string) string {
	r.t.Helper()
	_, rest, found := strings.Cut(string(r.get(path)), from)
	if !found {
		r.t.Fatalf("%s lacks %s", path, from)
	}
	part, _, _ := strings.Cut(rest, to)
	return part
}

// words returns the text of some HTML, with a bar after each item of a list.
func words(markup string) string {
	markup = regexp.MustCompile(`<[^>]*>`).ReplaceAllString(strings.ReplaceAll(markup, "</li>", " |"), " ")
	return strings.Join(strings.Fields(html.UnescapeString(markup)), " ")
}

// linksIn returns the addresses of the links whose other attributes begin with a pattern.
func linksIn(markup, attributes string) (all []string) {
	for _, match := range regexp.MustCompile(`<a href="([^"]*)"`+attributes).FindAllStringSubmatch(markup, -1) {
		all = append(all, html.UnescapeString(match[1]))
	}
	return all
}

func date(days int) string { return midnight().AddDate(0, 0, days).Format(time.DateOnly) }

func dayName(days int) string { return midnight().AddDate(0, 0, days).Format("2 Jan 2006") }

func without(series testbed.Series, from, to time.Duration) (kept testbed.Series) {
	kept.Labels = series.Labels
	for i, at := range series.Timestamps {
		if when := time.UnixMilli(at); when.Before(midnight().Add(from)) || !when.Before(midnight().Add(to)) {
			kept.Add(when, series.Values[i])
		}
	}
	return kept
}

func TestTheTopOfThePageNamesWhatIsInTrouble(t *testing.T) {
	t.Parallel()
	fleet := []testbed.Series{
		sampled("probe node=api", longAgo, 9*hour, minute, func(at time.Duration) float64 { return max(downBetween(-hour, 9*hour)(at), 0.9) }),
		sampled("probe node=silent", longAgo, 4*hour, minute, downBetween(3*hour, 9*hour)),
		sampled("probe node=planned", longAgo, 9*hour, minute, downBetween(4*hour, 9*hour)),
	}
	for n := range 6 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 9*hour, minute, func(at time.Duration) float64 {
			return max(downBetween(2*hour+time.Duration(n)*minute, 9*hour)(at), []float64{0, 0, 0, 0, 0.8, 1}[n])
		}))
	}
	upgrade := work(t, 4*hour, 9*hour, "")
	upgrade.Affects = []notices.Target{{Group: "Services", Name: "planned"}}
	store := storeWith(t, fleet...)
	slow := notices.Notice{ID: "n", Title: "Slow", Affects: []notices.Target{{Group: "Services", Name: "api"}}, Updates: []notices.Update{{At: midnight().Unix()}}}
	r := newReplica(t, store, groupWith("Nodes", "up", status.Display{}), groupWith("Services", "probe", status.Display{})).with(upgrade, slow).roundAt(5 * hour)

	top := r.part("/", `aria-label="Affected now">`, `<div id="coming"`)
	expect(t, regexp.MustCompile(`\d+ \w+ \d{4}, `).ReplaceAllString(words(top), ""), "Nodes 0, 1, 2 and 2 more 4 down, 1 degraded · since 02:00 UTC | "+
		"api Services degraded · since 23:00 UTC | silent Services in an outage when last seen · since 03:00 UTC |")
	expect(t, strings.Join(linksIn(top, ""), " "), "./#group-0 day?group=Nodes&day="+date(0)+" row?group=Services&name=api row?group=Services&name=api&day="+date(-1)+
		" row?group=Services&name=silent row?group=Services&name=silent&day="+date(0))
	expect(t, strings.Contains(r.part("/", "<main>", `id="trouble"`), "Slow"), true) // The incident comes first.

	// An incident makes rows read worse, at the top as in their group.
	everywhere := notices.Notice{ID: "all", Impact: notices.Major, Affects: []notices.Target{{Group: "Nodes"}}, Updates: slow.Updates}
	expect(t, strings.Contains(words(r.with(everywhere).part("/", `aria-label="Affected now">`, "</li>")), "and 3 more all down"), true)

	// Trouble that does not count is with its group, and nowhere above.
	r = newReplica(t, store, groupWith("Nodes", "up", status.Display{IsBackground: true})).roundAt(5 * hour)
	expect(t, words(r.part("/", "<main>", `<form id="search"`)), "All systems operational Updated "+dayName(0)+", 05:00 UTC")
	r.expectOnPage("Not part of the overall status", "<b>down</b> · since <time")
}

func TestADayShowsItsOutagesGapsMaintenanceAndNotices(t *testing.T) {
	t.Parallel()
	const day = -24 * hour
	busy := sampled("up node=a", longAgo, 9*hour, minute, func(at time.Duration) float64 {
		return min(downBetween(day+2*hour, day+150*minute)(at), downBetween(day+10*hour, day+12*hour)(at), downBetween(-hour, hour)(at),
			max(downBetween(day+16*hour, day+17*hour)(at), 0.9))
	})
	store := storeWith(t, without(busy, day+11*hour, day+11*hour+15*minute),
		without(sampled("up node=gap", longAgo, 9*hour, minute, alwaysUp), day+5*hour+20*minute, day+5*hour+36*minute))
	daily := nodesGroup(`sum by (node) (sum_over_time(up{node="a"}[1d])) / 1440`)
	daily.Header = "Daily"
	daily.IsShortenable = false
	at := midnight().Add(day + 2*hour).Unix()
	r := newReplica(t, store, nodesGroup(upQuery), daily).with(work(t, day+9*hour, day+11*hour, "", "a"), notices.Notice{
		ID: "n", Title: "<Errors>", Affects: []notices.Target{{Group: "Nodes", Name: "a"}}, Updates: []notices.Update{{At: at + 300}, {At: at + 2400, Status: notices.Resolved}},
	}).roundAt(2 * hour)

	page := func(row string, days int) string {
		inUTC := r.part("/row?"+row+"&day="+date(days), `<p class="lead">`, "</section>")
		return regexp.MustCompile(`<small class="local" hidden>.*?</small>`).ReplaceAllString(inUTC, "")
	}
	const ticks = " 00:00 06:00 12:00 18:00 24:00 "
	expect(t, words(page("group=Nodes&name=a", -1)), "89.19%, down 3 h 21 min, with 1 h planned"+ticks+"Operational | Partly down | Down | No data | Maintenance | Incident | "+
		"Outage 02:00 UTC – 02:30 UTC 30 min downtime | <Errors> Incident Resolved 02:05 UTC – 02:40 UTC | Upgrade Maintenance Completed 09:00 UTC – 11:00 UTC | "+
		"Outage lasted 2 h 10:00 UTC – 12:00 UTC 1 h 45 min downtime 1 h planned | No data 11:00 UTC – 11:15 UTC 15 min | "+
		"Partial outage lasted 1 h 16:00 UTC – 17:00 UTC 6 min downtime | Outage lasted 2 h 23:00 UTC – "+dayName(0)+", 01:00 UTC 1 h downtime on this day |")
	expect(t, join(regexp.MustCompile(`"severe" x="(\d+)" width="(\d+)"`).FindAllStringSubmatch(page("group=Nodes&name=a", -1), -1), func(m []string) string { return m[1] + "+" + m[2] }),
		"120+30; 600+60; 675+45; 1380+60")
	expect(t, words(page("group=Nodes&name=gap", -1)), "100%"+ticks+"Operational | No data | No data 05:20 UTC – 05:36 UTC 16 min | "+
		"No outage was recorded.")
	expect(t, words(page("group=Nodes&name=gap", 0)), "So far: 100%"+ticks+"Operational | No outage was recorded.")
	expect(t, words(page("group=Daily&name=a", -1)), "85.00%, down about 3 h 36 min Only the figure of each day is known, and not its hours.")
	expect(t, strings.Count(string(r.get("/api/outages?group=Nodes&name=a")), "start"), 4)
	expect(t, string(r.get("/api/outages?group=Nodes&name=gap")), `{"truncated":false,"outages":[]}`)
	expect(t, string(r.get("/api/outages?group=Daily&name=a")), `{"truncated":true,"outages":[]}`)

	// A failure takes nothing away that was known, and does not touch another group.
	r.reject = "up[1m]"
	r.roundAt(2*hour + minute)
	expect(t, strings.HasPrefix(words(page("group=Nodes&name=a", 0)), "So far: 50.00%, down 1 h"), true)
	expect(t, strings.Contains(r.part("/row?group=Nodes&name=a", `id="month-`, "</section>"), "<dt>Downtime"), true)
	expect(t, strings.Contains(string(r.get("/row?group=Daily&name=a")), "been loaded"), false)
}

func TestEachAmberDayLeadsToItsOutage(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	for n := range 40 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 0, minute, func(at time.Duration) float64 {
			from := time.Duration(n+1) * 10 * minute
			return downBetween(from, from+5*minute)((at + 48*hour) % (12 * hour))
		}))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)).roundAt(0)
	amber := linksIn(string(r.get("/")), ` class="low`)
	expect(t, len(amber), 2*(40+1))
	for _, link := range amber {
		var n int
		if _, err := fmt.Sscanf(link, "row?group=Nodes&name=%d", &n); err != nil {
			expect(t, len(linksIn(r.part("/"+link, "<ul>", "</ul>"), ` rel="nofollow"><bdi>`)), 40) // from the mean of the group
		} else if want := midnight().Add(time.Duration(n+1)*10*minute).Format("15:04") + " UTC – "; !strings.Contains(r.part("/"+link, `id="day"`, "</section>"), want) {
			t.Errorf("%s lacks %s", link, want)
		}
	}
}

func TestWhatCannotBeAnsweredSaysWhy(t *testing.T) {
	t.Parallel()
	r := newReplica(t, storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, alwaysUp)), nodesGroup(upQuery))
	answer := func(path, accept string) string {
		reply := httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodGet, path, nil)
		request.Header.Set("Accept", accept)
		r.ServeHTTP(reply, request)
		return fmt.Sprint(reply.Code, " ", reply.Header().Get("Content-Type"))
	}
	for _, path := range []string{"/row?group=Nodes&name=a", "/api/outages?group=Nodes&name=a", "/api/report", "/report.csv"} {
		expect(t, answer(path, "*/*"), "503 application/json")
	}
	expect(t, answer("/?q=a", "*/*"), "200 "+web.HTML)
	r.roundAt(hour)
	for path, code := range map[string]string{
		"/row": "404", "/row?group=Nodes": "404", "/row?group=Nodes&name=b": "404", "/api/outages?name=a": "404", "/day?group=Other&day=" + date(0): "404",
		"/row?group=Nodes&name=a&day=" + date(-3): "404", "/row?group=Nodes&name=a&day=" + date(1): "404", "/row?group=Nodes&name=a&day=today": "400", "/day?group=Nodes": "400",
		"/api/report?month=2020-01": "404", "/report.csv?month=2999-01": "404", "/api/report?month=2026-13": "400",
	} {
		expect(t, path+" "+answer(path, "text/html;q=0, */*"), path+" "+code+" application/json")
		expect(t, path+" "+answer(path, "text/html,*/*;q=0.8"), path+" "+code+" "+web.HTML)
	}
}

func TestALimitNeverRestsAndTurnsAwayOnlyThoseWhoHaveWaitedTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rendered, refused atomic.Int32
		turns := make(limit, 2)
		for range 200 {
			go func() {
				err := turns.run(context.Background(), func() error { rendered.Add(1); time.Sleep(240 * time.Millisecond); panic("bug") })
				if errors.Is(err, errBusy) {
					refused.Add(1)
				}
			}()
		}
		pass(0)
		expect(t, [2]int32{rendered.Load(), refused.Load()}, [2]int32{2, 0})
		pass(time.Minute)
		expect(t, [2]int32{rendered.Load(), refused.Load()}, [2]int32{84, 116}) // two in each 240 ms, for as long as they wait
		must(t, turns.run(t.Context(), func() error { return nil }))
	})
}

func TestAPageCanStandInForItsSearchWhileNothingIsRendered(t *testing.T) {
	t.Parallel()
	r := newReplica(t, noStore(), nodesGroup(upQuery)).roundAt(hour)
	r.pages = make(limit) // No request gets a turn.
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for path, want := range map[string]int{"/?q=a": 503, "/": 200, "/history?q=a": 503, "/history": 200} {
		reply := httptest.NewRecorder()
		r.ServeHTTP(reply, httptest.NewRequestWithContext(impatient, http.MethodGet, path, nil))
		expect(t, fmt.Sprint(path, " ", reply.Code), fmt.Sprint(path, " ", want))
	}
}

func TestTheCacheIsBoundedInBytesAndInEntries(t *testing.T) {
	cache := newResponseCache()
	large := web.NewResponse(web.HTML, make([]byte, 1<<20))
	small := web.NewResponse(web.HTML, nil)
	for n := range 100 {
		cache.add(request{search: fmt.Sprint(n)}, large)
	}
	cache.add(request{search: "99"}, large)
	expect(t, cache.Len(), maxCacheMiB-1)
	for n := range 2000 {
		cache.add(request{name: fmt.Sprint(n)}, small)
	}
	expect(t, [2]int{cache.Len(), cache.bytes}, [2]int{maxCached, maxCached * small.Size()})
}

func TestAtMostAThousandRowsHaveMetrics(t *testing.T) {
	t.Parallel()
	fleet := []testbed.Series{
		sampled("probe node=api", -hour+30*second, hour, minute, downBetween(0, 10*minute)), sampled("probe node=gone", longAgo, -40*hour, minute, alwaysUp),
		sampled("up node=z", 30*second, hour, minute, downBetween(30*minute, 2*hour)),
	}
	for n := range 1100 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), 50*minute, 2*hour, 5*minute, alwaysUp))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery), groupWith("Services", "probe", status.Display{Rows: []status.Listing{{Name: "never"}}})).roundAt(hour)
	families, err := r.opts.Registerer.(prometheus.Gatherer).Gather()
	must(t, err)
	got := map[string]float64{}
	counts := map[string]int{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "cluster_health_")
			counts[name]++
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			got[name] = metric.GetGauge().GetValue()
		}
	}
	expect(t, [3]int{counts["row_state"], counts["row_budget_seconds"], counts["row_budget_left_seconds"]}, [3]int{5000, 1000, 999})
	for name, want := range map[string]float64{
		"row_state Nodes z down": 1, "row_state Services never unknown": 1, "row_state Services api operational": 1, "rows_without_metrics": 103,
		"row_availability_ratio Nodes z": 0.5, "row_month_availability_ratio Nodes z": 0.5, "row_budget_left_seconds Services api": got["row_budget_seconds Services api"] - 600,
	} {
		expect(t, fmt.Sprint(name, got[name]), fmt.Sprint(name, want))
	}
}
