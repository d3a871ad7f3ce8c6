package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	Day = 24 * time.Hour
	// patience is how long a test waits for anything. It only ends a test that hangs. No test measures speed.
	patience = 2 * time.Minute

	NodeQuery = "avg by (node) (avg_over_time(up[1d]))"
)

// SharedStore returns the store for tests that only read. It has one node, a, which has always been up.
// A test that loads samples, or that stops the store, must start its own.
func SharedStore() *testbed.Store {
	return &testbed.Store{URL: os.Getenv(sharedStoreVariable)}
}

func StartStore(t testing.TB, flags ...string) *testbed.Store {
	t.Helper()
	store, err := testbed.StartStore(Patiently(t), storeProgram, t.TempDir(), flags...)
	Must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	return store
}

// Retention returns the flag for a store that keeps so many days, by the service's clock.
func Retention(days int) string {
	kept := time.Duration(days)*Day - clockShift()
	return fmt.Sprintf("-retentionPeriod=%.0fh", kept.Hours())
}

func StoreWith(t testing.TB, series ...testbed.Series) *testbed.Store {
	t.Helper()
	store := StartStore(t)
	Must(t, store.Load(Patiently(t), series...))
	return store
}
