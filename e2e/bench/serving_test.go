//go:build system

package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// hammer runs wrk on the second core, and returns its requests a second and its 99th percentile in milliseconds.
func hammer(t testing.TB, url, encoding string, length time.Duration) (rate, p99 float64) {
	t.Helper()
	output := e2e.Execute(t, "", "taskset", "-c", "1", e2e.FromDebian(t, "wrk", "wrk"), "-t1", "-c64", "--latency", "-d"+length.String(),
		"-H", "Origin: "+e2e.PageOrigin, "-H", "Accept-Encoding: "+encoding, url)
	match := regexp.MustCompile(`(?s)99% +(\S+).*Requests/sec: +(\S+)`).FindStringSubmatch(output)
	if match == nil || strings.Contains(output, "Non-2xx") || strings.Contains(output, "Socket errors") {
		t.Fatalf("wrk says:\n%s", output)
	}
	latency, err := time.ParseDuration(match[1])
	e2e.Must(t, err)
	rate, err = strconv.ParseFloat(match[2], 64)
	e2e.Must(t, err)
	return rate, latency.Seconds() * 1000
}

func startBareServer(t testing.TB, file string, headers http.Header) string {
	program := filepath.Join(t.TempDir(), "bare")
	e2e.Execute(t, "", "go", "build", "-o", program, "./bare")
	args := []string{"-c", "0", program, file}
	for name := range headers {
		if name != "Date" && name != "Connection" && name != "Content-Type" && name != "Content-Length" {
			args = append(args, name, headers.Get(name))
		}
	}
	process, err := testbed.Start("taskset", nil, args...)
	e2e.Must(t, err)
	t.Cleanup(func() { _ = process.Stop(os.Kill) })
	address, err := process.Await(e2e.Patiently(t), `bare server at (\S+)\n`)
	e2e.Must(t, err)
	return "http://" + address + "/"
}

// startOnOneCore starts the service on the first core, with every feature on.
func startOnOneCore(t testing.TB, storeURL string, more ...string) e2e.Service {
	env := e2e.Settings(storeURL, append([]string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithReports, e2e.WithOldNotice(t), "PATH=" + os.Getenv("PATH")}, more...)...)
	return e2e.StartWrapped(t, env, "taskset", "-c", "0", e2e.ServiceProgram)
}

// BenchmarkSystemServing takes the four servers in turn, eleven times, and reports medians of the ratios within a turn.
func BenchmarkSystemServing(b *testing.B) {
	s := startOnOneCore(b, startInstantStore(b, steadyFleet(100)), e2e.WithPage, "REFRESH_SECS=300")
	s.Status()
	for _, route := range [][2]string{{"health", "/health"}, {"page", "/"}, {"api", "/api/status"}} {
		for _, encoding := range []string{"gzip", "identity"} {
			b.Run(route[0]+"/"+encoding, func(b *testing.B) {
				got := s.Get(route[1], "Accept-Encoding", encoding)
				file := e2e.TempFile(b, string(got.Body))
				yardsticks := map[string]string{
					"of-nginx": e2e.StartNginxWith(b, fmt.Sprintf("sendfile on; tcp_nopush on; keepalive_requests 100000000; root %s;", filepath.Dir(file))) + "/" + filepath.Base(file),
					"of-bare":  startBareServer(b, file, nil), "of-bare-with-headers": startBareServer(b, file, got.Header),
				}
				turns := map[string][]float64{}
				for range 11 {
					rate, p99 := hammer(b, s.URL+route[1], encoding, time.Second)
					turns["req/s"], turns["p99-ms"] = append(turns["req/s"], rate), append(turns["p99-ms"], p99)
					for name, url := range yardsticks {
						theirs, _ := hammer(b, url, encoding, time.Second)
						turns[name] = append(turns[name], rate/theirs)
					}
				}
				figures := map[string]float64{"body-B": float64(len(got.Body))}
				for name, values := range turns {
					figures[name] = median(values)
				}
				report(b, figures)
			})
		}
	}
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkSystemServingDuringRefreshes serves 10,000 rows with gzip, at rest and with a refresh each second on the same core.
func BenchmarkSystemServingDuringRefreshes(b *testing.B) {
	store := startInstantStore(b, steadyFleet(10_000))
	for _, interval := range []string{"REFRESH_SECS=3600", "REFRESH_SECS=1"} {
		b.Run(interval, func(b *testing.B) {
			s := startOnOneCore(b, store, interval)
			s.AwaitHealth()
			rate, p99 := hammer(b, s.URL+"/health", "gzip", 10*time.Second)
			report(b, map[string]float64{"req/s": rate, "p99-ms": p99})
		})
	}
}

// durations returns the duration_ms of each log line with a message, once there are enough.
func durations(s e2e.Service, message string, count int) (all []float64) {
	s.T.Helper()
	e2e.Eventually(s.T, message, func() bool { return strings.Count(s.Stdout(), `"msg":"`+message+`"`) >= count })
	for _, line := range s.Log() {
		if line.Msg == message {
			e2e.ExpectEqual(s.T, line.Result, "success")
			all = append(all, float64(*line.DurationMs))
		}
	}
	return all
}

// cpuMillis is the processor time that a process has used so far.
func cpuMillis(t testing.TB, process *testbed.Process) float64 {
	used, err := process.CPUTime()
	e2e.Must(t, err)
	return used.Seconds() * 1000
}

// startFleetStore starts a store in which each row has a sample each five minutes up to now. Each row fails for ten minutes, on one day in a hundred.
func startFleetStore(t testing.TB, rows int) *testbed.Store {
	l := e2e.NewTimeline()
	store := e2e.StartStore(t)
	for row := range rows {
		series := testbed.Series{Labels: map[string]string{"__name__": "up", "node": fmt.Sprintf("node-%06d", row)}}
		outage := row%100*1440 + row/100*10%1440
		for minute := 2; minute < l.Now+15; minute += 5 {
			series.Add(l.At(minute), e2e.UpExcept(outage, outage+10)(minute))
		}
		e2e.Must(t, store.Import(t.Context(), series))
	}
	awaitIdle(t, store)
	return store
}

// awaitIdle waits for the store's merges, which would be counted as the cost of queries.
func awaitIdle(t testing.TB, store *testbed.Store) {
	e2e.Request(t, http.MethodGet, store.URL+"/internal/force_flush")
	for before := -100.0; cpuMillis(t, store.Process)-before > 50; time.Sleep(2 * time.Second) {
		before = cpuMillis(t, store.Process)
	}
}

// BenchmarkSystemRealStore measures what a refresh costs a real VictoriaMetrics, and us.
func BenchmarkSystemRealStore(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			store := startFleetStore(b, rows)
			start := e2e.OldestDay()
			figures := map[string]float64{}
			// The same reply, at once and from the real store.
			ask := fmt.Sprintf("%s/api/v1/query_range?nocache=1&query=%s&step=86400&start=%d&end=%d",
				store.URL, strings.ReplaceAll(e2e.NodeQuery, " ", "+"), start.Unix()+86400, start.Unix()+30*86400)
			var answers []float64
			for range 6 {
				began := time.Now()
				e2e.ExpectEqual(b, bytes.Count(e2e.Request(b, http.MethodGet, ask).Body, []byte(`"node"`)), rows)
				answers = append(answers, time.Since(began).Seconds()*1000)
			}
			figures["store-ms"] = median(answers)
			instant := e2e.StartService(b, startInstantStore(b, steadyFleet(rows)), e2e.Groups("Nodes", e2e.NodeQuery))
			figures["our-share-ms"] = median(durations(instant, "refresh", 5))
			e2e.Must(b, instant.Stop(os.Interrupt))
			report(b, figures)
		})
	}
}

