//go:build system

package e2e

import (
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// startNginx returns the URL at which a real nginx serves target under /status/.
func startNginx(t testing.TB, target string) string {
	t.Helper()
	return startNginxWith(t, fmt.Sprintf("proxy_buffering off; location /status/ { proxy_pass %s/; } location / { return 410; }", target)) + "/status/"
}

// startNginxWith runs one process, on the first core, and returns its URL.
func startNginxWith(t testing.TB, directives string) string {
	t.Helper()
	address := freeAddress(t)
	config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d; scgi_temp_path e;
	server { listen %s; %s }
}`, address, directives)
	startProgram(t, "taskset", "", "-c", "0", fromDebian(t, "nginx", "nginx-light"), "-p", t.TempDir(), "-e", "stderr", "-c", tempFile(t, config))
	awaitListening(t, "nginx", address)
	return "http://" + address
}

// expectAccessible runs axe-core in light and dark, on a desktop and a phone, and looks for a layout that overflows.
func (b browser) expectAccessible() {
	b.t.Helper()
	axe, err := os.ReadFile("../internal/ui/node_modules/axe-core/axe.min.js")
	if err != nil {
		b.t.Fatal("axe-core is missing; run .ci/install-tools, or npm ci")
	}
	evaluate[bool](b, string(axe)+";true")
	for scheme, width := range map[string]int64{"light": 1200, "dark": 360} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(b.t, err)
		b.do(chromedp.EmulateViewport(width, 800))
		expectEqual(b.t, evaluate[[]string](b, `axe.run({preload: false}).then((r) => r.violations.map((v) => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary))`), nil)
		if overflow := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); overflow > 0 {
			b.t.Errorf("at %d px the page is %d px too wide", width, overflow)
		}
	}
}

// centre scrolls to an element, and returns where to point at it.
func (b browser) centre(selector string) []float64 {
	b.t.Helper()
	return evaluate[[]float64](b, `{ const e = document.querySelector("`+selector+`"); e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`)
}

func (b browser) await(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool { return evaluate[bool](b, "Boolean("+condition+")") })
}

// awaitPage waits until a click has led to an address with some text in it.
func (b browser) awaitPage(part string) {
	b.t.Helper()
	eventually(b.t, part, func() bool {
		// This fails while one page gives way to the next.
		address, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? location.href : ""`))
		return strings.Contains(address, part)
	})
}

func (b browser) click(selector string) {
	b.t.Helper()
	at := b.centre(selector)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b browser) allowScripts(allowed bool) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !allowed})
	must(b.t, err)
}

