//go:build system

package page

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func allowScripts(b e2e.Browser, allowed bool) {
	b.T.Helper()
	_, err := chromedp.Call(b.Ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !allowed})
	e2e.Must(b.T, err)
}

const shownNames = `[...document.querySelectorAll("#group-0 [data-item] bdi")].filter((name) => name.checkVisibility()).map((name) => name.textContent)`

func TestSystemThePageUnderASubPath(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.OddFleet(t, l))
	s := e2e.StartService(t, front.URL, e2e.WithPage, "PAGE_TITLE=<A&B>", e2e.Groups(oddHeader, e2e.NodeQuery, "Percent", "100 * "+e2e.NodeQuery, "Empty", e2e.NodeQuery+" > 1"))
	s.Status()
	url := e2e.StartNginx(t, s.URL)

	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(url))
	e2e.ExpectEqual(t, e2e.Evaluate[[]string](b, shownNames),
		[]string{"a/b", `"&name=]]>%41#`, "<b>x</b>", "a b", "a+b", "A.B", "a_b", "büro 🚨", strings.Repeat("long", 75)})
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `document.title + document.querySelector("#group-0 h2").textContent`), "<A&B>"+oddHeader)
	// The style and the script have passed the security policy.
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `getComputedStyle(document.querySelector(".days")).display + document.querySelector("#search").hidden`), "gridtrue")
	e2e.ExpectText(t, e2e.Evaluate[string](b, `document.querySelector("#outages time").textContent`), "GMT-11")
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `document.head.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), "ran" in window`), false)

	// Of the bars, the last of each strip stands for the others.
	links := e2e.Evaluate[[]string](b, `[...document.querySelectorAll("[href]:not(#icon, [href^='#'], .days :not(:last-child))")].map((link) => link.href)`)
	rows := map[string]bool{}
	for _, link := range links {
		got := e2e.Request(t, http.MethodGet, link)
		if !strings.HasPrefix(link, url) || got.Status != http.StatusOK {
			t.Errorf("%s gives %d", link, got.Status)
		}
		if title := regexp.MustCompile(`<h2><bdi>(.*?)</bdi>`).FindSubmatch(got.Body); title != nil {
			name := html.UnescapeString(string(title[1]))
			rows[name] = true
			badge := regexp.MustCompile(`href="(badge\.svg\?[^"]*)"`).FindSubmatch(got.Body)[1]
			e2e.ExpectText(t, html.UnescapeString(string(e2e.Request(t, http.MethodGet, url+html.UnescapeString(string(badge))).Body)), "<title>"+name+": ")
		}
	}
	e2e.ExpectEqual(t, slices.Sorted(maps.Keys(rows)), slices.Sorted(slices.Values(e2e.OddNames())))
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `(async (image) => { image.src = "badge.svg"; await image.decode(); return image.naturalHeight === 20 })(new Image())`), true)

	const tip = `[...document.querySelectorAll(".days > *")].map((bar) => getComputedStyle(bar, "::after").content).filter((text) => text !== "none").join()`
	date := func(d int) string { return `"` + l.Start.AddDate(0, 0, d).Format("2 Jan 2006") }
	b.Do(chromedp.Focus(chromedp.CSS("#group-0 .what a")), chromedp.KeyEvent(kb.Tab))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, tip), date(0)+`: no data"`)
	b.Do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.End))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, tip), date(30)+` so far: 100%"`)
	b.Do(chromedp.KeyEvent(kb.ArrowLeft))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, tip), date(29)+`: 99.44%, down 8 min"`)
	at := b.Centre("#group-1 li:nth-child(2) .days :nth-child(30)")
	b.Do(chromedp.Blur(chromedp.CSS(":focus")), chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	e2e.ExpectText(t, e2e.Evaluate[string](b, tip), date(29)+": 99.4444", "(out of range)")
	b.Do(chromedp.MouseEvent("mouseMoved", 0, 0), chromedp.EmulateViewport(360, 800, chromedp.EmulateTouch))
	at = b.Centre("#group-0 .days :nth-child(5)")
	b.Do(chromedp.TapXY(at[0], at[1]))
	b.AwaitPage("day=" + l.Start.AddDate(0, 0, 4).Format(time.DateOnly))
	b.ExpectAccessible()
	b.Do(chromedp.Navigate(url + "no/such/page"))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `document.querySelector("main a").href`), url)
	b.ExpectAccessible()
	b.Do(chromedp.Navigate(url))
	b.ExpectAccessible()

	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return got.Stale })
	b.Do(chromedp.Navigate(url))
	b.ExpectAccessible()
	b.Do(chromedp.Navigate(e2e.StartService(t, e2e.UnusedStore, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery)).URL))
	b.ExpectAccessible()
}

