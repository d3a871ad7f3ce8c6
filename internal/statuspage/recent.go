package statuspage

import (
	"context"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/timeline"
)

// readRecent reads the last few minutes of every row, which give the states.
func (g Group) readRecent(ctx context.Context, q querier, now time.Time) (period timeline.Period, rows map[string]status.Recent, err error) {
	rules := g.rules()
	period = rules.Recent(now.Unix())
	steps := rules.Range(period, rules.Step(), period.To)
	var (
		windows  map[string]timeline.BadWindows
		lastOnes map[string]float64 // a rough group's readings at the end of the period, if that lies between two steps
	)
	if !rules.IsRough {
		windows, err = g.readWindows(ctx, q, query.Rows{}, steps)
	} else if steps.End < period.To {
		lastOnes, err = q.valuesAt(ctx, query.Rows{}, g.readingsQuery, period.To, 60)
	}
	if err != nil {
		return period, nil, err
	}

	rows = map[string]status.Recent{}
	add := func(name string, readings []series.Point) {
		if last, ok := lastOnes[name]; ok {
			readings = append(readings, series.Point{Time: float64(period.To), Value: last})
		}
		points := timeline.Points{Readings: readings, Windows: windows[name]}
		if rules.IsRough {
			points.Windows = rules.AddWindows(points.Windows, readings)
		}
		row := status.Recent{}
		row.Timeline, row.Now = rules.Read(period, points)
		_, row.IsTwin = rows[name]
		rows[name] = row
	}
	if err := q.run(ctx, g.readingsQuery(query.Rows{}), steps, add); err != nil {
		return period, nil, err
	}
	for name := range lastOnes {
		if _, ok := rows[name]; !ok {
			add(name, nil)
		}
	}
	return period, rows, nil
}

// readWindows returns the bad windows of the rows that have any.
func (g Group) readWindows(ctx context.Context, q querier, rows query.Rows, ranges ...series.Range) (map[string]timeline.BadWindows, error) {
	rules, windows := g.rules(), map[string]timeline.BadWindows{}
	for _, r := range ranges {
		err := q.runFor(ctx, rows, g.badWindowsQuery, r, func(name string, points []series.Point) {
			if bad := rules.AddWindows(windows[name], points); bad.Extent().To != 0 {
				windows[name] = bad
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return windows, nil
}
