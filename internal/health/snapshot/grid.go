// Package snapshot validates daily query results, places them on a grid of UTC days, and defines
// the snapshot and its wire format. It does no I/O and reads no clock.
package snapshot

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Day is the length of a UTC day in Unix time, which has no leap seconds.
const Day = 24 * time.Hour

// MaxDays is the length of the longest grid.
const MaxDays = 366

// DaySecs is Day in seconds.
const DaySecs = int64(Day / time.Second)

// Midnight returns the start of the UTC day of t.
func Midnight(t time.Time) time.Time {
	return t.UTC().Truncate(Day)
}

// Grid is the consecutive, completed UTC days that a snapshot covers.
type Grid struct {
	Start int64 // when the oldest day begins, in Unix seconds
	Days  int   // at most MaxDays
}

// GridAt returns the given number of days, up to the last one that is complete at now.
func GridAt(now time.Time, days int) Grid {
	return Grid{Start: Midnight(now).Unix() - int64(days)*DaySecs, Days: days}
}

// Day returns when a day begins, counted from the oldest.
func (g Grid) Day(i int) int64 { return g.Start + int64(i)*DaySecs }

// End returns when the last day ends, and today begins.
func (g Grid) End() int64 { return g.Day(g.Days) }

// Range returns the times at which the store must evaluate a daily query.
func (g Grid) Range() series.Range {
	// A daily result describes the day before its timestamp, so the first one is due a day after Start.
	return series.Range{Start: g.Start + DaySecs, End: g.End(), Step: DaySecs}
}

// ErrOffGrid is the fault of a timestamp between two midnights.
var ErrOffGrid = errors.New("is off the grid of UTC midnights")

// AppendRow validates a series and appends its row, unless it has no data on any day.
func (g Grid) AppendRow(rows []Row, s series.Series) ([]Row, error) {
	values, err := g.place(s.Points)
	row, nameErr := namedRow(s)
	switch {
	case errors.Is(nameErr, ErrNoLabel) && values.HasData():
		return nil, fmt.Errorf("%w; it has data %s", nameErr, g.describeDays(values))
	case nameErr != nil:
		return nil, nameErr
	case err != nil:
		return nil, fmt.Errorf("series %s: %w; check that no proxy or cache in front of the store changes a query's start, end or step",
			safetext.Quote(row.Name), err)
	case !values.HasData():
		return rows, nil
	}
	row.Values = values
	return append(rows, row), nil
}

// place puts each point on its day.
func (g Grid) place(points []series.Point) (Values, error) {
	var (
		days [MaxDays]float64
		seen [MaxDays]bool // days cannot tell, because a point may itself be NaN.
	)
	for day := range g.Days {
		days[day] = math.NaN()
	}
	for _, point := range points {
		day, err := g.dayEndingAt(point.Time)
		if err == nil && seen[day] {
			err = errors.New("comes twice")
		}
		if err != nil {
			return Values{}, fmt.Errorf("timestamp %s %w", strconv.FormatFloat(point.Time, 'f', -1, 64), err)
		}
		days[day] = point.Value
		seen[day] = true
	}
	return ValuesOf(days[:g.Days]...), nil
}

// describeDays says on which days there is data. There must be some.
func (g Grid) describeDays(values Values) string {
	var dates []string
	for day := range values.WithData() {
		dates = append(dates, time.Unix(g.Start+int64(day)*DaySecs, 0).UTC().Format(time.DateOnly))
	}
	if len(dates) == 1 {
		return "only on " + dates[0] + " (UTC)"
	}
	return fmt.Sprintf("on %d days, from %s to %s (UTC)", len(dates), dates[0], dates[len(dates)-1])
}

// dayEndingAt returns the index of the day that a point describes.
func (g Grid) dayEndingAt(timestamp float64) (int, error) {
	r := g.Range()
	if timestamp < float64(r.Start) || timestamp > float64(r.End) {
		return 0, fmt.Errorf("is outside the window %d to %d", r.Start, r.End)
	}
	day := (int64(timestamp) - r.Start) / r.Step
	if float64(r.Start+day*r.Step) != timestamp {
		return 0, ErrOffGrid
	}
	return int(day), nil
}
