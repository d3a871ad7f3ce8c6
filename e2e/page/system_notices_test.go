//go:build system

package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
)

// startWithNotices starts a page on which a is down with an open incident, and b is down in maintenance. Another a is up.
func startWithNotices(t *testing.T, more ...string) e2e.Service {
	l := e2e.NewTimeline()
	down := e2e.UpExcept(l.Now-20, l.Now+10)
	store := e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, down), l.Series("up node=b", l.Today-1440, down), l.Series("probe node=a", l.Today-1440, e2e.Constant(1)))
	all := e2e.Objects(
		map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "description": "Ours", "rows": []map[string]any{
			{"name": "b", "title": "Database", "description": "Holds the orders", "link": "https://example.com/db"},
		}},
		map[string]any{"header": "Probes", "query": "avg by (node) (avg_over_time(probe[1d]))"},
	)
	s := e2e.StartService(t, store.URL, append(more, all, e2e.WithPage, "NOTICES_FILE="+e2e.TempFile(t, e2e.EveryKindOfNotice(e2e.Now())))...)
	s.Status()
	return s
}

// In this version of the client, getActive and getAll ask for upcoming.json, so those two routes are read by their paths.
const readWithClients = `
const {Statuspage} = require("statuspage.io"), Parser = require("rss-parser");
const client = new Statuspage("unused"), {api, apiClient} = client, url = process.argv[1];
client.setApiUrl(url);
apiClient.defaults.proxy = false;
const get = async (path) => (await apiClient.get(path)).data;
const list = (all) => all.map((i) => [i.name, i.status, i.impact, i.incident_updates[0].status, ...i.components.map((c) => c.name)].join("|"));
(async () => {
	const summary = await api.getSummary(), {components} = await api.getComponents(), feed = await new Parser().parseURL(url + "/feed.atom");
	console.log(JSON.stringify({
		summary: [summary.page.url, summary.components.length, summary.incidents.length, summary.scheduled_maintenances.length].map(String),
		status: Object.values((await api.getStatus()).status),
		components: components.filter((c) => c.group).flatMap((group) => group.components.map((id) => components.find((c) => c.id === id && c.group_id === group.id))
			.map((c) => [group.name, c.name, c.status].join("|"))),
		incidents: list((await api.incidents.getAll()).incidents),
		unresolved: list((await api.incidents.getUnresolved()).incidents),
		upcoming: list((await api.scheduledMaintenances.getUpcoming()).scheduled_maintenances),
		active: list((await get("/api/v2/scheduled-maintenances/active.json")).scheduled_maintenances),
		maintenance: (await get("/api/v2/scheduled-maintenances.json")).scheduled_maintenances.map((m) => m.status + " " + (new Date(m.scheduled_until) - new Date(m.scheduled_for)) / 36e5),
		feed: feed.items.filter((item) => !item.link.endsWith("nightly")).map((item) => item.title.replace(/ for .*/, "") + " " + item.link).sort(),
		text: feed.items.filter((item) => item.title.endsWith("Investigating")).map((item) => item.content),
	}));
})();`

