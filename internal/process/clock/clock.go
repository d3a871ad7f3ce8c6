//go:build !testclock

// Package clock gives the time that decides which days and minutes are read and shown.
// End-to-end tests build the program with another such clock, so that they do not depend on when they run.
package clock

import "time"

// Now returns the time by the wall clock.
func Now() time.Time { return time.Now() }
