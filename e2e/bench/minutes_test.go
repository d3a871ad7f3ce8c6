//go:build system

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// queryKind is a kind of query, and the series of one row for it.
type queryKind struct {
	name, query string
	series      func(row *benchRow) []testbed.Series
}

// benchRow has a sample each minute from before the first day that the page reads. It fails for ten minutes on one day in a hundred.
type benchRow struct {
	e2e.Timeline
	number, first int
}

func (r *benchRow) isUp(minute int) float64 {
	outage := r.number%100*1440 + r.number/100*10%1440
	return e2e.UpExcept(outage, outage+10)(minute - r.first)
}

func (r *benchRow) series(metric string, value func(int) float64) testbed.Series {
	return e2e.Minutely(fmt.Sprintf("%s instance=node-%06d", metric, r.number), r.Start, r.first, r.Now+120, value)
}

// requests returns counters of 6,000 requests a minute, of which from 1 to mostErrors fail in every minute.
func requests(metric string, mostErrors int) queryKind {
	return queryKind{
		name:  metric,
		query: fmt.Sprintf("sum by (instance) (increase(%s_ok[1d])) / sum by (instance) (increase(%[1]s_all[1d]))", metric),
		series: func(r *benchRow) []testbed.Series {
			random := rand.New(rand.NewPCG(1, uint64(r.number)))
			var good float64
			return []testbed.Series{
				r.series(metric+"_all", func(minute int) float64 { return 6000 * float64(minute-r.first+1) }),
				r.series(metric+"_ok", func(minute int) float64 {
					good += r.isUp(minute) * float64(5999-random.IntN(mostErrors))
					return good
				}),
			}
		},
	}
}

func queryKinds() []queryKind {
	none := func(*benchRow) []testbed.Series { return nil }
	return []queryKind{
		{
			name:   "plain",
			query:  "avg by (instance) (avg_over_time(up[1d]))",
			series: func(r *benchRow) []testbed.Series { return []testbed.Series{r.series("up job=node-exporter", r.isUp)} },
		},
		{name: "subquery", query: "avg_over_time((max by (instance) (up))[1d:2m])", series: none},
		{
			name: "join",
			query: `avg by (nodename) (avg_over_time(up{job="node-exporter"}[1d]) * on (instance) group_left (nodename)
				group by (instance, nodename) (topk by (instance) (1, last_over_time(node_uname_info{nodename!=""}[7d]))))`,
			series: func(r *benchRow) []testbed.Series {
				return []testbed.Series{r.series(fmt.Sprint("node_uname_info nodename=host-", r.number), e2e.Constant(1))}
			},
		},
		requests("ratio", 5),
		requests("failing", 600), // far below target, so each row is one long outage
	}
}

// BenchmarkSystemMinutes measures what each kind of query costs a real VictoriaMetrics and the status page, with default settings.
func BenchmarkSystemMinutes(b *testing.B) {
	for _, fleet := range []struct {
		rows  int
		kinds []queryKind
	}{{1000, queryKinds()}, {10_000, queryKinds()[:1]}} {
		b.Run(fmt.Sprint("rows=", fleet.rows), func(b *testing.B) {
			store := e2e.StartStore(b)
			for _, kind := range fleet.kinds {
				load(b, store, kind, fleet.rows)
				b.Run(kind.name, func(b *testing.B) {
					report(b, measurePage(b, store, kind.query))
				})
			}
		})
	}
}

func load(b *testing.B, store *testbed.Store, kind queryKind, rows int) {
	row := benchRow{Timeline: e2e.NewTimeline()}
	today := row.At(row.Today)
	row.first = int(today.AddDate(0, -1, -today.Day()-1).Sub(row.Start).Minutes())
	for row.number = range rows {
		e2e.Must(b, store.Import(b.Context(), kind.series(&row)...))
	}
	awaitIdle(b, store)
}

// measurePage returns what the status page costs, from its start and in later rounds.
func measurePage(b *testing.B, store *testbed.Store, query string) map[string]float64 {
	figures := map[string]float64{}
	const rounds = 5
	storeBefore := cpuMillis(b, store.Process)
	began := time.Now()
	s := e2e.StartService(b, store.URL, e2e.Groups("Nodes", query), e2e.WithPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=5", "LOG_LEVEL=debug")
	e2e.Eventually(b, "the states", func() bool { return s.Get("/api/v2/status.json").Status == http.StatusOK })
	figures["states-s"] = time.Since(began).Seconds()
	awaitPast(s)
	figures["past-s"] = time.Since(began).Seconds()
	figures["start-store-cpu-s"] = (cpuMillis(b, store.Process) - storeBefore) / 1000
	figures["start-our-cpu-s"] = cpuMillis(b, s.Process) / 1000

	// Each measurement lies between the ends of two rounds.
	before := len(durations(s, "status", len(durations(s, "status", 1))+2))
	storeBefore = cpuMillis(b, store.Process)
	ourBefore := cpuMillis(b, s.Process)
	durations(s, "status", before+rounds)
	figures["round-store-cpu-ms"] = (cpuMillis(b, store.Process) - storeBefore) / rounds
	figures["round-our-cpu-ms"] = (cpuMillis(b, s.Process) - ourBefore) / rounds
	figures["peak-MiB"] = peakMiB(s)
	e2e.Must(b, s.Stop(os.Interrupt))
	return figures
}

// awaitPast waits until the page has read every day, which takes a large fleet longer than a test would wait.
func awaitPast(s e2e.Service) {
	deadline := time.Now().Add(time.Hour)
	for {
		page := s.Get("/").Body
		if s.IsWhole(page) {
			return
		}
		if time.Now().After(deadline) {
			s.T.Fatal("the page never became whole")
		}
		time.Sleep(time.Second)
	}
}
