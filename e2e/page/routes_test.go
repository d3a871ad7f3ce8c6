package page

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

	"github.com/cluster-health/cluster-health/e2e"
)

const oddHeader = `<i>R&D</i> "lab"`

func TestThePagesRoutesSpeakHTTPAsHealthDoes(t *testing.T) {
	t.Parallel()
	s := e2e.StartService(t, e2e.OddFleet(t, e2e.NewTimeline()).URL, e2e.WithPage, e2e.WithAdmin, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	s.AwaitReady()
	const page = "text/html; charset=utf-8"
	types := map[string]string{
		"/": page, "/row": page, "/day": page, "/history": page, "/report.csv": "text/csv; charset=utf-8", "/badge.svg": "image/svg+xml",
		"/feed.atom": "application/atom+xml; charset=utf-8", "/history.atom": "application/atom+xml; charset=utf-8", "/history.rss": "application/rss+xml; charset=utf-8",
	}
	for _, path := range append(e2e.PublicPaths(), e2e.RequestedPaths("a/b")...) {
		route, _, _ := strings.Cut(path, "?")
		got := s.Get(path)
		head := e2e.Request(t, http.MethodHead, s.URL+path)
		etag := got.Header.Get("ETag")
		for _, reply := range []e2e.Response{got, head} {
			e2e.ExpectHeaders(t, reply, "Content-Type", cmp.Or(types[route], "application/json"), "Content-Length", fmt.Sprint(len(got.Body)), "ETag", etag, "Cache-Control", "no-cache",
				"Vary", "Origin, Accept-Encoding", "Access-Control-Allow-Origin", e2e.PageOrigin, "X-Content-Type-Options", "nosniff")
		}
		e2e.ExpectText(t, got.Header.Get("Content-Security-Policy"), "default-src 'none'")
		e2e.ExpectHeaders(t, s.Get(path, "Accept-Encoding", "gzip"), "Content-Encoding", "gzip")
		preflight := e2e.Request(t, http.MethodOptions, s.URL+path, "Access-Control-Request-Method", "HEAD", "Access-Control-Request-Headers", "if-none-match")
		e2e.ExpectHeaders(t, preflight, "Access-Control-Allow-Origin", e2e.PageOrigin)
		post := e2e.Request(t, http.MethodPost, s.URL+path)
		e2e.ExpectHeaders(t, post, "Allow", "GET, HEAD")
		e2e.ExpectEqual(t, []int{got.Status, head.Status, len(head.Body), s.Get(path, "If-None-Match", etag).Status, preflight.Status, post.Status}, []int{200, 200, 0, 304, 204, 405})
	}
	e2e.ExpectError(t, s.Get("/api"), http.StatusNotFound, "not found")
	e2e.ExpectHeaders(t, e2e.Request(t, http.MethodHead, s.URL+"/health"), "Allow", "GET")
}

func TestBadgesTheFeedAndTheSummary(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.OddFleet(t, l)
	env := []string{e2e.WithPage, "PAGE_TITLE=<A&B>", e2e.Groups(oddHeader, e2e.NodeQuery, "Unknown", "min by (node) (min_over_time(up[1d]))")}
	s := e2e.StartService(t, store.URL, env...)
	replica := e2e.StartService(t, store.URL, env...)
	s.Status()
	replica.Status()

	badge := func(query url.Values) string {
		t.Helper()
		var svg struct {
			Title string `xml:"title"`
		}
		e2e.Must(t, xml.Unmarshal(s.Get("/badge.svg?"+query.Encode()).Body, &svg))
		return svg.Title
	}
	for i, name := range e2e.OddNames()[1:] {
		var percent, days float64
		_, err := fmt.Sscanf(strings.TrimPrefix(badge(url.Values{"group": {oddHeader}, "name": {name}}), name), ": operational, %f%% over %f day", &percent, &days)
		if want := 100 - 100*float64(i+2)/float64(1440+l.Now-l.Today); err != nil || math.Abs(percent-want) > 0.011 || days > 2 {
			t.Errorf("%s has %v%% over %v days, and %v; want %v%%", name, percent, days, err, want)
		}
	}
	e2e.ExpectText(t, badge(url.Values{"group": {oddHeader}}), oddHeader+": down, 99.")
	e2e.ExpectEqual(t, badge(url.Values{"group": {"Unknown"}}), "Unknown: unknown, 0.00% over 1 day")
	e2e.ExpectText(t, badge(nil), "<A&B>: down, ")
	e2e.ExpectText(t, string(s.Get("/badge.svg").Body), "#cf222e")
	for _, query := range []string{"group=nope", "name=a_b", "group=Unknown&name=A_B"} {
		e2e.ExpectEqual(t, s.Get("/badge.svg?"+query).Status, http.StatusNotFound)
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
	e2e.Must(t, xml.Unmarshal(s.Get("/feed.atom").Body, &feed))
	e2e.Must(t, xml.Unmarshal(replica.Get("/feed.atom").Body, &other))
	e2e.ExpectEqual(t, other, feed)
	titles := map[string]string{}
	for _, entry := range feed.Entries {
		titles[entry.ID] = entry.Title
	}
	e2e.ExpectEqual(t, len(titles), 2*len(e2e.OddNames())+1)
	e2e.ExpectText(t, fmt.Sprint(titles), "<b>x</b> ("+oddHeader+"): 6 min of downtime")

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
	e2e.Must(t, json.Unmarshal(s.Get("/api/v2/summary.json").Body, &summary))
	states := map[string]int{}
	for _, component := range summary.Components {
		states[component.Status]++
	}
	e2e.ExpectEqual(t, states, map[string]int{"major_outage": 2, "operational": len(e2e.OddNames()) - 1}) // The group is down too.
	if got := summary.Incidents; summary.Page.Name != "<A&B>" || summary.Status.Indicator != "major" || len(got) != 1 || got[0].Components[0].Name != "a/b" {
		t.Errorf("got %+v", summary)
	}
}

func TestOnlyABrowserGetsAPageForAnUnknownPath(t *testing.T) {
	t.Parallel()
	const browser = "text/html,application/xhtml+xml,*/*;q=0.8"
	on := e2e.StartService(t, e2e.UnusedStore, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery))
	off := e2e.StartService(t, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery))
	for path, home := range map[string]string{"/nope": "./", "/a%2Fb/c/": "./../../", "//health": "./../"} {
		got := on.Get(path, "Accept", browser)
		e2e.ExpectEqual(t, got.Status, http.StatusNotFound)
		e2e.ExpectHeaders(t, got, "Content-Type", "text/html; charset=utf-8", "Cache-Control", "no-store")
		e2e.ExpectText(t, string(got.Body), "<h2>Page not found</h2>", `<a href="`+home+`">Go to the status page`)
		e2e.ExpectError(t, on.Get(path, "Accept", "*/*"), http.StatusNotFound, "not found")
		e2e.ExpectError(t, off.Get(path, "Accept", browser), http.StatusNotFound, "not found")
	}
	e2e.ExpectError(t, off.Get("/report.csv"), http.StatusNotFound, "not found")
	e2e.ExpectError(t, on.Health("Accept", browser), http.StatusServiceUnavailable, "health data unavailable")
}
