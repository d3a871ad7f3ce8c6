package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// readRecent reads the last few minutes of every row, which give the states. For a healthy fleet that is one query:
// only the rows with a reading below target need their windows.
func (g Group) readRecent(ctx context.Context, q querier, now time.Time) (period timeline.Period, rows map[string]status.Recent, err error) {
	rules := g.rules()
	rulesFor := g.rulesByRow()
	period = rules.Recent(now.Unix())
	rows = map[string]status.Recent{}
	steps := rules.Range(period, rules.Step(), period.To)
	suspects := map[string][]series.Point{}
	read := func(name string, points timeline.Points) {
		row := rows[name]
		row.Timeline, row.Now = rulesFor(name).ReadRecent(period, points)
		rows[name] = row
	}
	err = g.readReadings(ctx, q, steps, period.To, func(name string, readings []series.Point) {
		_, isTwin := rows[name]
		rows[name] = status.Recent{IsTwin: isTwin}
		switch rules := rulesFor(name); {
		case rules.IsRough: // Its readings are its windows.
			read(name, timeline.Points{Readings: readings, Windows: rules.AddWindows(timeline.BadWindows{}, readings)})
		case slices.ContainsFunc(readings, func(p series.Point) bool { return rules.IsBelowTarget(p.Value) }):
			suspects[name] = slices.Clone(readings)
		default:
			read(name, timeline.Points{Readings: readings})
		}
	})
	if err != nil || len(suspects) == 0 {
		return period, rows, err
	}
	windows, err := g.readWindows(ctx, q, q.label.selecting(slices.Sorted(maps.Keys(suspects)), len(rows)), steps)
	if err != nil {
		return period, nil, err
	}
	// Leave out the last step, since VictoriaMetrics makes up the last 30 s of a range with so short a step.
	samples := g.readSamples(ctx, q, windows, len(rows), period, period.To-steps.Step)
	for name, readings := range suspects {
		read(name, timeline.Points{Readings: readings, Windows: windows[name], Samples: samples[name]})
	}
	return period, rows, nil
}

// readReadings visits the readings of every row in a range. If that ends before now, as the long steps of a rough group do,
// each row gets one more for now, so that a failure need not wait for the end of a window.
func (g Group) readReadings(ctx context.Context, q querier, steps series.Range, now int64, visit visitor) (err error) {
	var latest map[string]float64
	if steps.End < now {
		latest, err = q.lastValues(ctx, query.Rows{}, g.readingsQuery, series.Range{Start: now, End: now, Step: 60})
		if err != nil {
			return err
		}
	}
	withLatest := func(name string, readings []series.Point) {
		if value, ok := latest[name]; ok {
			readings = append(readings, series.Point{Time: float64(now), Value: value})
			delete(latest, name)
		}
		visit(name, readings)
	}
	if err := q.run(ctx, g.readingsQuery(query.Rows{}), steps, withLatest); err != nil {
		return err
	}
	for name := range latest {
		withLatest(name, nil)
	}
	return nil
}

// readWindows returns the bad windows of the rows that have any.
func (g Group) readWindows(ctx context.Context, q querier, rows query.Rows, ranges ...series.Range) (map[string]timeline.BadWindows, error) {
	rulesFor := g.rulesByRow()
	windows := map[string]timeline.BadWindows{}
	for _, r := range ranges {
		err := q.runFor(ctx, rows, g.badWindowsQuery, r, func(name string, points []series.Point) {
			if bad := rulesFor(name).AddWindows(windows[name], points); bad.Extent().To != 0 {
				windows[name] = bad
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return windows, nil
}

// readSamples returns the times of the samples of the rows with bad windows, out of count, around those windows that lie in a period.
// They only refine the downtime, so a failure is no more than a warning.
func (g Group) readSamples(ctx context.Context, q querier, windows map[string]timeline.BadWindows, count int, p timeline.Period, limit int64) map[string][]series.Point {
	rules := g.rules()
	samples := map[string][]series.Point{}
	trouble := timeline.Period{From: p.To, To: p.From}
	for _, bad := range windows {
		trouble = timeline.Period{
			From: min(trouble.From, bad.Extent().From-rules.Window),
			To:   max(trouble.To, bad.Extent().To),
		}
	}
	// Where the store must work out every row, it is asked for four points a minute only in a small fleet.
	const smallFleet = 100
	trouble = trouble.Intersect(p)
	if trouble.Secs() <= 0 || !g.usesSamples() || count > smallFleet && !g.source().CanNarrow(q.label.get()) {
		return nil
	}
	rows := q.label.selecting(slices.Sorted(maps.Keys(windows)), count)
	err := q.runFor(ctx, rows, g.samplesQuery, rules.Range(trouble, timeline.SampleStep, limit), func(name string, points []series.Point) {
		if _, isTroubled := windows[name]; isTroubled {
			samples[name] = slices.Clone(points)
		}
	})
	if err != nil {
		q.warn(fmt.Errorf("gaps in outages are right only to a minute, since the query for the times of samples fails: %w", err))
		return nil
	}
	return samples
}
