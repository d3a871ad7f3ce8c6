package healthapi

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// These run the whole service in this process, against a real store, for the faults that a binary cannot be given.

// spy is a log that sees each line, and may panic on the goroutine that writes it.
type spy struct {
	slog.Handler
	see func(slog.Record)
}

func (s spy) Enabled(context.Context, slog.Level) bool { return true }
func (s spy) WithAttrs([]slog.Attr) slog.Handler       { return s }
func (s spy) Handle(_ context.Context, r slog.Record) error {
	s.see(r)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, testbed.Poll(ctx, func() (bool, error) { return holds(), nil }))
}

// startInProcess starts the service with every loop on, and a node that was up for 40 days. It returns a function that fetches a path.
func startInProcess(t *testing.T, now func() time.Time, see func(slog.Record)) func(path string) (int, []byte) {
	if testing.Short() {
		t.Skip("needs a store")
	}
	program, err := testbed.InstallStore(t.Context(), os.Stderr)
	must(t, err)
	store, err := testbed.StartStore(t.Context(), program, t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	series := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "a"}}
	for at := time.Now().AddDate(0, 0, -40); at.Before(time.Now()); at = at.Add(time.Hour) {
		series.Add(at, 1)
	}
	must(t, store.Load(t.Context(), series))
	cfg, err := config.Load([]string{"LISTEN=127.0.0.1:0", "ADMIN_LISTEN=127.0.0.1:0", "METRICS_URL=" + store.URL, "PAGE_ORIGIN=*", "REFRESH_SECS=3600",
		`GROUPS=[["Nodes", "avg by (node) (avg_over_time(up[1d]))"]]`, "STATUS_PAGE=true", "STATUS_REFRESH_SECS=1", "NODE_REPORT_METRIC=up", "NODE_POLL_SECS=1"})
	must(t, err)

	var address atomic.Value
	log := slog.New(spy{slog.DiscardHandler, func(r slog.Record) {
		if r.Message == "listening" {
			r.Attrs(func(a slog.Attr) bool { address.Store(a.Value.String()); return false })
		}
		see(r)
	}})
	var service sync.WaitGroup
	t.Cleanup(service.Wait)
	service.Go(func() {
		if err := run(t.Context(), cfg, Reload{}, log, newRegistry(), now); err != nil {
			t.Error(err)
		}
	})
	await(t, func() bool { return address.Load() != nil })
	return func(path string) (int, []byte) {
		resp, err := http.Get("http://" + address.Load().(string) + path)
		must(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		return resp.StatusCode, body
	}
}

func TestTheClockStepsOverMidnightBothWays(t *testing.T) {
	t.Parallel()
	midnight := snapshot.Midnight(time.Now()).AddDate(0, 0, -2)
	var clock atomic.Int64
	clock.Store(midnight.Unix() - 60)
	get := startInProcess(t, func() time.Time { return time.Unix(clock.Load(), 0) }, func(slog.Record) {})
	await(t, func() bool { status, _ := get("/health"); return status == http.StatusOK })

	for _, offset := range []int64{60, -60, 60} {
		clock.Store(midnight.Unix() + offset)
		want := snapshot.GridAt(time.Unix(clock.Load(), 0), 30).Start
		await(t, func() bool {
			status, body := get("/health")
			snap, err := snapshot.Decode(body)
			if status != http.StatusOK || err != nil || !slices.Equal(slices.Collect(snap.Groups[0].Rows[0].Values.All()), slices.Repeat([]float64{1}, 30)) {
				t.Fatalf("got %d %v, %v", status, snap, err)
			}
			var page struct{ Start, GeneratedAt time.Time }
			_, body = get("/api/status")
			must(t, json.Unmarshal(body, &page))
			return snap.Start == want && page.Start.Unix() == want && page.GeneratedAt.Unix() == clock.Load()
		})
	}
}

func TestPanicsInTheOtherLoopsLeaveHealthServed(t *testing.T) {
	t.Parallel()
	var statusPanics, nodePanics atomic.Int64
	get := startInProcess(t, time.Now, func(r slog.Record) {
		if counter := map[string]*atomic.Int64{"status": &statusPanics, "node source": &nodePanics}[r.Message]; counter != nil && r.Level < slog.LevelError {
			counter.Add(1)
			panic("bug")
		}
	})
	await(t, func() bool { return statusPanics.Load() >= 2 && nodePanics.Load() >= 2 })
	if status, _ := get("/health"); status != http.StatusOK {
		t.Errorf("/health is %d", status)
	}
}
