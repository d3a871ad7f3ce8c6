//go:build system

package health

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestSystemTheExamplePage(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("../../docs/example/node_modules"); err != nil {
		t.Fatal("@msgpack/msgpack is missing; run .ci/install-tools, or npm ci in docs/example")
	}
	files := http.NewServeMux()
	files.Handle("/", http.FileServer(http.Dir("../../docs/example")))
	allowed := httptest.NewServer(files)
	other := httptest.NewServer(files)
	t.Cleanup(allowed.Close)
	t.Cleanup(other.Close)

	start := e2e.OldestDay()
	front := e2e.StartProxy(t, e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("<b>a</b>"), start, e2e.DayRange(1, 29), append(e2e.DayRange(48, 71), 29*24)...)))
	s := e2e.StartService(t, front.URL, e2e.Groups("<i>Nodes</i>", e2e.NodeQuery), "PAGE_ORIGIN="+allowed.URL)
	s.AwaitHealth()
	page := strings.Replace(string(e2e.ReadFile(t, "../../docs/example/index.html")), "http://127.0.0.1:8080", s.URL, 1)
	files.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })

	b := e2e.StartBrowser(t)
	visit := func(url string) (text string) {
		b.Do(chromedp.Navigate(url))
		e2e.Eventually(t, "the page to load", func() bool {
			text = e2e.Evaluate[string](b, `document.querySelector("main").textContent`)
			return text != "Loading…"
		})
		return text
	}
	e2e.ExpectText(t, visit(allowed.URL), "<i>Nodes</i><b>a</b>")
	var want []string
	for d := range 30 {
		look, special := map[int][2]string{0: {"missing", "no data"}, 2: {"down", "0%"}, 29: {"degraded", "95.83%"}}[d]
		if !special {
			look = [2]string{"up", "100%"}
		}
		want = append(want, look[0]+" "+start.AddDate(0, 0, d).Format(time.DateOnly)+": "+look[1])
	}
	got := e2e.Evaluate[[]string](b, `[...document.querySelectorAll(".days > *")].map((bar) => bar.className + " " + bar.title)`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	e2e.ExpectText(t, visit(other.URL), "cannot be fetched")
	// A request that asks to read nothing gets through, so it was CORS that stopped the other.
	if kind := e2e.Evaluate[string](b, `fetch("`+s.URL+`/health", {mode: "no-cors"}).then((response) => response.type)`); kind != "opaque" {
		t.Errorf("got a response of type %q", kind)
	}

	front.Inject(e2e.Answering(http.StatusBadGateway, ""))
	s.AwaitLog("HTTP 502")
	e2e.ExpectText(t, visit(allowed.URL), "Availability is unknown")
}
