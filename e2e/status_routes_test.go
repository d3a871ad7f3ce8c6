package e2e

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const oddHeader = `<i>R&D</i> "lab"`

func oddNames() []string {
	return []string{"a/b", "a_b", "a b", "a+b", "A.B", "<b>x</b>", "büro 🚨", `"&name=]]>%41#`, strings.Repeat("long", 75)}
}

// oddFleet starts a store with a row for each odd name. Row i was down for i+1 minutes yesterday, and the first is down now.
func oddFleet(t testing.TB, l timeline) *testbed.Store {
	t.Helper()
	var fleet []testbed.Series
	for i, name := range oddNames() {
		series := l.series("up", l.today-1440, func(minute int) float64 {
			if i == 0 && minute >= l.now-20 {
				return 0
			}
			return upExcept(l.today-600, l.today-599+i)(minute)
		})
		series.Labels["node"] = name
		fleet = append(fleet, series)
	}
	return storeWith(t, fleet...)
}

func TestThePagesRoutesSpeakHTTPAsHealthDoes(t *testing.T) {
	t.Parallel()
	s := startService(t, oddFleet(t, newTimeline()).URL, withPage, withAdmin, groups("Nodes", nodeQuery), "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	s.awaitReady()
	const page = "text/html; charset=utf-8"
	types := map[string]string{"/": page, "/row": page, "/day": page, "/report.csv": "text/csv; charset=utf-8", "/feed.atom": "application/atom+xml; charset=utf-8", "/badge.svg": "image/svg+xml"}
	for _, path := range append(publicPaths(), requestedPaths("a/b")...) {
		route, _, _ := strings.Cut(path, "?")
		got, head := s.get(path), request(t, http.MethodHead, s.URL+path)
		etag := got.header.Get("ETag")
		for _, reply := range []response{got, head} {
			expectHeaders(t, reply, "Content-Type", cmp.Or(types[route], "application/json"), "Content-Length", fmt.Sprint(len(got.body)), "ETag", etag, "Cache-Control", "no-cache",
				"Vary", "Origin, Accept-Encoding", "Access-Control-Allow-Origin", pageOrigin, "X-Content-Type-Options", "nosniff")
		}
		expectText(t, got.header.Get("Content-Security-Policy"), "default-src 'none'")
		expectHeaders(t, s.get(path, "Accept-Encoding", "gzip"), "Content-Encoding", "gzip")
		preflight := request(t, http.MethodOptions, s.URL+path, "Access-Control-Request-Method", "HEAD", "Access-Control-Request-Headers", "if-none-match")
		expectHeaders(t, preflight, "Access-Control-Allow-Origin", pageOrigin)
		post := request(t, http.MethodPost, s.URL+path)
		expectHeaders(t, post, "Allow", "GET, HEAD")
		expectEqual(t, []int{got.status, head.status, len(head.body), s.get(path, "If-None-Match", etag).status, preflight.status, post.status}, []int{200, 200, 0, 304, 204, 405})
	}
	expectError(t, s.get("/api"), http.StatusNotFound, "not found")
	expectHeaders(t, request(t, http.MethodHead, s.URL+"/health"), "Allow", "GET")
}

func TestBadgesTheFeedAndTheSummary(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := oddFleet(t, l)
	env := []string{withPage, "PAGE_TITLE=<A&B>", groups(oddHeader, nodeQuery, "Unknown", "min by (node) (min_over_time(up[1d]))")}
	s, replica := startService(t, store.URL, env...), startService(t, store.URL, env...)
	s.status()
	replica.status()

	badge := func(query url.Values) string {
		t.Helper()
		var svg struct {
			Title string `xml:"title"`
		}
		must(t, xml.Unmarshal(s.get("/badge.svg?"+query.Encode()).body, &svg))
		return svg.Title
	}
	for i, name := range oddNames()[1:] {
		var percent, days float64
		_, err := fmt.Sscanf(strings.TrimPrefix(badge(url.Values{"group": {oddHeader}, "name": {name}}), name), ": operational, %f%% over %f day", &percent, &days)
		if want := 100 - 100*float64(i+2)/float64(1440+l.now-l.today); err != nil || math.Abs(percent-want) > 0.011 || days > 2 {
			t.Errorf("%s has %v%% over %v days, and %v; want %v%%", name, percent, days, err, want)
		}
	}
	expectText(t, badge(url.Values{"group": {oddHeader}}), oddHeader+": down, 99.")
	expectEqual(t, badge(url.Values{"group": {"Unknown"}}), "Unknown: unknown, 0.00% over 1 day")
	expectText(t, badge(nil), "<A&B>: down, ")
	expectText(t, string(s.get("/badge.svg").body), "#cf222e")
	for _, query := range []string{"group=nope", "name=a_b", "group=Unknown&name=A_B"} {
		expectEqual(t, s.get("/badge.svg?"+query).status, http.StatusNotFound)
	}

	type atom struct {
		XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
		Entries []struct {
			ID      string    `xml:"id"`
			Title   string    `xml:"title"`
			Updated time.Time `xml:"updated"`
		} `xml:"entry"`
	}
	var feed, other atom
	must(t, xml.Unmarshal(s.get("/feed.atom").body, &feed))
	must(t, xml.Unmarshal(replica.get("/feed.atom").body, &other))
	expectEqual(t, other, feed)
	titles := map[string]string{}
	for _, entry := range feed.Entries {
		titles[entry.ID] = entry.Title
	}
	expectEqual(t, len(titles), len(oddNames())+1)
	expectText(t, fmt.Sprint(titles), "<b>x</b> ("+oddHeader+"): 6 min of downtime")

	type entry struct{ ID, Name, Status, Impact string }
	var summary struct {
		Page       entry
		Status     struct{ Indicator, Description string }
		Components []entry
		Incidents  []struct {
			entry
			Components []entry
		}
	}
	must(t, json.Unmarshal(s.get("/api/v2/summary.json").body, &summary))
	states := map[string]int{}
	for _, component := range summary.Components {
		states[component.Status]++
	}
	expectEqual(t, states, map[string]int{"major_outage": 2, "operational": len(oddNames()) - 1}) // The group is down too.
	if got := summary.Incidents; summary.Page.Name != "<A&B>" || summary.Status.Indicator != "major" || len(got) != 1 || got[0].Components[0].Name != "a/b" {
		t.Errorf("got %+v", summary)
	}
}

func TestOnlyABrowserGetsAPageForAnUnknownPath(t *testing.T) {
	t.Parallel()
	const browser = "text/html,application/xhtml+xml,*/*;q=0.8"
	on, off := startService(t, unusedStore, withPage, groups("Nodes", nodeQuery)), startService(t, unusedStore, groups("Nodes", nodeQuery))
	for path, home := range map[string]string{"/nope": "./", "/a%2Fb/c/": "./../../", "//health": "./../"} {
		got := on.get(path, "Accept", browser)
		expectEqual(t, got.status, http.StatusNotFound)
		expectHeaders(t, got, "Content-Type", "text/html; charset=utf-8", "Cache-Control", "no-store")
		expectText(t, string(got.body), "<h2>Page not found</h2>", `<a href="`+home+`">Go to the status page`)
		expectError(t, on.get(path, "Accept", "*/*"), http.StatusNotFound, "not found")
		expectError(t, off.get(path, "Accept", browser), http.StatusNotFound, "not found")
	}
	expectError(t, off.get("/report.csv"), http.StatusNotFound, "not found")
	expectError(t, on.health("Accept", browser), http.StatusServiceUnavailable, "health data unavailable")
}