func (b browser) awaitRefresh() {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector("#content").isOld = true`)
	b.await(`!document.querySelector("#content").isOld`)
}

const shownNames = `[...document.querySelectorAll("#group-0 [data-item] bdi")].filter((name) => name.checkVisibility()).map((name) => name.textContent)`

func TestSystemThePageUnderASubPath(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	front := startProxy(t, oddFleet(t, l))
	s := startService(t, front.URL, withPage, "PAGE_TITLE=<A&B>", groups(oddHeader, nodeQuery, "Percent", "100 * "+nodeQuery, "Empty", nodeQuery+" > 1"))
	s.status()
	url := startNginx(t, s.URL)

	b := startBrowser(t)
	b.do(chromedp.Navigate(url))
	expectEqual(t, evaluate[[]string](b, shownNames),
		[]string{"a/b", `"&name=]]>%41#`, "<b>x</b>", "a b", "a+b", "A.B", "a_b", "büro 🚨", strings.Repeat("long", 75)})
	expectEqual(t, evaluate[string](b, `document.title + document.querySelector("#group-0 h2").textContent`), "<A&B>"+oddHeader)
	// The style and the script have passed the security policy.
	expectEqual(t, evaluate[string](b, `getComputedStyle(document.querySelector(".days")).display + document.querySelector("#search").hidden`), "gridfalse")
	expectText(t, evaluate[string](b, `document.querySelector("#outages time").textContent`), "GMT-11")
	expectEqual(t, evaluate[bool](b, `document.head.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), "ran" in window`), false)

	// Of the bars, the last of each strip stands for the others.
	links := evaluate[[]string](b, `[...document.querySelectorAll("[href]:not(#icon, [href^='#'], .days :not(:last-child))")].map((link) => link.href)`)
	rows := map[string]bool{}
	for _, link := range links {
		got := request(t, http.MethodGet, link)
		if !strings.HasPrefix(link, url) || got.status != http.StatusOK {
			t.Errorf("%s gives %d", link, got.status)
		}
		if title := regexp.MustCompile(`<h2><bdi>(.*?)</bdi>`).FindSubmatch(got.body); title != nil {
			name := html.UnescapeString(string(title[1]))
			rows[name] = true
			badge := regexp.MustCompile(`href="(badge\.svg\?[^"]*)"`).FindSubmatch(got.body)[1]
			expectText(t, html.UnescapeString(string(request(t, http.MethodGet, url+html.UnescapeString(string(badge))).body)), "<title>"+name+": ")
		}
	}
	expectEqual(t, slices.Sorted(maps.Keys(rows)), slices.Sorted(slices.Values(oddNames())))
	expectEqual(t, evaluate[bool](b, `(async (image) => { image.src = "badge.svg"; await image.decode(); return image.naturalHeight === 20 })(new Image())`), true)

	const tip = `[...document.querySelectorAll(".days > *")].map((bar) => getComputedStyle(bar, "::after").content).filter((text) => text !== "none").join()`
	date := func(d int) string { return `"` + l.start.AddDate(0, 0, d).Format(time.DateOnly) }
	b.do(chromedp.Focus(chromedp.CSS("#filter")), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab))
	expectEqual(t, evaluate[string](b, tip), date(0)+`: no data"`)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.End))
	expectEqual(t, evaluate[string](b, tip), date(30)+` so far: 100%"`)
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	expectEqual(t, evaluate[string](b, tip), date(29)+`: 99.44%, down 8 min"`)
	at := b.centre("#group-1 li:nth-child(2) .days :nth-child(30)")
	b.do(chromedp.Blur(chromedp.CSS(":focus")), chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	expectText(t, evaluate[string](b, tip), date(29)+": 99.4444", "(out of range)")
	b.do(chromedp.MouseEvent("mouseMoved", 0, 0), chromedp.EmulateViewport(360, 800, chromedp.EmulateTouch))
	at = b.centre("#group-0 .days :nth-child(5)")
	b.do(chromedp.TapXY(at[0], at[1]))
	b.awaitPage("day=" + date(4)[1:])
	b.expectAccessible()
	b.do(chromedp.Navigate(url + "no/such/page"))
	expectEqual(t, evaluate[string](b, `document.querySelector("main a").href`), url)
	b.expectAccessible()
	b.do(chromedp.Navigate(url))
	b.expectAccessible()

	front.inject(answering(http.StatusBadGateway, ""))
	awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.Stale })
	b.do(chromedp.Navigate(url))
	b.expectAccessible()
	b.do(chromedp.Navigate(startService(t, unusedStore, withPage, groups("Nodes", nodeQuery)).URL))
	b.expectAccessible()
}