func TestSystemRealClientsReadTheAPIAndTheFeed(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("../../internal/ui/node_modules/statuspage.io"); err != nil {
		t.Fatal("statuspage.io is missing; run .ci/install-tools, or npm ci")
	}
	const page = "https://example.com/status/"
	s := startWithNotices(t, "PAGE_URL="+page)
	var got map[string][]string
	e2e.Must(t, json.Unmarshal([]byte(e2e.Execute(t, "../../internal/ui", e2e.FromDebian(t, "node", "nodejs"), "-e", readWithClients, s.URL)), &got))
	const (
		title, outage = `<b>Errors</b> & "more"`, "a (Nodes): outage|investigating|major|investigating|a"
		open, backups = title + "|monitoring|minor|monitoring|a", "Backups|scheduled|maintenance|scheduled|Database|a|Nodes"
	)
	e2e.ExpectEqual(t, got, map[string][]string{
		"summary":     {page, "5", "2", "4"},
		"status":      {"Outage in progress", "major"},
		"components":  {"Nodes|Database|under_maintenance", "Nodes|a|major_outage", "Probes|a|operational"},
		"incidents":   {outage, open, "Slow|resolved|critical|resolved|Database|a|a|Nodes|Probes"},
		"unresolved":  {outage, open},
		"upcoming":    {backups, backups, backups},
		"active":      {"Upgrade|in_progress|maintenance|in_progress|Database"},
		"maintenance": {"scheduled 1", "scheduled 1", "scheduled 1", "in_progress 2", "completed 1"},
		"feed": {
			title + ": Investigating " + page + "incidents/open", title + ": Monitoring " + page + "incidents/open",
			"Slow: Identified " + page + "incidents/past", "Slow: Resolved " + page + "incidents/past",
			"Upgrade: Maintenance in progress " + page + "incidents/running", "Upgrade: Maintenance scheduled " + page + "incidents/running",
			"a (Nodes): outage " + page + "#outages",
		},
		"text": {`<p>&lt;script&gt;window.ran = true&lt;/script&gt; [x](javascript:alert(1)) ![y](https://example.com/y.png)</p><p>Affects: a (Nodes)</p>`},
	})
}

func TestSystemAPageInItsOwnName(t *testing.T) {
	t.Parallel()
	var url string
	framing := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe>`, url)
	})
	allowed := httptest.NewUnstartedServer(framing)
	other := httptest.NewUnstartedServer(framing)
	t.Cleanup(allowed.Close)
	t.Cleanup(other.Close)
	css := "\ufeff/* Ours </style><script>window.ran = true</script> */\r\nheader > h1 { color: rgb(0, 128, 128) }\r\n@media (prefers-color-scheme: dark) { header > h1 { color: cyan } }"
	s := startWithNotices(t, "PAGE_ORIGIN=http://"+allowed.Listener.Addr().String(), "PAGE_LOGO_FILE="+e2e.TempFile(t, e2e.Logo), "PAGE_CSS_FILE="+e2e.TempFile(t, css),
		`PAGE_LINKS={"<Support>": "mailto:help@example.com", "Documentation": "https://example.com/docs"}`)
	var logos atomic.Int64
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host = strings.TrimPrefix(s.URL, "http://")
		if r.In.URL.Path == "/logo" {
			logos.Add(1)
		}
	}})
	t.Cleanup(front.Close)
	url = e2e.StartNginx(t, front.URL)
	allowed.Start()
	other.Start()

	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(url))
	e2e.ExpectEqual(t, e2e.Evaluate[[]any](b, `[getComputedStyle(document.querySelector("h1")).color, document.querySelector("h1 img").naturalWidth, "ran" in window,
		[...document.querySelectorAll("nav a")].map((link) => link.text).join(), document.querySelectorAll(".post :is(img, script)").length,
		[...document.querySelectorAll("#notice-open .prose a")].map((link) => link.href).join(), [...document.querySelectorAll("article h3")].map((h) => h.textContent).join(),
		[...document.querySelectorAll("a[href^='#']")].every((link) => document.getElementById(link.hash.slice(1)))]`),
		[]any{"rgb(0, 128, 128)", 72.0, false, "<Support>,Documentation,History,Subscribe", 0.0, "https://example.com/pm", `<b>Errors</b> & "more",Upgrade,Backups,Slow`, true})
	b.ExpectAccessible()
	e2e.ExpectHeaders(t, s.Get("/logo"), "Content-Type", "image/svg+xml")
	e2e.ExpectText(t, s.Get("/logo").Header.Get("Content-Security-Policy"), "default-src 'none'", "sandbox")

	for origin, isAllowed := range map[string]bool{allowed.URL: true, other.URL: false} {
		before := logos.Load()
		b.Do(chromedp.Navigate(origin))
		e2e.ExpectEqual(t, logos.Load() > before, isAllowed) // Only a page that is let into its frame goes on to ask for its logo.
	}
}
