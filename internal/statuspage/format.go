package statuspage

import (
	"math"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/status"
)

// percent writes a share as a percentage. A value that is no share is written as it is, and marked.
func percent(value float64) string {
	switch {
	case math.IsNaN(value):
		return "no data"
	case status.IsOdd(value):
		return strconv.FormatFloat(value, 'g', 12, 64) + " (out of range)"
	case history.Percent(value) == 100:
		return "100%"
	}
	return strconv.FormatFloat(history.Percent(value), 'f', 2, 64) + "%"
}

// target writes a group's target as a percentage, with every digit that the operator gave.
func target(share float64) string {
	return strconv.FormatFloat(100*share, 'g', 12, 64) + "%"
}

// observed writes the time that an availability is of, rounded down, such as "30 days" or "5 h".
func observed(secs int64) string {
	switch {
	case secs >= daySecs:
		return format.Count(int(secs/daySecs), "day")
	case secs >= 3600:
		return format.Duration(secs - secs%3600)
	}
	return format.Duration(secs)
}
