//go:build system

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemAVisitorWithAPhoneAndNoScript(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	twoAM := l.today - 1440 + 120
	fleet := []testbed.Series{l.series("probe node=api", twoAM-60, func(minute int) float64 {
		return min(upExcept(twoAM, twoAM+30)(minute), upExcept(l.now-20, l.now+10)(minute))
	})}
	for n := 1; n <= 1500; n++ {
		fleet = append(fleet, l.series(fmt.Sprint("up node=node-", n), l.now-10, constant(1)))
	}
	s := startBuild(t, plainProgram, storeWith(t, fleet...).URL, withPage, groups("Frankfurt", nodeQuery, "Services", queryOf("probe")),
		"REFRESH_SECS=3600", "NOTICES_FILE="+tempFile(t, incident("Errors", clockNow().Add(-10*time.Minute))))
	s.awaitWholePage()
	url, b := startNginx(t, s.URL), startBrowser(t)
	text := func(selector string) string {
		return strings.Join(strings.Fields(evaluate[string](b, `document.querySelector("`+selector+`").innerText`)), " ")
	}
	b.allowScripts(false)
	b.do(chromedp.EmulateViewport(360, 640), chromedp.Navigate(url))

	expectEqual(t, text("#trouble"), "api Services down · since "+l.at(l.now-20).Format("2 Jan 2006, 15:04 UTC")+" · Errors")
	expectEqual(t, evaluate[bool](b, `document.querySelector("#trouble").getBoundingClientRect().bottom < innerHeight`), true)

	// On so large a page, the bars are buttons.
	yesterday := l.at(twoAM).Format(time.DateOnly)
	b.click("#group-1 button[value='" + yesterday + "']")
	b.awaitPage(url + "row?group=Services&name=api&day=" + yesterday)
	expectText(t, text("#day"), "(UTC)", "02:00 to 02:30 UTC")
	expectEqual(t, evaluate[bool](b, `[...document.querySelectorAll(".calendar a")].every((day) => day.offsetWidth >= 40 && day.offsetHeight >= 40)`), true)

	b.do(chromedp.Navigate(url), chromedp.SendKeys(chromedp.CSS("#filter"), "node-1400 frankfurt"+kb.Enter))
	b.awaitPage(url + "?q=node-1400+frankfurt")
	expectEqual(t, []any{text("#matches"), evaluate[[]string](b, shownNames), evaluate[int](b, `document.querySelectorAll(".days a").length`)}, []any{"1 match", []string{"node-1400"}, 31})

	// The browser is eleven hours behind UTC, where this outage was on the day before.
	b.allowScripts(true)
	b.do(chromedp.Navigate(url + "row?group=Services&name=api&day=" + yesterday))
	expectText(t, text("#day"), l.at(twoAM).Format("Monday, 2 January 2006 (UTC)"), "1:00 PM GMT-11", "02:00 to 02:30 UTC")
	b.do(chromedp.Focus(chromedp.CSS(".calendar [aria-current]")), chromedp.KeyEvent(kb.Home))
	expectEqual(t, evaluate[bool](b, `document.activeElement === document.activeElement.parentElement.querySelector("a")`), true)
	for _, page := range []string{"row?group=Services&name=api&day=" + yesterday, "?q=api", "?q=nothing", "day?group=Services&day=" + yesterday} {
		b.do(chromedp.Navigate(url + page))
		b.expectAccessible()
	}
}

func TestSystemAPageThatHasLostTheServiceClaimsNothing(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	var fleet []testbed.Series
	for n := range 24 {
		fleet = append(fleet, l.series(fmt.Sprint("up node=", n), l.now-10, constant(1)))
	}
	store := storeWith(t, fleet...)
	s := startService(t, store.URL, withPage, "STATUS_REFRESH_SECS=1", groups("Nodes", nodeQuery))
	s.awaitWholePage()
	var isLost atomic.Bool
	toService := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(s.URL, "http://")
	}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isLost.Load() {
			http.Error(w, "no upstream", http.StatusBadGateway)
		} else {
			toService.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)

	const claims = `/operational/i.test(document.body.innerText)`
	iconIs := func(colour string) string { return `document.querySelector("#icon").href.includes("` + colour + `")` }
	const green, grey, red = "1a7f37", "656d76", "cf222e"
	b := startBrowser(t)
	for _, page := range []string{"/row?group=Nodes&name=0", "/"} {
		b.do(chromedp.EmulateViewport(360, 640), chromedp.Navigate(front.URL+page))
		b.await(claims + " && " + iconIs(green) + " && (scrollTo(0, 9999), scrollY > 300)")
		isLost.Store(true)
		b.await("!" + claims + " && " + iconIs(grey))
		expectText(t, evaluate[string](b, `document.querySelector("#banner").innerText`), "Current state unknown")
		expectEqual(t, evaluate[bool](b, `{ const r = document.querySelector("#offline").getBoundingClientRect(); r.top >= 0 && r.height > 0 && r.bottom < innerHeight }`), true)
		b.expectAccessible()
		isLost.Store(false)
		b.await(claims + " && " + iconIs(green) + ` && document.querySelector("#offline").hidden`)
	}

	// A headless browser has no tabs to hide this one behind.
	evaluate[bool](b, `Object.defineProperty(document, "hidden", {value: true}), document.dispatchEvent(new Event("visibilitychange"))`)
	must(t, store.Import(patiently(t), l.series("up node=new", l.now-10, constant(0))))
	b.await(iconIs(red))
}
