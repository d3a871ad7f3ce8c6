//go:build system

package page

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemAVisitorWithAPhoneAndNoScript(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	twoAM := l.Today - 1440 + 120
	fleet := []testbed.Series{l.Series("probe node=api", twoAM-60, func(minute int) float64 {
		return min(e2e.UpExcept(twoAM, twoAM+30)(minute), e2e.UpExcept(l.Now-20, l.Now+10)(minute))
	})}
	for n := 1; n <= 1500; n++ {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=node-", n), l.Now-10, e2e.Constant(1)))
	}
	s := e2e.StartBuild(t, e2e.PlainProgram, e2e.StoreWith(t, fleet...).URL, e2e.WithPage, e2e.Groups("Frankfurt", e2e.NodeQuery, "Services", queryOf("probe")),
		"REFRESH_SECS=3600", "NOTICES_FILE="+e2e.TempFile(t, e2e.Incident("Errors", e2e.Now().Add(-10*time.Minute))))
	s.AwaitWholePage()
	url := e2e.StartNginx(t, s.URL)
	b := e2e.StartBrowser(t)
	text := func(selector string) string {
		return strings.Join(strings.Fields(e2e.Evaluate[string](b, `document.querySelector("`+selector+`").innerText`)), " ")
	}
	allowScripts(b, false)
	b.Do(chromedp.EmulateViewport(360, 640), chromedp.Navigate(url))

	e2e.ExpectEqual(t, text("#trouble"), "api Services down · since "+l.At(l.Now-20).Format("2 Jan 2006, 15:04 UTC"))
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `document.querySelector("#trouble").getBoundingClientRect().bottom < innerHeight`), true)

	yesterday := l.At(twoAM).Format(time.DateOnly)
	b.Click("#group-1 .days [href$='" + yesterday + "']")
	b.AwaitPage(url + "row?group=Services&name=api&day=" + yesterday)
	e2e.ExpectText(t, text("#day"), "(UTC)", "02:00 UTC – 02:30 UTC")
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `[...document.querySelectorAll(".calendar a")].every((day) => day.offsetWidth >= 40 && day.offsetHeight >= 40)`), true)

	b.Do(chromedp.Navigate(url), chromedp.SendKeys(chromedp.CSS("#filter"), "node-1400 frankfurt"+kb.Enter))
	b.AwaitPage(url + "?q=node-1400+frankfurt")
	e2e.ExpectEqual(t, []any{text("#matches"), e2e.Evaluate[[]string](b, shownNames), e2e.Evaluate[int](b, `document.querySelectorAll(".days a").length`)}, []any{"1 match", []string{"node-1400"}, 31})

	// The browser is eleven hours behind UTC, where this outage was on the day before.
	allowScripts(b, true)
	b.Do(chromedp.Navigate(url + "row?group=Services&name=api&day=" + yesterday))
	e2e.ExpectText(t, text("#day"), l.At(twoAM).Format("2 Jan 2006 (UTC)"), l.At(twoAM-1440).Format("2 Jan 2006")+", 15:00 GMT-11 – 15:30 GMT-11", "02:00 UTC – 02:30 UTC")
	b.Do(chromedp.Focus(chromedp.CSS(".calendar [aria-current]")), chromedp.KeyEvent(kb.Home))
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `document.activeElement === document.activeElement.parentElement.querySelector("a")`), true)
	for _, page := range []string{"row?group=Services&name=api&day=" + yesterday, "?q=api", "?q=nothing", "day?group=Services&day=" + yesterday} {
		b.Do(chromedp.Navigate(url + page))
		b.ExpectAccessible()
	}
}

func TestSystemAPageThatHasLostTheServiceClaimsNothing(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var fleet []testbed.Series
	for n := range 24 {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=", n), l.Now-10, e2e.Constant(1)))
	}
	store := e2e.StoreWith(t, fleet...)
	s := e2e.StartService(t, store.URL, e2e.WithPage, "STATUS_REFRESH_SECS=1", e2e.Groups("Nodes", e2e.NodeQuery))
	s.AwaitWholePage()
	var isLost atomic.Bool
	url := startGate(t, s, func(*http.Request) bool { return isLost.Load() })

	const claims = `/operational/i.test(document.body.innerText)`
	iconIs := func(colour string) string { return `document.querySelector("#icon").href.includes("` + colour + `")` }
	const green, grey, red = "1a7f37", "656d76", "cf222e"
	b := e2e.StartBrowser(t)
	for _, page := range []string{"/row?group=Nodes&name=0", "/"} {
		b.Do(chromedp.EmulateViewport(360, 640), chromedp.Navigate(url+page))
		b.Await(claims + " && " + iconIs(green) + " && (scrollTo(0, 9999), scrollY > 300)")
		isLost.Store(true)
		b.Await("!" + claims + " && " + iconIs(grey))
		e2e.ExpectText(t, e2e.Evaluate[string](b, `document.querySelector("#banner").innerText`), "Current state unknown")
		e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `{ const r = document.querySelector("#offline").getBoundingClientRect(); r.top >= 0 && r.height > 0 && r.bottom < innerHeight }`), true)
		b.ExpectAccessible()
		isLost.Store(false)
		b.Await(claims + " && " + iconIs(green) + ` && document.querySelector("#offline").hidden`)
	}

	// A headless browser has no tabs to hide this one behind.
	e2e.Evaluate[bool](b, `Object.defineProperty(document, "hidden", {value: true}), document.dispatchEvent(new Event("visibilitychange"))`)
	e2e.Must(t, store.Import(e2e.Patiently(t), l.Series("up node=new", l.Now-10, e2e.Constant(0))))
	b.Await(iconIs(red))
}
