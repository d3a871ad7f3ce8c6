package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	day = 24 * time.Hour
	// patience is how long a test waits for anything. It only ends a test that hangs. No test measures speed.
	patience = 2 * time.Minute

	nodeQuery = "avg by (node) (avg_over_time(up[1d]))"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// hourly makes a series with a sample at hh:30 of each hour of the given days, which count from start.
// downHours count from start too.
func hourly(name string, labels map[string]string, start time.Time, days []int, downHours ...int) testbed.Series {
	series := testbed.Series{Labels: map[string]string{"__name__": name}}
	maps.Copy(series.Labels, labels)
	for _, d := range days {
		for hour := 24 * d; hour < 24*(d+1); hour++ {
			value := 1.0
			if slices.Contains(downHours, hour) {
				value = 0
			}
			series.Add(start.Add(time.Duration(hour)*time.Hour+30*time.Minute), value)
		}
	}
	return series
}

func node(name string) map[string]string {
	return map[string]string{"node": name}
}

// dayRange returns first to last, both included.
func dayRange(first, last int) (days []int) {
	for d := first; d <= last; d++ {
		days = append(days, d)
	}
	return days
}

// sharedStore returns the store for tests that only read. It has one node, a, which has always been up.
// A test that loads samples, or that stops the store, must start its own.
func sharedStore() *testbed.Store {
	return &testbed.Store{URL: os.Getenv(sharedStoreVariable)}
}

func startStore(t testing.TB, flags ...string) *testbed.Store {
	t.Helper()
	store, err := testbed.StartStore(patiently(t), storeProgram, t.TempDir(), flags...)
	must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	return store
}

// retention returns the flag for a store that keeps so many days, by the service's clock.
func retention(days int) string {
	kept := time.Duration(days)*day - clockShift()
	return fmt.Sprintf("-retentionPeriod=%.0fh", kept.Hours())
}

// reservedAddress returns the flag for a store that a test stops, and then starts again on the same port.
// On Linux it names a loopback address of its own, so that no other test can take the port in between.
func reservedAddress() string {
	if runtime.GOOS == "linux" {
		return "-httpListenAddr=127.0.0.3:0"
	}
	return "-httpListenAddr=127.0.0.1:0"
}

func storeWith(t testing.TB, series ...testbed.Series) *testbed.Store {
	t.Helper()
	store := startStore(t)
	must(t, store.Load(patiently(t), series...))
	return store
}

// minutely makes a series, given as "name label=value ...", with a sample at :30 s of the minutes
// from first up to end, which count from start.
func minutely(series string, start time.Time, first, end int, value func(minute int) float64) testbed.Series {
	made := testbed.Series{Labels: map[string]string{}}
	for label := range strings.FieldsSeq("__name__=" + series) {
		name, text, _ := strings.Cut(label, "=")
		made.Labels[name] = text
	}
	for minute := first; minute < end; minute++ {
		made.Add(start.Add(time.Duration(minute)*time.Minute+30*time.Second), value(minute))
	}
	return made
}

// upExcept is 1, but 0 for the minutes from first up to end.
func upExcept(first, end int) func(int) float64 {
	return func(minute int) float64 {
		if first <= minute && minute < end {
			return 0
		}
		return 1
	}
}

func byName(g group) map[string][]any {
	rows := map[string][]any{}
	for i, name := range g.Names {
		rows[name] = g.Values[i]
	}
	return rows
}
