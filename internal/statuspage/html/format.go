package html

import (
	"math"
	"strconv"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// percent writes a share as a percentage. A value that is no share is written as it is, and marked.
func percent(value float64) string {
	switch {
	case math.IsNaN(value):
		return "no data"
	case status.IsOdd(value):
		return strconv.FormatFloat(value, 'g', 12, 64) + " (out of range)"
	case format.Percent(value) == 100:
		return "100%"
	}
	return strconv.FormatFloat(format.Percent(value), 'f', 2, 64) + "%"
}

// observed writes the time that an availability is of, rounded down, such as "30 days" or "5 h".
func observed(secs int64) string {
	switch {
	case secs >= snapshot.DaySecs:
		return format.Count(int(secs/snapshot.DaySecs), "day")
	case secs >= 3600:
		return format.Duration(secs - secs%3600)
	}
	return format.Duration(secs)
}

func inUTC(unix int64, layout string) string { return time.Unix(unix, 0).UTC().Format(layout) }