func TestSystemThePageFiltersAndRefreshesInPlace(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	var fleet []testbed.Series
	for n := 1; n <= 60; n++ {
		fleet = append(fleet, l.series(fmt.Sprint("up node=node-", n), l.now-10, constant(1)))
	}
	store := storeWith(t, fleet...)
	s := startService(t, store.URL, withPage, "STATUS_REFRESH_SECS=1", groups("Nodes", nodeQuery))
	s.status()
	b := startBrowser(t)

	b.do(chromedp.EmulateViewport(1200, 800))
	b.allowScripts(false)
	b.do(chromedp.Navigate(s.URL))
	expectEqual(t, evaluate[[]string](b, shownNames), nil)
	b.click("summary")
	if got := evaluate[[]string](b, shownNames); len(got) != 60 || got[9] != "node-10" {
		t.Errorf("without a script, unfolding shows %v", got)
	}
	b.allowScripts(true)

	b.do(chromedp.Navigate(s.URL+"/?again"), chromedp.SendKeys(chromedp.CSS("#filter"), "E-6"))
	b.await(shownNames + `.join() === "node-6,node-60"`)
	b.awaitRefresh()
	expectEqual(t, evaluate[string](b, `document.querySelector("#matches").textContent + location.search`), "2 matches?again=&q=E-6")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, 3)))
	b.await(`document.querySelector("#more-0") && !document.querySelector("#matches").textContent`)
	expectEqual(t, evaluate[[]string](b, shownNames), nil)

	b.click("[href='#reports']")
	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "node-60"))
	b.await(shownNames + `.join() === "node-60"`)
	evaluate[bool](b, `history.back(), true`)
	b.await(`document.querySelector("#more-0") && !document.querySelector("#filter").value`)

	// A row appears above the reader, who has unfolded the group, scrolled down, and has a bar in focus.
	const bar = `document.querySelector("[href$=node-40]").closest("li").querySelectorAll(".days a")[7]`
	evaluate[bool](b, `document.querySelector("summary").click(), `+bar+`.focus(), true`)
	before := evaluate[float64](b, bar+`.getBoundingClientRect().top`)
	must(t, store.Import(patiently(t), l.series("up node=newcomer", l.now-10, constant(0))))
	b.await(shownNames + `[0] === "newcomer"`)
	b.awaitRefresh()
	if after := evaluate[float64](b, bar+`.getBoundingClientRect().top`); max(after-before, before-after) > 2 || !evaluate[bool](b, `scrollY > 0 && document.activeElement === `+bar) {
		t.Errorf("the bar went from %v px to %v px, or lost the focus", before, after)
	}

	// A selection that begins and ends in the middle of a text, in two rows.
	selected := evaluate[string](b, `{ const [from, to] = [40, 41].map((n) => document.querySelector("[href$=node-" + n + "] bdi").firstChild);
		getSelection().setBaseAndExtent(from, 2, to, 6); getSelection().toString() }`)
	b.awaitRefresh()
	b.awaitRefresh()
	age := regexp.MustCompile(`over \d+ min`) // This grows with the clock.
	expectEqual(t, age.Split(evaluate[string](b, `getSelection().toString()`), -1), age.Split(selected, -1))
	expectText(t, selected, "de-40", "node-4")

	must(t, s.Stop(syscall.SIGTERM))
	b.await(`document.querySelector("#offline").checkVisibility() && document.body.matches(".offline")`)
}

func TestSystemTodayIsTheLastBarOfALongStrip(t *testing.T) {
	t.Parallel()
	s := startService(t, oddFleet(t, newTimeline()).URL, withPage, groups("Nodes", nodeQuery), "HISTORY_DAYS=90")
	s.status()
	b := startBrowser(t)
	for _, width := range []int64{1440, 360} {
		b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(s.URL))
		expectEqual(t, evaluate[bool](b, `{ const [strip, today] = [".days", ".days > :last-child"].map((s) => document.querySelector(s).getBoundingClientRect());
			today.top === strip.top && Math.abs(today.right - strip.right) < 1 && today.width >= 2 }`), true)
	}
}

func TestSystemAnOldOutageHasItsYear(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	first := l.today - 200*1440
	store := storeWith(t,
		minutely("up node=retired", l.start, first-60, first+60, constant(0)),
		minutely("up node=silent", l.start, l.now-60, l.now-10, constant(0)),
		l.series("up node=fine", l.now-60, constant(1)),
	)
	s := startService(t, store.URL, withPage, groups("Nodes", nodeQuery), "HISTORY_DAYS=200")
	s.awaitWholePage()
	b := startBrowser(t)
	b.do(chromedp.Navigate(s.URL))
	expectText(t, evaluate[string](b, `document.querySelector("#outages li:last-child .when").textContent`), fmt.Sprint(l.at(first).Add(-11*time.Hour).Year()), "or earlier")
	evaluate[bool](b, `document.querySelector("#retired-0").open = true`)
	b.expectAccessible()
}

