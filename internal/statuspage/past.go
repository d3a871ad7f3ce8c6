package statuspage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/timeline"
)

// These bound the store's memory for one query. Points that are sent cost more than those that are only counted.
const (
	maxPointsSent, maxPointsCounted = 1_000_000, 10_000_000
	maxRowsInBatch                  = 500 // whose minutes of a day are within maxPointsSent
)

// readPast reads the days that are due, newest first. It goes on after a day that the store rejects, but not if the store is down or busy.
func (t *tracker) readPast(ctx context.Context, q querier) (err error) {
	defer func() {
		if err != nil {
			t.write((*status.Record).FailPast)
		}
	}()
	var rejected error
	var (
		due  []status.Day
		rows int
	)
	t.read(func(r *status.Record) { due, rows = r.DaysDue(t.opts.Now()), r.Len() })
	for len(due) > 0 {
		// One query for the hours takes a run of days, since a store decodes much the same for one day as for many.
		n, limit := 1, min(len(due), t.maxDaysAtOnce, maxPointsCounted/24/max(rows, 1))
		for n < limit && due[n].From == due[n-1].From-daySecs {
			n++
		}
		hours, err := t.readHours(ctx, q, due[n-1].From, n)
		if err != nil {
			t.maxDaysAtOnce = (n + 1) / 2 // in case it was too much for the store
			return t.failed("the time with data", err)
		}
		for i, day := range due[:n] {
			if err := t.readDay(ctx, q, day, func(name string) int { return hours.on(name, n-1-i) }); promapi.IsUnavailable(err) {
				return t.failed("outages", err)
			} else if err != nil {
				rejected = cmp.Or(rejected, t.failed("outages", err))
			}
		}
		due, t.maxDaysAtOnce = due[n:], max(t.maxDaysAtOnce, 2*n)
	}
	return rejected
}

// hoursByDay is the number of full hours at which a row had data, on each of a run of days.
type hoursByDay map[string][]uint8

func (h hoursByDay) on(name string, day int) int {
	if h[name] == nil {
		return 0
	}
	return int(h[name][day])
}

func (t *tracker) readHours(ctx context.Context, q querier, start int64, days int) (hoursByDay, error) {
	hours, midnights := hoursByDay{}, series.Range{Start: start + daySecs, End: start + int64(days)*daySecs, Step: daySecs}
	return hours, q.run(ctx, t.source().HoursWithData(), midnights, func(name string, points []series.Point) {
		counts := make([]uint8, days)
		for _, point := range points {
			counts[(int64(point.Time)-midnights.Start)/daySecs] = uint8(min(max(point.Value, 0), 24))
		}
		hours[name] = counts
	})
}

// readDay reads one day. It looks for bad windows in the rows whose value leaves room for any,
// and then reads closely only the rows that have one, or that had no data for a part of the day.
func (t *tracker) readDay(ctx context.Context, q querier, day status.Day, hours func(name string) int) error {
	began, rules := t.opts.Now(), t.rules()
	var plan status.Plan
	t.read(func(r *status.Record) { plan = r.PlanDay(day, hours) })
	limit := rules.Recent(began.Unix()).To

	windows := map[string]timeline.BadWindows{}
	for _, b := range t.batches(plan.Suspects, plan.Rows) {
		found, err := t.readWindows(ctx, q, b.filter, split(rules.Range(day.Period, rules.Step(), limit), b.cost)...)
		if err != nil {
			return err
		}
		maps.Copy(windows, found)
	}

	timelines := map[string]timeline.Timeline{}
	names := slices.AppendSeq(plan.Partial, maps.Keys(windows))
	slices.Sort(names)
	for _, b := range t.batches(slices.Compact(names), plan.Rows) {
		for _, part := range parts(day.Period, rules, b.cost) {
			err := t.readClosely(ctx, q, b, windows, part, limit, func(name string, read timeline.Timeline) {
				timelines[name] = timelines[name].Replace(part, rules.Compact(read))
			})
			if err != nil {
				return err
			}
		}
	}
	t.write(func(r *status.Record) { r.SetDay(plan, timelines, began) })
	return nil
}

// readClosely visits the timeline of each row of a batch, for a period. It asks for no time after limit.
func (t *tracker) readClosely(ctx context.Context, q querier, b batch, windows map[string]timeline.BadWindows, p timeline.Period, limit int64,
	visit func(name string, read timeline.Timeline),
) error {
	rules, troubled := t.rules(), maps.Clone(windows)
	maps.DeleteFunc(troubled, func(name string, _ timeline.BadWindows) bool { return !b.has(name) })
	samples := t.readSamples(ctx, q, troubled, b.fleet, p, limit)
	return q.runFor(ctx, b.filter, t.readingsQuery, rules.Range(p, rules.Step(), limit), func(name string, readings []series.Point) {
		if b.has(name) {
			visit(name, rules.Read(p, timeline.Points{Readings: readings, Windows: windows[name], Samples: samples[name]}))
		}
	})
}

// batch is some rows that are asked for together.
type batch struct {
	names  []string   // in order
	filter query.Rows // may select others too
	cost   int        // how many rows the store works out for it
	fleet  int        // how many rows there are
}

func (b batch) has(name string) bool {
	_, found := slices.BinarySearch(b.names, name)
	return found
}

// batches divides some rows of a fleet among queries. Where a filter spares the store the other rows, a batch is small enough
// to be read for a whole day at once. Otherwise there is one batch, and the time must be divided.
func (t *tracker) batches(names []string, fleet int) (all []batch) {
	label := t.label.get()
	if len(names) > 0 && (fleet <= maxRowsInBatch && 2*len(names) > fleet || !t.source().CanNarrow(label)) {
		return []batch{{names: names, filter: t.label.selecting(names, fleet), cost: max(fleet, len(names)), fleet: fleet}}
	}
	for some := range slices.Chunk(names, maxRowsInBatch) {
		all = append(all, batch{names: some, filter: query.Rows{Label: label, Names: some}, cost: len(some), fleet: fleet})
	}
	return all
}

// split cuts a range so that a query for some rows has few enough points.
func split(r series.Range, rows int) (ranges []series.Range) {
	length := int64(min(max(maxPointsSent/rows, 1), status.MaxPointsPerSeries)) * r.Step
	for start := r.Start; start <= r.End; start += length {
		ranges = append(ranges, series.Range{Start: start, End: min(start+length-r.Step, r.End), Step: r.Step})
	}
	return ranges
}

// parts cuts a period so that the readings of some rows have few enough points, with their margins.
// No part is shorter than its margins, or they would be most of the work.
func parts(p timeline.Period, rules timeline.Rules, rows int) (all []timeline.Period) {
	step := rules.Step()
	margins := 2 * (rules.LongestInterval()/step + 1)
	length := max(int64(min(maxPointsSent/rows, status.MaxPointsPerSeries))-margins, margins) * step
	for from := p.From; from < p.To; from += length {
		all = append(all, timeline.Period{From: from, To: min(from+length, p.To)})
	}
	return all
}
