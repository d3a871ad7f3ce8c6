//go:build system

package page

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemFromAnOutageToAResolvedIncidentOnAPhone(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	s := e2e.StartService(t, keptFleet(t, l).URL, append(e2e.WithDesk(t, testbed.Database(t)), titledNodes())...)
	s.AwaitWholePage()
	s.Desk(http.MethodGet, "", "")
	directives := strings.Replace(e2e.CodeBlocks(t, "notices.md", "The desk", "nginx")[0], "127.0.0.1:9091", s.AdminAddress(), 1)
	proxy := e2e.StartNginxWith(t, directives)
	e2e.ExpectEqual(t, e2e.Request(t, http.MethodGet, proxy+"/metrics").Status, http.StatusNotFound)

	b := e2e.StartBrowser(t)
	// step checks the page that has loaded, and then taps something on it at 360 px.
	step := func(selector, next string) {
		t.Helper()
		e2e.ExpectEqual(t, e2e.Evaluate[int](b, "document.scripts.length"), 0)
		b.ExpectAccessible()
		b.Do(chromedp.EmulateViewport(360, 740))
		e2e.Evaluate[bool](b, "window.isOld = true")
		b.Click(selector)
		e2e.Eventually(t, next, func() bool {
			text, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[string](`window.isOld || document.readyState !== "complete" ? "" : document.body.innerText`))
			return strings.Contains(text, next)
		})
	}
	write := func(selector, text string) {
		b.Click(selector)
		b.Do(chromedp.KeyEvent(text))
	}
	b.Do(chromedp.Navigate(strings.Replace(proxy, "//", "//me:"+e2e.DeskToken+"@", 1) + "/admin/notices")) // The browser keeps the login.
	b.Do(chromedp.Navigate(proxy + "/admin/"))
	step("#uncovered .down a", "Open an incident")
	write("#text", "We are **looking** into it.")
	write("#timezone", "x")
	step("#submit", "is not a zone")
	e2e.Evaluate[string](b, `document.querySelector("#timezone").value = "UTC"`)
	step("[name=preview]", "We are looking into it.")
	step("#submit", "Saved: Outage of API")
	start := e2e.Stamp(s.Outages().Outages[0].Start)
	s.AwaitText("/api/notices", `"status":"investigating","impact":"major","start":"`+start+`"`, `"name":"a"`, "We are **looking**")

	step("#current a[href$=resolved]", "Post an update")
	write("#text", "Fixed.")
	step("#submit", "Past notices")
	s.AwaitText("/api/notices", `"status":"resolved","impact"`, "Fixed.")
	for _, taps := range [][]string{
		{"#past a", "So far", "#so-far a[href*=edit]", "Correct the notice"},
		{"#past a", "So far", ".update a[href*=delete]", "Delete the update"},
		{"a[href$=maintenance]", "Announce it"},
		{"a[href$=disregard]", "Disregard from"},
	} {
		for i := 0; i < len(taps); i += 2 {
			step(taps[i], taps[i+1])
		}
		step("a.plain", "Outages with no notice")
	}
}

func TestSystemAnOldLinkReachesItsNoticeUnderASubPath(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var file strings.Builder
	for i := range 120 {
		at := l.At(l.Today - 14400 + 150 + i).Add(time.Second)
		fmt.Fprintf(&file, "- {id: n %d, title: Incident %[1]d, updates: [{at: %s, status: resolved}]}\n", i, e2e.Stamp(at))
	}
	s := e2e.StartService(t, keptFleet(t, l).URL, titledNodes(), e2e.WithPage, "NOTICES_FILE="+e2e.TempFile(t, file.String()))
	s.AwaitWholePage()
	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(e2e.StartNginx(t, s.URL) + "#notice-n~200"))
	b.AwaitPage("/status/incidents/n~200")
	e2e.ExpectText(t, e2e.Evaluate[string](b, "document.body.innerText"), "Incident 0", "1 h\ndowntime")
	e2e.ExpectEqual(t, e2e.Evaluate[bool](b, `Promise.all([...document.links].map((link) => fetch(link.href))).then((all) => all.every((reply) => reply.ok))`), true)
	b.ExpectAccessible()

	b.Click("a[href$=history]")
	b.AwaitPage("/status/history")
	b.Click("#filter")
	b.Do(chromedp.KeyEvent("incident 119"))
	b.Await(`document.querySelectorAll("article").length === 1`)
	b.ExpectAccessible()
}

func TestSystemAnOpenIncidentOutlivesACrashOfPostgreSQL(t *testing.T) {
	t.Parallel()
	server, err := testbed.StartPostgres(e2e.Patiently(t))
	e2e.Must(t, err)
	t.Cleanup(server.Remove)
	env := append(e2e.WithDesk(t, server.URL), titledNodes())
	s := e2e.StartService(t, e2e.UnusedStore, env...)
	other := e2e.StartService(t, e2e.UnusedStore, env...)
	other.Desk(http.MethodGet, "", "")
	e2e.ExpectEqual(t, s.Notice("open", "--id", "a", "--title", "Errors on the API").Code, 0)
	posted := time.Now()
	other.AwaitText("/", "Errors on the API")
	t.Log("the other replica showed it after", time.Since(posted))

	_ = server.Stop(syscall.SIGQUIT)
	client := e2e.Environment("ADMIN_URL=http://"+s.AdminAddress(), "DESK_TOKEN_FILE="+e2e.TempFile(t, e2e.DeskToken))
	refused := e2e.Run(t, client, e2e.ServiceProgram, "notice", "resolve", "a")
	e2e.ExpectExit(t, refused, 1, "the database did not confirm it")
	e2e.ExpectNoSecret(t, refused.Stderr+s.Output(), testbed.PostgresPassword)
	e2e.ExpectText(t, s.Text("/"), "Degraded service", "Errors on the API")
	late := e2e.StartService(t, e2e.UnusedStore, env...)
	late.AwaitText("/", "Some notices cannot be shown")

	awaitMetric(s, "cluster_health_database_up 0")
	e2e.Must(t, server.Start(e2e.Patiently(t)))
	late.AwaitText("/", "Errors on the API")
	e2e.ExpectEqual(t, s.Notice("resolve", "a").Code, 0)
	other.AwaitText("/api/notices", `"status":"resolved"`)
}