// BenchmarkSystemServingBesideReaders serves /health for 10,000 rows on one core, by turns alone and beside 32 readers.
// Those ask without a pause for rows, days and searches that no cache holds, and now and then for a report.
func BenchmarkSystemServingBesideReaders(b *testing.B) {
	const rows, turn = 10_000, 5 * time.Second
	s := startOnOneCore(b, startFleetStore(b, rows).URL, e2e.WithPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600", "NODE_POLL_SECS=3600", "QUERY_TIMEOUT_SECS=120")
	s.AwaitWholePage()
	var asked atomic.Int64
	turns := map[string][]float64{}
	add := func(name string, value float64) { turns[name] = append(turns[name], value) }
	for _, path := range e2e.RequestedPaths("node-000001") {
		time.Sleep(time.Second)
		began := time.Now()
		e2e.ExpectEqual(b, s.Get(path, "Accept-Encoding", "gzip").Status, http.StatusOK)
		b.Log(path, time.Since(began))
	}
	for range 7 {
		rate, p99 := hammer(b, s.URL+"/health", "gzip", turn)
		add("alone-req/s", rate)
		add("alone-p99-ms", p99)

		var readers sync.WaitGroup
		before := asked.Load()
		end := time.Now().Add(turn)
		for range 32 {
			readers.Go(func() {
				for time.Now().Before(end) {
					n := asked.Add(1)
					paths := e2e.RequestedPaths(fmt.Sprintf("node-%06d", n%rows))
					e2e.ExpectEqual(b, s.Get(paths[int(n)%len(paths)], "Accept-Encoding", "gzip").Status, http.StatusOK)
				}
			})
		}
		rate, p99 = hammer(b, s.URL+"/health", "gzip", turn)
		add("readers-req/s", float64(asked.Load()-before)/turn.Seconds())
		readers.Wait()
		add("beside-req/s", rate)
		add("beside-p99-ms", p99)
	}
	figures := map[string]float64{"peak-MiB": peakMiB(s)}
	for name, values := range turns {
		figures[name] = median(values)
	}
	report(b, figures)
}

// peakMiB returns the service's peak resident memory so far.
func peakMiB(s e2e.Service) float64 { return memoryMiB(s, "VmHWM") }

// memoryMiB returns one of the kernel's figures for the service.
func memoryMiB(s e2e.Service, field string) float64 {
	s.T.Helper()
	_, rest, _ := strings.Cut(string(e2e.ReadFile(s.T, fmt.Sprintf("/proc/%d/status", s.PID()))), field+":")
	var kiB float64
	_, err := fmt.Sscan(rest, &kiB)
	e2e.Must(s.T, err)
	return kiB / 1024
}
