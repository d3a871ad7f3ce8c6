//go:build system

package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
)

type browser struct {
	t   testing.TB
	ctx context.Context
}

func startBrowser(t testing.TB) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(fromDebian(t, "chromium", "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"), chromedp.Env("TZ=Pacific/Pago_Pago"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // as root it does not start with one
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(patiently(t), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

func TestSystemTheExamplePage(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("../docs/example/node_modules"); err != nil {
		t.Fatal("@msgpack/msgpack is missing; run .ci/install-tools, or npm ci in docs/example")
	}
	files := http.NewServeMux()
	files.Handle("/", http.FileServer(http.Dir("../docs/example")))
	allowed, other := httptest.NewServer(files), httptest.NewServer(files)
	t.Cleanup(allowed.Close)
	t.Cleanup(other.Close)

	start := oldestDay()
	front := startProxy(t, storeWith(t, hourly("up", node("<b>a</b>"), start, dayRange(1, 29), append(dayRange(48, 71), 29*24)...)))
	s := startService(t, front.URL, groups("<i>Nodes</i>", nodeQuery), "PAGE_ORIGIN="+allowed.URL)
	s.awaitHealth()
	page := strings.Replace(string(readFile(t, "../docs/example/index.html")), "http://127.0.0.1:8080", s.URL, 1)
	files.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })

	b := startBrowser(t)
	visit := func(url string) (text string) {
		b.do(chromedp.Navigate(url))
		eventually(t, "the page to load", func() bool {
			text = evaluate[string](b, `document.querySelector("main").textContent`)
			return text != "Loading…"
		})
		return text
	}
	expectText(t, visit(allowed.URL), "<i>Nodes</i><b>a</b>")
	var want []string
	for d := range 30 {
		look, special := map[int][2]string{0: {"missing", "no data"}, 2: {"down", "0%"}, 29: {"degraded", "95.83%"}}[d]
		if !special {
			look = [2]string{"up", "100%"}
		}
		want = append(want, look[0]+" "+start.AddDate(0, 0, d).Format(time.DateOnly)+": "+look[1])
	}
	got := evaluate[[]string](b, `[...document.querySelectorAll(".days > *")].map((bar) => bar.className + " " + bar.title)`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	expectText(t, visit(other.URL), "cannot be fetched")
	// A request that asks to read nothing gets through, so it was CORS that stopped the other.
	if kind := evaluate[string](b, `fetch("`+s.URL+`/health", {mode: "no-cors"}).then((response) => response.type)`); kind != "opaque" {
		t.Errorf("got a response of type %q", kind)
	}

	front.inject(answering(http.StatusBadGateway, ""))
	s.awaitLog("HTTP 502")
	expectText(t, visit(allowed.URL), "Availability is unknown")
}