func TestSystemThePageOnEveryStore(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	yesterday := l.today - 1440
	series := []testbed.Series{l.series("up node=a", yesterday-1440, upExcept(yesterday-18, yesterday+19))}
	// The syntax tree would print these two in a form that Prometheus refuses, or takes for another.
	const named, power = `avg by (node) (avg_over_time({__name__="up", __name__!="a.b"}[1d]) or avg_over_time({__name__="a.b"}[1d]))`, "(-1)^(0 * " + nodeQuery + ")"
	const ratio = "sum by (node) (sum_over_time(up[24h])) / sum by (node) (count_over_time(up[1d])) # weighed"
	for name, url := range map[string]string{
		"VictoriaMetrics":          storeWith(t, series...).URL,
		"Debian's VictoriaMetrics": startOldStore(t, series...),
		"Prometheus":               "http://" + startPrometheus(t, series),
	} {
		t.Run(name, func(t *testing.T) {
			all := []string{"Named", named, "Ratio", ratio}
			if name == "Prometheus" {
				all = append(all, "Power", power) // VictoriaMetrics itself takes it for the other
			}
			s := startService(t, url, withPage, groups(all...))
			for _, g := range s.status().Groups {
				expectEqual(t, []any{len(g.Rows), g.Rows[0].Status, g.Rows[0].Today}, []any{1, "operational", 1.0})
			}
			start, end := l.at(yesterday-18), l.at(yesterday+19)
			expectEqual(t, s.outages(), apiOutages{false, []apiOutage{{"Named", "a", start, &end, 2220, nil, 0}, {"Ratio", "a", start, &end, 2220, nil, 0}}})

			month, downtime := end.Format("2006-01"), 2220
			if start.Month() != end.Month() {
				downtime = 19 * 60
			}
			row := readReport(t, runReport(t, []string{"METRICS_URL=" + url, groups(all...)}, "--json", "--month", month)).Rows[0]
			expectEqual(t, []int{*row.Outages, *row.DowntimeSecs, row.BudgetSecs - *row.BudgetLeftSecs}, []int{1, downtime, downtime})
		})
	}
}

// BenchmarkSystemPageLoad is the time from navigation until a page of 1,000 rows has run its script and been painted.
// Every day of every row has its own value from 99% to 100%.
func BenchmarkSystemPageLoad(b *testing.B) {
	l, random := newTimeline(), rand.New(rand.NewPCG(1, 2))
	var fleet []testbed.Series
	for n := range 1000 {
		series := l.series(fmt.Sprint("up node=node-", n), l.now-5, constant(1))
		for d := range 30 {
			series.Add(l.at(d*1440+720), 1-random.Float64()/100)
		}
		fleet = append(fleet, series)
	}
	s := startService(b, storeWith(b, fleet...).URL, withPage, groups("Nodes", nodeQuery), "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	s.status()
	const painted = `new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`
	tab := startBrowser(b)
	var load, unfold []float64
	for b.Loop() {
		tab.do(chromedp.Navigate(fmt.Sprint(s.URL, "/?", len(load))))
		load = append(load, evaluate[float64](tab, painted))
		began := evaluate[float64](tab, `document.querySelector("summary").click(), performance.now()`)
		unfold = append(unfold, evaluate[float64](tab, painted)-began)
	}
	b.ReportMetric(median(load), "load-ms")
	b.ReportMetric(float64(strings.Count(s.text("/"), " so far: ")-1), "rows-with-bars")
	b.ReportMetric(median(unfold), "unfold-ms")
	b.ReportMetric(float64(len(s.get("/", "Accept-Encoding", "gzip").body)), "gzip-B")
}
