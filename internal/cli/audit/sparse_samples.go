package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// sparseSamples finds samples that come at a steady pace, but too far apart for the group's window, so that the time between is unknown.
func sparseSamples(ctx context.Context, t *trial) *lint.Finding {
	if !t.HasPage || t.readMinutes(ctx).Rows == nil {
		return nil
	}
	m := t.minutes
	if len(m.Rows) == 0 && len(t.rows) > 0 {
		return &lint.Finding{Message: fmt.Sprintf(`the query for now has no value in a whole day; check its metric's name, or raise "window", `+
			"since %s may be shorter than the time between samples, of which rate needs two", format.Window(t.group.Window))}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Rows)) {
		parts := m.Rows[name].WithData(timeline.Period{From: m.To - snapshot.DaySecs, To: m.To})
		var intervals []int64
		for i := 1; i < len(parts); i++ {
			intervals = append(intervals, parts[i].To-parts[i-1].To)
		}
		if len(intervals) < 3 { // A few gaps may be restarts.
			continue
		}
		slices.Sort(intervals)
		usual := intervals[len(intervals)*3/4]
		isSteady := usual-intervals[len(intervals)/4] <= 2*m.Step()
		isSparse := parts.SecsWithin(m.Period) <= int64(len(parts))*m.LongestInterval()
		if isSteady && isSparse {
			needed := usual
			age := m.To - parts.End()
			if age > usual { // They come late too.
				needed += age
			}
			return &lint.Finding{Message: fmt.Sprintf("the window of %s seems shorter than the time between samples: row %s has one each %s; %s",
				format.Window(t.group.Window), safetext.Quote(name), format.Duration(usual), setWindow(needed))}
		}
	}
	return nil
}

// setWindow names the shortest usual window that holds some seconds.
func setWindow(secs int64) string {
	window := syntax.Day
	for _, minutes := range []time.Duration{720, 360, 180, 120, 60, 30, 20, 15, 10} {
		if minutes*time.Minute >= time.Duration(secs)*time.Second {
			window = minutes * time.Minute
		}
	}
	return fmt.Sprintf(`set "window: %s"`, format.Window(window))
}
