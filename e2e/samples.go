package e2e

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func Constant(value float64) func(int) float64 { return func(int) float64 { return value } }

// Hourly makes a series with a sample at hh:30 of each hour of the given days, which count from start.
// downHours count from start too.
func Hourly(name string, labels map[string]string, start time.Time, days []int, downHours ...int) testbed.Series {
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

func Node(name string) map[string]string {
	return map[string]string{"node": name}
}

// DayRange returns first to last, both included.
func DayRange(first, last int) (days []int) {
	for d := first; d <= last; d++ {
		days = append(days, d)
	}
	return days
}

// Minutely makes a series, given as "name label=value ...", with a sample at :30 s of the minutes
// from first up to end, which count from start.
func Minutely(series string, start time.Time, first, end int, value func(minute int) float64) testbed.Series {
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

// UpExcept is 1, but 0 for the minutes from first up to end.
func UpExcept(first, end int) func(int) float64 {
	return func(minute int) float64 {
		if first <= minute && minute < end {
			return 0
		}
		return 1
	}
}
