//go:build system

package e2e

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

type Browser struct {
	T   testing.TB
	Ctx context.Context
}

func StartBrowser(t testing.TB) Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(FromDebian(t, "chromium", "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"), chromedp.Env("TZ=Pacific/Pago_Pago"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // as root it does not start with one
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience) // It must outlast all the waits of its test.
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return Browser{t, ctx}
}

func (b Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	Must(b.T, chromedp.Do(b.Ctx, steps...))
}

func Evaluate[T any](b Browser, script string) T {
	b.T.Helper()
	value, err := chromedp.Run(b.Ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	Must(b.T, err)
	return value
}

// ExpectAccessible runs axe-core in light and dark, on a desktop and a phone, and looks for a layout that overflows.
// The browser is a phone afterwards.
func (b Browser) ExpectAccessible() {
	b.T.Helper()
	axe, err := os.ReadFile("../../internal/ui/node_modules/axe-core/axe.min.js")
	if err != nil {
		b.T.Fatal("axe-core is missing; run .ci/install-tools, or npm ci")
	}
	Evaluate[bool](b, string(axe)+";true")
	screens := []struct {
		scheme string
		width  int64
	}{{"light", 1200}, {"dark", 360}}
	for _, screen := range screens {
		_, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		Must(b.T, err)
		b.Do(chromedp.EmulateViewport(screen.width, 800))
		ExpectEqual(b.T, Evaluate[[]string](b, `axe.run({preload: false}).then((r) => r.violations.map((v) => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary))`), nil)
		if overflow := Evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); overflow > 0 {
			b.T.Errorf("at %d px the page is %d px too wide", screen.width, overflow)
		}
	}
}

// Centre scrolls to an element, and returns where to point at it.
// That is on its first line, since the middle of a link that wraps may lie between two.
func (b Browser) Centre(selector string) []float64 {
	b.T.Helper()
	return Evaluate[[]float64](b, `{ const e = document.querySelector("`+selector+`"); e.scrollIntoView({block: "center"});
		const r = e.getClientRects()[0]; [r.x + r.width / 2, r.y + r.height / 2] }`)
}

func (b Browser) Await(condition string) {
	b.T.Helper()
	Eventually(b.T, condition, func() bool { return Evaluate[bool](b, "Boolean("+condition+")") })
}

// AwaitPage waits until a click has led to an address with some text in it.
func (b Browser) AwaitPage(part string) {
	b.T.Helper()
	Eventually(b.T, part, func() bool {
		// This fails while one page gives way to the next.
		address, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? location.href : ""`))
		return strings.Contains(address, part)
	})
}

func (b Browser) Click(selector string) {
	b.T.Helper()
	at := b.Centre(selector)
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b Browser) AwaitRefresh() {
	b.T.Helper()
	Evaluate[bool](b, `document.querySelector("#content").isOld = true`)
	b.Await(`!document.querySelector("#content").isOld`)
}
