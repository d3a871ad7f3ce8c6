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
	// realClock is the setting for a service whose samples are live.
	realClock = clockVariable + "=0"
)

// setClock sets the clock to noon of the day before yesterday, whose samples the store no longer treats as fresh.
func setClock() error {
	noon := time.Now().Truncate(day).Add(-2*day + 12*time.Hour)
	return os.Setenv(clockVariable, time.Until(noon).String())
}

// clockShift returns how far the clock is from the real one. It is negative.
func clockShift() time.Duration {
	shift, _ := time.ParseDuration(os.Getenv(clockVariable))
	return shift
}

// clockNow returns the time by the service's clock.
func clockNow() time.Time { return time.Now().Add(clockShift()).UTC() }

// oldestDay returns the start of the oldest of 30 days.
func oldestDay() time.Time { return clockNow().Truncate(day).Add(-30 * day) }

// timeline counts minutes from the start of the oldest day. Its series run on past now, so a slow test sees the same.
type timeline struct {
	start      time.Time
	today, now int
}

func newTimeline() timeline {
	start := oldestDay()
	return timeline{start: start, today: 30 * 1440, now: int(clockNow().Sub(start) / time.Minute)}
}

func (l timeline) at(minute int) time.Time { return l.start.Add(time.Duration(minute) * time.Minute) }

func (l timeline) series(name string, first int, value func(int) float64) testbed.Series {
	return minutely(name, l.start, first, l.now+10, value)
}
