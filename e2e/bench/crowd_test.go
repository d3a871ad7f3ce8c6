//go:build system

package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const crowdRows = 1000

// startDownStore starts a store whose rows have a sample each five minutes. Each has had two outages, and has been down for half an hour.
func startDownStore(t testing.TB) *testbed.Store {
	l := e2e.NewTimeline()
	store := e2e.StartStore(t)
	for row := range crowdRows {
		series := testbed.Series{Labels: map[string]string{"__name__": "up", "node": fmt.Sprintf("node-%06d", row)}}
		for minute := 2; minute < l.Now+60; minute += 5 {
			value := e2e.UpExcept(row*20, row*20+10)(minute % (15 * 1440))
			if minute > l.Now-30 {
				value = 0
			}
			series.Add(l.At(minute), value)
		}
		e2e.Must(t, store.Import(t.Context(), series))
	}
	awaitIdle(t, store)
	return store
}

// uncachedPath returns the nth of many pages that differ: mostly a row's day, and by turns a row's own page and a search.
func uncachedPath(n int) string {
	name := fmt.Sprintf("node-%06d", n/4%crowdRows)
	switch n % 4 {
	case 0:
		return "/row?group=Nodes&name=" + name
	case 1:
		return "/?q=" + name
	}
	return "/row?group=Nodes&name=" + name + "&day=" + e2e.Now().AddDate(0, 0, -(n%4+n/(4*crowdRows)*2)%30).Format(time.DateOnly)
}

// timings is how some requests went. It is safe for concurrent use.
type timings struct {
	mu      sync.Mutex
	took    []time.Duration
	refused int
}

func (all *timings) get(client *http.Client, url string) {
	began := time.Now()
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Accept-Encoding", "gzip")
	reply, err := client.Do(request)
	if err == nil {
		_, err = io.Copy(io.Discard, reply.Body)
		_ = reply.Body.Close()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.took = append(all.took, time.Since(began))
	if err != nil || reply.StatusCode != http.StatusOK {
		all.refused++
	}
}

func (all *timings) millis(percentile int) float64 {
	slices.Sort(all.took)
	return all.took[len(all.took)*percentile/100].Seconds() * 1000
}

// every calls visit on a connection of its own until ctx ends: after a delay, and then after each pause.
func every(ctx context.Context, delay, pause time.Duration, visit func(*http.Client)) {
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	for next := time.Now().Add(delay); ; next = next.Add(pause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
			visit(client)
		}
	}
}

// uncachedRate returns the pages a second that eight clients get, who never pause.
func uncachedRate(s e2e.Service, asked *atomic.Int64) float64 {
	ctx, cancel := context.WithTimeout(s.T.Context(), 5*time.Second)
	defer cancel()
	var pages timings
	var clients sync.WaitGroup
	began := time.Now()
	for range 8 {
		clients.Go(func() {
			every(ctx, 0, 0, func(c *http.Client) { pages.get(c, s.URL+uncachedPath(int(asked.Add(1)))) })
		})
	}
	clients.Wait()
	return float64(len(pages.took)-pages.refused) / time.Since(began).Seconds()
}

// startCrowd starts 2,000 visitors who each click every 10 s, and a crawler that never pauses and ignores robots.txt.
// A fifth of the clicks are on the front page.
func startCrowd(s e2e.Service, clicks, crawled *timings) (stop func()) {
	const visitors, pause = 2000, 10 * time.Second
	ctx, cancel := context.WithCancel(s.T.Context())
	var clients sync.WaitGroup
	for n := range visitors {
		random := rand.New(rand.NewPCG(1, uint64(n)))
		clients.Go(func() {
			every(ctx, time.Duration(random.Int64N(int64(pause))), pause, func(c *http.Client) {
				path := uncachedPath(random.IntN(60 * crowdRows))
				if random.IntN(5) == 0 {
					path = "/"
				}
				clicks.get(c, s.URL+path)
			})
		})
	}
	n := 0
	clients.Go(func() {
		every(ctx, 0, 0, func(c *http.Client) { n++; crawled.get(c, s.URL+uncachedPath(n)) })
	})
	return func() { cancel(); clients.Wait() }
}

// BenchmarkSystemCrowd has 1,000 rows that are all down, and the last release beside this one. All share the machine's cores with the clients.
func BenchmarkSystemCrowd(b *testing.B) {
	store := startDownStore(b)
	for _, build := range releaseAndNow(b) {
		b.Run(build.name, func(b *testing.B) {
			s := e2e.StartBuild(b, build.program, store.URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=300")
			e2e.Eventually(b, "the whole past", func() bool {
				time.Sleep(time.Second)
				reply := s.Get("/api/outages?group=Nodes&name=node-000001")
				return bytes.Contains(reply.Body, []byte(`"truncated":false`))
			})
			awaitIdle(b, store)
			var asked atomic.Int64
			rates := []float64{uncachedRate(s, &asked), uncachedRate(s, &asked), uncachedRate(s, &asked)}
			figures := map[string]float64{"uncached/s": median(rates), "front-gzip-B": float64(len(s.Get("/", "Accept-Encoding", "gzip").Body))}

			const length = 70 * time.Second // so a round falls within it
			var clicks, crawled, health timings
			used := cpuMillis(b, s.Process)
			stop := startCrowd(s, &clicks, &crawled)
			ctx, cancel := context.WithTimeout(b.Context(), length)
			defer cancel()
			every(ctx, 0, 50*time.Millisecond, func(c *http.Client) { health.get(c, s.URL+"/health") })
			figures["cores"] = (cpuMillis(b, s.Process) - used) / float64(length.Milliseconds())
			stop()
			figures["clicks"] = float64(len(clicks.took))
			figures["refused"] = float64(clicks.refused + crawled.refused)
			figures["p95-ms"] = clicks.millis(95)
			figures["crawled/s"] = float64(len(crawled.took)) / length.Seconds()
			figures["health-refused"] = float64(health.refused)
			figures["health-p99-ms"] = health.millis(99)
			figures["peak-MiB"] = peakMiB(s)

			figures["health-alone/s"], figures["health-alone-p99-ms"] = hammer(b, s.URL+"/health", "gzip", 10*time.Second)
			stop = startCrowd(s, &timings{}, &timings{})
			figures["health-beside/s"], figures["health-beside-p99-ms"] = hammer(b, s.URL+"/health", "gzip", 10*time.Second)
			stop()
			e2e.Must(b, s.Stop(os.Interrupt))
			report(b, figures)
		})
	}
}
