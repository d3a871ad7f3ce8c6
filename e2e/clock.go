package e2e

import (
	"os"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// The tests and the service share a clock that reads noon when the tests begin, so no test depends on the time of day.
// It is in the past, since the store keeps its own. The node view keeps the real one too, as the API servers do.
const (
	clockVariable = "TEST_CLOCK_SHIFT"
	// RealClock is the setting for a service whose samples are live.
	RealClock = clockVariable + "=0"
)

// setClock sets the clock to noon of the day before yesterday, whose samples the store no longer treats as fresh.
func setClock() error {
	noon := time.Now().Truncate(Day).Add(-2*Day + 12*time.Hour)
	return os.Setenv(clockVariable, time.Until(noon).String())
}

// clockShift returns how far the clock is from the real one. It is negative.
func clockShift() time.Duration {
	shift, _ := time.ParseDuration(os.Getenv(clockVariable))
	return shift
}

// Now returns the time by the service's clock.
func Now() time.Time { return time.Now().Add(clockShift()).UTC() }

// OldestDay returns the start of the oldest of 30 days.
func OldestDay() time.Time { return Now().Truncate(Day).Add(-30 * Day) }

// Timeline counts minutes from the start of the oldest day. Its series run on past now, so a slow test sees the same.
type Timeline struct {
	Start      time.Time
	Today, Now int
}

func NewTimeline() Timeline {
	start := OldestDay()
	return Timeline{Start: start, Today: 30 * 1440, Now: int(Now().Sub(start) / time.Minute)}
}

func (l Timeline) At(minute int) time.Time { return l.Start.Add(time.Duration(minute) * time.Minute) }

func (l Timeline) Series(name string, first int, value func(int) float64) testbed.Series {
	return Minutely(name, l.Start, first, l.Now+10, value)
}