func TestSystemThePageFiltersAndRefreshesInPlace(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var fleet []testbed.Series
	for n := 1; n <= 60; n++ {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=node-", n), l.Now-10, e2e.Constant(1)))
	}
	store := e2e.StoreWith(t, fleet...)
	s := e2e.StartService(t, store.URL, e2e.WithPage, "STATUS_REFRESH_SECS=1", e2e.Groups("Nodes", e2e.NodeQuery))
	s.Status()
	b := e2e.StartBrowser(t)

	b.Do(chromedp.EmulateViewport(1200, 800))
	allowScripts(b, false)
	b.Do(chromedp.Navigate(s.URL))
	e2e.ExpectEqual(t, e2e.Evaluate[[]string](b, shownNames), nil)
	b.Click("summary")
	if got := e2e.Evaluate[[]string](b, shownNames); len(got) != 60 || got[9] != "node-10" {
		t.Errorf("without a script, unfolding shows %v", got)
	}
	allowScripts(b, true)

	b.Do(chromedp.Navigate(s.URL+"/?again"), chromedp.SendKeys(chromedp.CSS("#filter"), "E-6"))
	b.Await(shownNames + `.join() === "node-6,node-60"`)
	b.AwaitRefresh()
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, `document.querySelector("#matches").textContent + location.search`), "2 matches?again=&q=E-6")
	b.Do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, 3)))
	b.Await(`document.querySelector("#more-0") && !document.querySelector("#matches").textContent`)
	e2e.ExpectEqual(t, e2e.Evaluate[[]string](b, shownNames), nil)

	e2e.Evaluate[string](b, `location.hash = "outages"`)
	b.Do(chromedp.SendKeys(chromedp.CSS("#filter"), "node-60"))
	b.Await(shownNames + `.join() === "node-60"`)
	e2e.Evaluate[bool](b, `history.back(), true`)
	b.Await(`document.querySelector("#more-0") && !document.querySelector("#filter").value`)

	// A row appears above the reader, who has unfolded the group, scrolled down, and has a bar in focus.
	const bar = `document.querySelector("[href$=node-40]").closest("li").querySelectorAll(".days a")[7]`
	e2e.Evaluate[bool](b, `document.querySelector("summary").click(), `+bar+`.focus(), true`)
	before := e2e.Evaluate[float64](b, bar+`.getBoundingClientRect().top`)
	e2e.Must(t, store.Import(e2e.Patiently(t), l.Series("up node=newcomer", l.Now-10, e2e.Constant(0))))
	b.Await(shownNames + `[0] === "newcomer"`)
	b.AwaitRefresh()
	if after := e2e.Evaluate[float64](b, bar+`.getBoundingClientRect().top`); max(after-before, before-after) > 2 || !e2e.Evaluate[bool](b, `scrollY > 0 && document.activeElement === `+bar) {
		t.Errorf("the bar went from %v px to %v px, or lost the focus", before, after)
	}

	// A selection that begins and ends in the middle of a text, in two rows.
	selected := e2e.Evaluate[string](b, `{ const [from, to] = [40, 41].map((n) => document.querySelector("[href$=node-" + n + "] bdi").firstChild);
		getSelection().setBaseAndExtent(from, 2, to, 6); getSelection().toString() }`)
	b.AwaitRefresh()
	b.AwaitRefresh()
	age := regexp.MustCompile(`over \d+ min`) // This grows with the clock.
	e2e.ExpectEqual(t, age.Split(e2e.Evaluate[string](b, `getSelection().toString()`), -1), age.Split(selected, -1))
	e2e.ExpectText(t, selected, "de-40", "node-4")

	e2e.Must(t, s.Stop(syscall.SIGTERM))
	b.Await(`document.querySelector("#offline").checkVisibility() && document.body.matches(".offline")`)
}

func TestSystemTodayIsTheLastBarOfALongStrip(t *testing.T) {
	t.Parallel()
	s := e2e.StartService(t, e2e.OddFleet(t, e2e.NewTimeline()).URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "HISTORY_DAYS=90")
	s.Status()
	b := e2e.StartBrowser(t)
	for _, width := range []int64{1440, 360} {
		b.Do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(s.URL))
		e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `{ const [strip, today] = [".days", ".days > :last-child"].map((s) => document.querySelector(s).getBoundingClientRect());
			today.top === strip.top && Math.abs(today.right - strip.right) < 1 && today.width >= 2 }`), true)
	}
}

func TestSystemAnOldOutageHasItsYear(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	first := l.Today - 200*1440
	store := e2e.StoreWith(t,
		e2e.Minutely("up node=retired", l.Start, first-60, first+60, e2e.Constant(0)),
		e2e.Minutely("up node=silent", l.Start, l.Now-60, l.Now-10, e2e.Constant(0)),
		l.Series("up node=fine", l.Now-60, e2e.Constant(1)),
	)
	s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "HISTORY_DAYS=200")
	s.AwaitWholePage()
	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(s.URL))
	e2e.ExpectText(t, e2e.Evaluate[string](b, `document.querySelector("#outages li:last-child .when").textContent`), fmt.Sprint(l.At(first).Add(-11*time.Hour).Year()), "or earlier")
	e2e.Evaluate[bool](b, `document.querySelector("#retired-0").open = true`)
	b.ExpectAccessible()
}
