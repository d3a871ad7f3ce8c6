//go:build system

package nodes

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
)

const shownNodes = `[...document.querySelectorAll("#nodes tbody tr:not([hidden]) bdi")].map((name) => name.textContent).join(" ")`

func TestSystemFindingNodesInALargeFleet(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	now := time.Now()
	c.AddFleet(1200, `"example.com/pool": "train", "nvidia.com/gpu.product": "H100"`, `"capacity": {"cpu": "16", "nvidia.com/gpu": "8"}, `)
	for _, n := range [][4]string{
		{"a", "train", `, "nvidia.com/gpu.product": "H100"`, "False"}, {"b", "train", `, "nvidia.com/gpu.product": "T4"`, "False"},
		{"other-pool", "train-2", `, "nvidia.com/gpu.product": "H100"`, "False"}, {"no-gpu", "train", "", "False"}, {"troubleshooter", "train", "", "True"},
	} {
		e2e.Must(t, c.AddNode(n[0], fmt.Sprintf(`"karpenter.sh/nodepool": "cloud", "example.com/pool": %q%s`, n[1], n[2]), e2e.ReadyJSON(n[3], now), now))
	}
	s := e2e.StartBuild(t, e2e.PlainProgram, e2e.UnusedStore, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, "NODE_CLUSTERS=eu", "NODE_POLL_SECS=2", "NODE_LOST_AFTER_SECS=3000",
		"NODE_POOL_LABEL=example.com/pool", e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken}))
	b := e2e.StartBrowser(t)
	b.Do(chromedp.EmulateViewport(600, 700), chromedp.Navigate(e2e.StartNginx(t, s.OnAdmin().URL)))
	b.AwaitPage("/nodes")
	e2e.Eventually(t, "the table", func() bool {
		hasRows, _ := chromedp.Run(b.Ctx, chromedp.Evaluate[bool](`Boolean(document.querySelector("th button"))`))
		return hasRows
	})

	// The header and the names stay in view, and a refresh keeps the place.
	e2e.Evaluate[bool](b, `document.querySelector("#nodes").scrollTo(200, 20000), true`)
	b.AwaitRefresh()
	e2e.ExpectEqual(t, e2e.Evaluate[[]float64](b, `{ const table = document.querySelector("#nodes"), edge = table.getBoundingClientRect();
		const at = (selector) => document.querySelector(selector).getBoundingClientRect();
		[table.scrollLeft > 0 ? 1 : 0, Math.round(table.scrollTop / 100), Math.round(at("thead th:last-child").top - edge.top), Math.round(at("tbody th").left - edge.left)] }`),
		[]float64{1, 200, 1, 1})

	e2e.Evaluate[bool](b, `document.querySelector("#filter").focus(), true`)
	b.Do(chromedp.KeyEvent("GPU trouble pool:train"))
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, shownNodes), "a b")
	const byName = `document.querySelector("th button").click()`
	e2e.Evaluate[bool](b, byName+", "+byName+", true")
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, "location.search"), "?q=GPU+trouble+pool%3Atrain&sort=Node&order=desc")
	b.AwaitRefresh()
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, shownNodes), "b a")
	b.Do(chromedp.Reload())
	e2e.ExpectEqual(t, e2e.Evaluate[string](b, shownNodes), "b a")
	e2e.ExpectText(t, e2e.Evaluate[string](b, `document.querySelector("#nodes").innerText`), "T4\nnone available")
}
