package collect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// pastReader reads the days of a group that are due in one round.
type pastReader struct {
	*Tracker
	q     querier
	limit int64 // no time after this is asked for
	// slowRows returns the rows that have no more samples than readings. It asks the store the first time.
	slowRows func() map[string]bool
}

// readPast reads the days that are due.
func (t *Tracker) readPast(ctx context.Context, q querier) error {
	p := pastReader{Tracker: t, q: q, limit: t.rules().Recent(t.opts.Now().Unix()).To}
	p.slowRows = sync.OnceValue(func() map[string]bool { return p.findSlowRows(ctx) })
	err := p.readDays(ctx)
	if err != nil {
		t.update((*status.Record).FailPast)
	}
	return err
}

// readDays goes from the newest day to the oldest. It goes on after one that the store rejects, but not if the store is down or busy.
func (p pastReader) readDays(ctx context.Context) (rejected error) {
	var (
		due      []status.Day
		rows     int
		interval int64
	)
	p.WithRecord(func(r *status.Record) {
		due = r.DaysDue(p.opts.Now())
		rows = r.Len()
		interval = r.CheckInterval()
	})
	maxDays := min(maxPointsCounted/max(rows, 1), status.MaxPointsPerSeries) / int(snapshot.DaySecs/interval)
	for len(due) > 0 {
		// One query for the checks takes a run of days, since a store decodes much the same for one day as for many.
		n := 1
		limit := min(len(due), p.maxDaysAtOnce, maxDays)
		for n < limit && due[n].From == due[n-1].From-snapshot.DaySecs {
			n++
		}
		checks, err := p.readChecks(ctx, due[n-1].From, n, interval)
		if err != nil {
			p.maxDaysAtOnce = (n + 1) / 2 // in case it was too much for the store
			return p.failed("the time with data", err)
		}
		for i, day := range due[:n] {
			if err := p.readDay(ctx, day, interval, func(name string) int { return checks.on(name, n-1-i) }); promapi.IsUnavailable(err) {
				return p.failed("outages", err)
			} else if err != nil {
				rejected = cmp.Or(rejected, p.failed("outages", err))
			}
		}
		due = due[n:]
		p.maxDaysAtOnce = max(p.maxDaysAtOnce, 2*n)
	}
	return rejected
}

// checksByDay is the number of checks at which a row had data, on each of a run of days.
type checksByDay map[string][]uint16

func (c checksByDay) on(name string, day int) int {
	if c[name] == nil {
		return 0
	}
	return int(c[name][day])
}

func (p pastReader) readChecks(ctx context.Context, start int64, days int, interval int64) (checksByDay, error) {
	checks := checksByDay{}
	midnights := snapshot.Grid{Start: start, Days: days}.Range()
	return checks, p.q.run(ctx, p.source().TimesWithData(seconds(interval)), midnights, func(name string, points []series.Point) {
		counts := make([]uint16, days)
		for _, point := range points {
			counts[(int64(point.Time)-midnights.Start)/snapshot.DaySecs] = uint16(min(max(point.Value, 0), float64(snapshot.DaySecs/interval)))
		}
		checks[name] = counts
	})
}

// readDay reads one day. It looks for bad windows in the rows whose value leaves room for any,
// and then reads closely only the rows that have one, or that had no data for a part of the day.
func (p pastReader) readDay(ctx context.Context, day status.Day, interval int64, passed func(name string) int) error {
	began := p.opts.Now()
	rules := p.rules()
	var plan status.Plan
	p.WithRecord(func(r *status.Record) { plan = r.PlanDay(day, interval, passed) })

	windows := map[string]timeline.BadWindows{}
	for _, b := range p.batches(plan.Suspects, plan.Rows) {
		found, err := p.readWindows(ctx, p.q, b.filter, split(rules.Range(day.Period, rules.Step(), p.limit), b.cost)...)
		if err != nil {
			return err
		}
		maps.Copy(windows, found)
	}

	timelines := map[string]timeline.Timeline{}
	names := slices.AppendSeq(plan.Partial, maps.Keys(windows))
	slices.Sort(names)
	for _, b := range p.batches(slices.Compact(names), plan.Rows) {
		if err := p.readClosely(ctx, day, b, windows, timelines); err != nil {
			return err
		}
	}
	p.update(func(r *status.Record) { r.SetDay(plan, timelines, began) })
	return nil
}

// readClosely adds the timeline of each row of a batch, for a day, to timelines.
func (p pastReader) readClosely(ctx context.Context, day status.Day, b batch, windows map[string]timeline.BadWindows, timelines map[string]timeline.Timeline) error {
	// For today alone, the times of the samples cost less than finding out which rows can do without.
	rules := p.rules()
	rulesFor := p.rulesByRow()
	sampled := maps.Clone(windows)
	maps.DeleteFunc(sampled, func(name string, _ timeline.BadWindows) bool {
		return !b.has(name) || day.IsOver() && p.slowRows()[name]
	})
	for _, part := range parts(day.Period, rules, b.cost) {
		samples := p.readSamples(ctx, p.q, sampled, b.fleet, part, p.limit)
		err := p.q.runFor(ctx, b.filter, p.readingsQuery, rules.Range(part, rules.Step(), p.limit), func(name string, readings []series.Point) {
			if b.has(name) {
				read := rulesFor(name).Read(part, timeline.Points{
					Readings: readings,
					Windows:  windows[name],
					Samples:  samples[name],
				})
				timelines[name] = timelines[name].Replace(part, rules.Compact(read, day.Edges...))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findSlowRows looks at the last few minutes. The readings of a slow row already show each of its gaps, which spares
// a query for each day with an outage. A row that is missing from the result, as after a failure, only costs that query.
func (p pastReader) findSlowRows(ctx context.Context) map[string]bool {
	rules := p.rules()
	slow := map[string]bool{}
	if !p.usesSamples() {
		return slow
	}
	end := p.limit - rules.Step() // as in readRecent
	_ = p.q.run(ctx, p.samplesQuery(query.Rows{}), rules.Range(timeline.Period{From: end, To: end}, timeline.SampleStep, end), func(name string, samples []series.Point) {
		slow[name] = rules.IsSlow(samples)
	})
	return slow
}
