package status

import (
	"hash/fnv"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// dailyValues is what the daily query has given one row, in order of time. Days that touch and are equal are one run.
type dailyValues []run

type run struct {
	timeline.Period
	value float64
}

// after returns the place of the first run that ends after a time.
func (v dailyValues) after(at int64) int {
	return sort.Search(len(v), func(i int) bool { return v[i].To > at })
}

// at returns the value of the day with some start, or NaN.
func (v dailyValues) at(start int64) float64 {
	i := v.after(start)
	if i == len(v) || v[i].From > start {
		return math.NaN()
	}
	return v[i].value
}

// set gives some days a value, or takes theirs away if it is NaN.
func (v *dailyValues) set(days timeline.Period, value float64) {
	first := v.after(days.From - 1)
	end := min(v.after(days.To)+1, len(*v))
	around := (*v)[first:end]

	joined := make(dailyValues, 0, 4)
	for _, old := range around {
		joined = joined.extend(run{old.Intersect(timeline.Period{To: days.From}), old.value})
	}
	joined = joined.extend(run{days, value})
	for _, old := range around {
		joined = joined.extend(run{old.Intersect(timeline.Period{From: days.To, To: timeline.Forever}), old.value})
	}
	*v = slices.Replace(*v, first, end, joined...)
}

func (v dailyValues) extend(next run) dailyValues {
	last := len(v) - 1
	switch {
	case next.Secs() <= 0, math.IsNaN(next.value):
	case last >= 0 && v[last].To == next.From && v[last].value == next.value:
		v[last].To = next.To
	default:
		v = append(v, next)
	}
	return v
}

// onGrid returns the values of a grid's days.
func (v dailyValues) onGrid(grid snapshot.Grid) snapshot.Values {
	days := make([]float64, 0, 366) // on the stack
	for i := range grid.Days {
		days = append(days, v.at(grid.Day(i)))
	}
	return snapshot.ValuesOf(days...)
}

// days returns the days with a value, and those of them on which that is no share.
func (v dailyValues) days() (valued, odd timeline.Periods) {
	for _, one := range v {
		valued = valued.Extend(one.Period)
		if IsOdd(one.value) {
			odd = odd.Extend(one.Period)
		}
	}
	return valued, odd
}

// SetValues takes the result of the daily query for any days. Those whose values have changed become due.
// A value that would replace another waits for its minutes, which tell a backfill from a store that has lost a part of the day.
func (r *Record) SetValues(grid snapshot.Grid, rows []snapshot.Row) {
	r.setValues(grid, mergeTwins(rows))
}

// setValues is SetValues for rows of which no two share a name.
func (r *Record) setValues(grid snapshot.Grid, rows []snapshot.Row) {
	days := make([]*day, grid.Days)
	for i := range days {
		days[i] = r.day(grid.Day(i))
		days[i].offer = offer{}
	}
	for _, daily := range rows {
		weight := hashOf(daily.Name) | 1
		row := r.row(daily.Name)
		row.source = r.settings.Source
		for i, value := range daily.Values.WithData() {
			// A sum ignores the order of the rows, and a float32 the store's rounding.
			days[i].values += weight * (uint64(math.Float32bits(float32(value))) + 1)
			days[i].rows++
			days[i].hasUptime = days[i].hasUptime || value > 0
			known := row.values.at(grid.Day(i))
			switch {
			case float32(known) == float32(value):
			case math.IsNaN(known):
				r.setValue(row, grid.Day(i), value)
			default:
				days[i].hold(daily.Name, value)
			}
		}
	}
	if r.settings.HistoryOnly {
		r.takeValuesAsMinutes(grid)
	}
}

// setValue gives a row the value of a day. With history alone, the day is one stretch at that value.
func (r *Record) setValue(row *facts, start int64, value float64) {
	whole := dayFrom(start)
	row.values.set(whole, value)
	r.day(start).changes++
	share := timeline.Share(value)
	if !r.settings.HistoryOnly || math.IsNaN(share) {
		return
	}
	stretch := timeline.Span{Period: whole, Kind: timeline.Good, Loss: timeline.LossAt(share)}
	row.timeline = row.timeline.Replace(whole, timeline.Of(stretch))
	if !r.withData.Overlaps(whole) {
		r.withData = r.withData.With(whole)
	}
}

// takeValuesAsMinutes is the reading of some days, for a group with history alone.
// No minutes tell a backfill from a loss there, so a value that is kept is final once late samples have had their time.
func (r *Record) takeValuesAsMinutes(grid snapshot.Grid) {
	for i := range grid.Days {
		whole := dayFrom(grid.Day(i))
		d := r.day(whole.From)
		isUnread := d.readTo < whole.To
		isFinal := r.settings.IsKept && r.historyAt.Sub(time.Unix(whole.To, 0)) > recheck
		isReadAnew := d.source != r.settings.Source && r.isWhole(whole.From)
		if isUnread || !isFinal || isReadAnew {
			for name, value := range d.held {
				r.setValue(r.row(name), whole.From, value)
			}
		}
		if isUnread || isReadAnew {
			d.readTo = whole.To
			d.readWith = 0
			d.source = r.settings.Source
			d.lacksMinutes = true
			d.changes++
		}
		targets := r.targetsAt(whole.From, r.historyAt)
		if !targets.equal(d.targets) {
			d.targets = targets
			d.changes++
		}
	}
}

// mergeTwins returns one row for each name, with the lowest value of each day.
func mergeTwins(rows []snapshot.Row) (merged []snapshot.Row) {
	places := make(map[string]int, len(rows))
	for _, row := range rows {
		i, isSeen := places[row.Name]
		if !isSeen {
			places[row.Name] = len(merged)
			merged = append(merged, row)
			continue
		}
		days := slices.Collect(merged[i].Values.All())
		for day, value := range row.Values.WithData() {
			if math.IsNaN(days[day]) || value < days[day] {
				days[day] = value
			}
		}
		merged[i].Values = snapshot.ValuesOf(days...)
	}
	return merged
}

// hashOf is the same in every release, since the database has its results.
func hashOf(name string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // It never fails.
	return hash.Sum64()
}
