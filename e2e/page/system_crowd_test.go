//go:build system

package page

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// startGate starts a proxy to a service. While isClosed holds for a request, it answers that with 503.
func startGate(t *testing.T, s e2e.Service, isClosed func(*http.Request) bool) string {
	toService := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host = strings.TrimPrefix(s.URL, "http://")
	}}
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isClosed(r) {
			http.Error(w, "busy", http.StatusServiceUnavailable)
		} else {
			toService.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(gate.Close)
	return gate.URL
}

func TestSystemAReaderOnABusyDay(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var fleet []testbed.Series
	for n := range 45 {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=node-", n), l.Now-10, e2e.Constant(1)))
	}
	store := e2e.StoreWith(t, fleet...)
	front := e2e.StartProxy(t, store)
	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	s := e2e.StartService(t, front.URL, e2e.WithPage, "STATUS_REFRESH_SECS=1", e2e.Groups("Nodes", e2e.NodeQuery))
	b := e2e.StartBrowser(t)
	b.Do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(s.URL+"/row?group=Nodes&name=node-1"))
	e2e.ExpectText(t, e2e.Evaluate[string](b, `document.title`), "No data yet")
	front.Heal()
	e2e.Eventually(t, "the row's page", func() bool {
		title, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[string](`document.title`)) // This fails while one page gives way to the next.
		return strings.HasPrefix(title, "node-1")
	})

	var isBusy atomic.Bool
	isBusy.Store(true)
	url := startGate(t, s, func(r *http.Request) bool { return isBusy.Load() && r.URL.Query().Has("q") })
	b.Do(chromedp.Navigate(url), chromedp.SendKeys(chromedp.CSS("#filter"), "node"))
	b.Await(`document.querySelector("#matches").textContent.includes("busy")`)
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `document.body.className + document.querySelector("#banner h2").textContent`), "All systems operational")
	isBusy.Store(false)
	b.Await(`document.querySelector("#matches").textContent === "45 matches"`)

	// The caret is still in the filter when a row fails.
	const row = `document.querySelector("[href$=node-30]")`
	before := e2e.Evaluate[float64](b, row+`.scrollIntoView(), `+row+`.getBoundingClientRect().top`)
	e2e.Must(t, store.Import(e2e.Patiently(t), l.Series("up node=node-new", l.Now-10, e2e.Constant(0))))
	b.Await(`document.querySelector("#trouble li") && document.activeElement.id === "filter"`)
	b.AwaitRefresh()
	after := e2e.Evaluate[float64](b, row+`.getBoundingClientRect().top`)
	if max(after-before, before-after) > 2 {
		t.Errorf("the row went from %v px to %v px", before, after)
	}
}

func TestSystemEveryViewInAnotherLanguage(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.OddFleet(t, l)
	notices := "NOTICES_FILE=" + e2e.TempFile(t, e2e.Incident("Errors", l.At(l.Now-10)))
	b := e2e.StartBrowser(t)
	// The first outage began at 14:00 UTC, and the browser is eleven hours behind.
	began := l.At(l.Today - 600)
	for language, want := range map[string]string{"de": began.Format(" 2006") + ", 03:00 GMT-11", "ja": began.Format("2006年1月2日") + " 03:00 GMT-11"} {
		s := e2e.StartService(t, store.URL, e2e.WithPage, "PAGE_LANGUAGE="+language, notices, e2e.Groups("Nodes", e2e.NodeQuery))
		s.AwaitWholePage()
		url := e2e.StartNginx(t, s.URL)
		b.Do(chromedp.Navigate(url))
		shown := e2e.Evaluate[string](b, `document.querySelector("#outages li:last-child time").textContent`)
		e2e.ExpectText(t, shown, want)
		b.ExpectAccessible()
		b.Click("#outages li:last-child a")
		b.AwaitPage("day=")
		e2e.ExpectText(t, e2e.Evaluate[string](b, `document.querySelector("#day").innerText`), shown, "14:00 UTC")
		b.ExpectAccessible()
		for _, view := range []string{"embed", "report?month=" + began.Format("2006-01"), "subscribe"} {
			b.Do(chromedp.Navigate(url + view))
			b.ExpectAccessible()
		}
	}
}
