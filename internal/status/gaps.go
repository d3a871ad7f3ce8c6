package status

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// FindGaps describes gaps of the kind that a window shorter than the time between samples leaves, and is
// empty if there are none. It looks at the last completed day with data, and if need be at the last 24 hours.
func FindGaps(past history.Group, grid history.Grid, now time.Time, window time.Duration, fetch Fetch) (first string, err error) {
	secs := int64(window / time.Second)
	ends := []int64{now.Unix() - now.Unix()%secs}
	for day, rows := range slices.Backward(past.RowsByDay()) {
		if rows > 0 {
			ends = slices.Insert(ends, 0, grid.Start+int64(day+1)*daySecs)
			break
		}
	}
	for _, end := range ends {
		found, err := gapsBefore(end, secs, fetch)
		if found == "" || err != nil {
			return "", err
		}
		first = cmp.Or(first, found)
	}
	return first, nil
}

func gapsBefore(end, window int64, fetch Fetch) (string, error) {
	windows := min(daySecs/window, maxPointsPerSeries)
	found, most := "", 0
	err := fetch(promapi.Range{Start: end - (windows-1)*window, End: end, Step: window}, func(name string, points []promapi.Point) {
		filled, gaps, last := 0, 0, 0.0
		for _, point := range points {
			if math.IsNaN(point.Value) {
				continue
			}
			if filled > 0 && point.Time-last > float64(window) {
				gaps++
			}
			filled, last = filled+1, point.Time
		}
		most = max(most, filled)
		// A few gaps are restarts. These come again and again.
		if found == "" && gaps >= 3 && gaps >= filled/50 {
			found = fmt.Sprintf("row %s has a value in only %d of %d windows", safetext.Quote(name), filled, windows)
		}
	})
	if found == "" && most <= 3 && int64(most) <= windows/2 {
		found = fmt.Sprintf("no row has a value in more than %d of %d windows", most, windows)
	}
	return found, err
}
