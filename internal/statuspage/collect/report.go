package collect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// longestRange is the most days in one daily query of a report. Some stores allow no more.
const longestRange = 30

// Reporter asks the store about one month, for the report command. It reads as the page does,
// with the clock set to just after that month, so the command and the page cannot judge it differently.
type Reporter struct {
	Client    *promapi.Client
	Groups    []Group
	Notices   []notices.Notice
	MaxSeries int // applies to each query by itself

	// These are called from several goroutines.
	OnName     func(snapshot.GroupID, string, series.Label) // as in Options
	OnWarning  func(snapshot.GroupID, string)
	OnProgress func(daysRead, days int) // counted over all groups
}

// Report returns the report on a month that has begun. It fails if any query does, since figures with a hole would mislead.
func (r Reporter) Report(ctx context.Context, month sla.Month, now time.Time) (sla.Report, error) {
	var margin int64
	for _, group := range r.Groups {
		margin = max(margin, group.marginDays()*snapshot.DaySecs)
	}
	at := time.Unix(min(now.Unix(), month.To+margin), 0)
	grid, err := r.keptPart(ctx, snapshot.GridAt(at, int((at.Unix()-month.From+margin)/snapshot.DaySecs)))
	if err != nil {
		return sla.Report{}, err
	}
	if grid.Days < 1 || grid.Start >= month.To {
		return sla.Report{}, errors.New("the store keeps no whole day of that month; ask for a later one")
	}
	board := notices.BoardAt(r.Notices, grid.Start, now.Unix())
	collector := New(Options{Days: min(grid.Days, longestRange), Now: func() time.Time { return at }})
	trackers := make([]*Tracker, len(r.Groups))
	for i, group := range r.Groups {
		trackers[i] = collector.NewTracker(group, func() { r.OnProgress(progress(trackers, grid)) })
	}

	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(promapi.ParallelQueries)
	for _, t := range trackers {
		running.Go(func() error { return r.read(ctx, t, grid.Start) })
	}
	if err := running.Wait(); err != nil {
		return sla.Report{}, err
	}
	groups := make([]status.Group, len(trackers))
	for i, t := range trackers {
		groups[i] = t.record.Group(grid, board.Planned(t.Header), at)
	}
	return sla.NewReport(status.NewOverview(at, grid, groups, board), month), nil
}

// keptPart returns the grid without the days that the store would refuse. Most stores answer for any time,
// but Mimir moves the start of a query up to its retention.
func (r Reporter) keptPart(ctx context.Context, grid snapshot.Grid) (snapshot.Grid, error) {
	// This starts a day early, since a day is read with a margin.
	asked := series.Range{Start: grid.Start - snapshot.DaySecs, End: grid.End(), Step: snapshot.DaySecs}
	first, err := r.Client.FirstTime(ctx, asked)
	if err != nil {
		return grid, fmt.Errorf("cannot ask the store: %w", err)
	}
	if int64(first) > asked.Start {
		grid.Days = int((grid.End() - int64(first) - 3600) / snapshot.DaySecs) // That limit moves on while the days are read.
		grid.Start = asked.End - int64(grid.Days)*snapshot.DaySecs
	}
	return grid, nil
}

// read fetches all that is known of one group, from a day on.
func (r Reporter) read(ctx context.Context, t *Tracker, first int64) error {
	if t.IsHistoryOnly() {
		r.OnWarning(t.GroupID, "its query gives history alone, so outages and downtime are unknown, and each day counts whole; run check with STATUS_PAGE=true for a remedy")
	}
	q := querier{
		client:    r.Client,
		maxSeries: func() int { return r.MaxSeries },
		onName:    func(name series.Label) { r.OnName(t.GroupID, t.Query, name) },
		warn:      func(err error) { r.OnWarning(t.GroupID, err.Error()) },
	}
	now := t.opts.Now()
	t.WithRecord(func(record *status.Record) { record.KeepFrom(first) })
	err := t.readHistory(ctx, q)
	if err != nil {
		return err
	}
	err = t.readValues(ctx, q, timeline.Period{From: first, To: snapshot.GridAt(now, t.opts.Days).Start})
	if err != nil {
		return t.failed("the days", err)
	}
	if t.IsHistoryOnly() {
		return nil
	}
	err = t.readNow(ctx, q)
	if err != nil {
		return err
	}
	return t.readDays(ctx, q, first, now)
}

// progress returns how many days the trackers have read, and how many they will, with the one that follows the grid.
func progress(trackers []*Tracker, grid snapshot.Grid) (daysRead, days int) {
	for _, t := range trackers {
		if !t.IsHistoryOnly() {
			t.WithRecord(func(r *status.Record) { daysRead += r.DaysRead() })
			days += grid.Days + 1
		}
	}
	return daysRead, days
}
