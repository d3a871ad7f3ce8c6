//go:build system

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemPageLoad is the time from navigation until the page of 1,000 rows has run its script and been painted.
// Every day of every row has its own value from 99% to 100%.
func BenchmarkSystemPageLoad(b *testing.B) {
	l := e2e.NewTimeline()
	random := rand.New(rand.NewPCG(1, 2))
	var fleet []testbed.Series
	for n := range 1000 {
		series := l.Series(fmt.Sprint("up node=node-", n), l.Now-5, e2e.Constant(1))
		for d := range 30 {
			series.Add(l.At(d*1440+720), 1-random.Float64()/100)
		}
		fleet = append(fleet, series)
	}
	s := e2e.StartService(b, e2e.StoreWith(b, fleet...).URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	s.Status()
	const painted = `new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`
	tab := e2e.StartBrowser(b)
	var load, unfold []float64
	for b.Loop() {
		tab.Do(chromedp.Navigate(fmt.Sprint(s.URL, "/?", len(load))))
		load = append(load, e2e.Evaluate[float64](tab, painted))
		began := e2e.Evaluate[float64](tab, `document.querySelector("summary").click(), performance.now()`)
		unfold = append(unfold, e2e.Evaluate[float64](tab, painted)-began)
	}
	b.ReportMetric(median(load), "load-ms")
	b.ReportMetric(float64(strings.Count(s.Text("/"), " so far: ")-1), "rows-with-bars")
	b.ReportMetric(median(unfold), "unfold-ms")
	b.ReportMetric(float64(len(s.Get("/", "Accept-Encoding", "gzip").Body)), "gzip-B")
}
