package audit

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// mostPoints bounds the store's work. It is 30 days of 115 rows; a larger group is audited on its latest days alone.
	mostPoints = 5_000_000
	mostRows   = 10_000 // A day of more would take minutes.
	// slack is the seconds of downtime by which a right day and its minutes may differ, since the edges of a gap are blurred.
	slack = 600
)

// minutes is what the status page reads for a group, from the first audited day until now.
type minutes struct {
	collect.Minutes
	counts map[float64]int // of the readings, by the nearest whole number
	// mostOdd is the most readings outside 0 to 1 that a row has in one day, and odd is one of them.
	mostOdd int
	odd     status.Reading
	err     error
}

// auditedDays returns the latest days of the history, as many as mostPoints allows.
func (t *trial) auditedDays() snapshot.Grid {
	days := mostPoints / (max(len(t.rows), 1) * 24 * 60)
	return snapshot.GridAt(time.Unix(t.Grid.End(), 0), min(max(days, 1), t.Grid.Days))
}

// readMinutes reads the minutes once, even if the page is off, since the days are held against them.
// A group that has none, or too many, gets none.
func (t *trial) readMinutes(ctx context.Context) *minutes {
	if t.minutes != nil {
		return t.minutes
	}
	m := &minutes{counts: map[float64]int{}}
	t.minutes = m
	if t.err != nil || len(t.rows) > mostRows || t.group.IsHistoryOnly() {
		return m
	}
	m.Minutes, m.err = t.Minutes(ctx, t.group, t.auditedDays().Start, len(t.rows), m.count)
	return m
}

func (m *minutes) count(name string, points []series.Point) {
	const highest = 1000 // which bounds the map
	oddByDay := map[int64]int{}
	for _, point := range points {
		if timeline.IsIdle(point.Value) {
			continue
		}
		m.counts[math.Round(min(max(point.Value, -1), highest))]++
		day := int64(point.Time) / snapshot.DaySecs
		if !math.IsNaN(timeline.Share(point.Value)) {
			continue
		}
		oddByDay[day]++
		if oddByDay[day] > m.mostOdd {
			m.mostOdd = oddByDay[day]
			m.odd = status.Reading{Name: name, Value: point.Value}
		}
	}
}

// usual returns the whole number that most readings are near. There must be some.
func (m *minutes) usual() float64 {
	return slices.MaxFunc(slices.Sorted(maps.Keys(m.counts)), func(a, b float64) int { return m.counts[a] - m.counts[b] })
}

// rowDay is one day of one row, as the daily query has it, and as the minutes have it.
type rowDay struct {
	timeline.Totals
	name  string
	start int64
	value float64 // NaN if the daily query has none
}

// findDay returns the latest day that is wrong in some way, or nil. The minutes of a "current" query are not held to the days.
func (t *trial) findDay(ctx context.Context, isWrong func(rowDay) bool) *rowDay {
	if t.group.Current != "" || t.readMinutes(ctx).Rows == nil {
		return nil
	}
	if equalNames(ctx, t) != nil { // The minutes have them as one row.
		return nil
	}
	values := map[string]snapshot.Values{}
	for name := range t.minutes.Rows {
		values[name] = snapshot.Values{}
	}
	for _, row := range t.rows {
		values[row.Name] = row.Values
	}
	names := slices.Sorted(maps.Keys(values))
	for i := t.Grid.Days - 1; t.Grid.Day(i) >= t.minutes.From; i-- {
		for _, name := range names {
			day := rowDay{
				Totals: t.minutes.Rows[name].Totals(timeline.Period{From: t.Grid.Day(i), To: t.Grid.Day(i + 1)}, nil),
				name:   name,
				start:  t.Grid.Day(i),
				value:  values[name].At(i),
			}
			if isWrong(day) {
				return &day
			}
		}
	}
	return nil
}

// String says what the daily query has, and what the minutes have.
func (d rowDay) String() string {
	reads := fmt.Sprintf("reads %.2f%%", 100*d.value)
	if math.IsNaN(d.value) {
		reads = "has no value"
	}
	but := "it has no minutes then"
	if d.Measured > 0 {
		but = fmt.Sprintf("its minutes make it %.2f%%", 100*d.Availability())
	}
	return fmt.Sprintf("row %s %s on %s, but %s", safetext.Quote(d.name), reads, format.ISODate(d.start), but)
}
