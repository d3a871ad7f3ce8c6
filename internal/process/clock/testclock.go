//go:build testclock

package clock

import (
	"os"
	"time"
)

// Now returns the time by the wall clock, moved by the duration in TEST_CLOCK_SHIFT.
func Now() time.Time {
	shift, _ := time.ParseDuration(os.Getenv("TEST_CLOCK_SHIFT"))
	return time.Now().Add(shift)
}
