// Package gc keeps the garbage of a large heap from doubling the memory that a pod needs.
package gc

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the bytes of garbage to allow, within the percentages of the live heap that follow.
	headroom     = 16 << 20
	leastPercent = 20
	mostPercent  = 100

	interval = time.Second
)

// Tune has Go collect garbage sooner as the heap grows, until ctx ends. It does nothing if the operator has set GOGC.
//
// By default Go lets the heap double between collections. That suits a small heap, where serving makes most of the garbage.
// A large one is mostly prepared responses, which hold no pointers and so cost little to collect around.
func Tune(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	current := uint64(mostPercent)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		metrics.Read(live)
		percent := 100 * headroom / max(live[0].Value.Uint64(), 1)
		percent = max(percent, leastPercent)
		if percent < current { // It never rises again, since the heap is small between two refreshes however large they are.
			debug.SetGCPercent(int(percent))
			current = percent
		}
	}
}
