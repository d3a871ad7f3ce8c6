package collect

import (
	"cmp"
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
)

// Reporter asks the store about one month, for the report command. It runs one round of the page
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
	// An outage at the edge of the month is judged by the time beyond it.
	at := time.Unix(min(now.Unix(), month.To+3600), 0)
	grid, err := r.keptPart(ctx, snapshot.GridAt(at, int((at.Unix()-month.From)/snapshot.DaySecs)+1))
	if err != nil {
		return sla.Report{}, err
	}
	board := notices.BoardAt(r.Notices, grid.Start, now.Unix())
	collector := New(Options{Days: grid.Days, HistoryInterval: snapshot.Day, Now: func() time.Time { return at }})
	trackers := make([]*Tracker, len(r.Groups))
	for i, group := range r.Groups {
		trackers[i] = collector.NewTracker(group, func() { r.OnProgress(progress(trackers, grid)) })
		trackers[i].record.SetPlanned(board.Planned(group.Header))
	}

	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(promapi.ParallelQueries)
	for _, t := range trackers {
		running.Go(func() error { return r.read(ctx, t) })
	}
	if err := running.Wait(); err != nil {
		return sla.Report{}, err
	}
	groups := make([]status.Group, len(trackers))
	for i, t := range trackers {
		groups[i] = t.record.Group(grid, at)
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
	if grid.Days < 1 {
		return grid, errors.New("the store keeps no whole day of that month; ask for a later one")
	}
	return grid, nil
}

// read runs a round for one group. A service would try a smaller query in its next round, so this does too.
func (r Reporter) read(ctx context.Context, t *Tracker) error {
	if t.isHistoryOnly() {
		r.OnWarning(t.GroupID, "its query gives history alone, so outages and downtime are unknown, and each day counts whole; run check with STATUS_PAGE=true for a remedy")
	}
	q := querier{
		client:    r.Client,
		maxSeries: func() int { return r.MaxSeries },
		label:     &t.label,
		onName:    func(name series.Label) { r.OnName(t.GroupID, t.Query, name) },
		warn:      func(err error) { r.OnWarning(t.GroupID, err.Error()) },
	}
	for {
		before := t.maxDaysAtOnce
		if err := cmp.Or(t.round(ctx, q, q).errs...); err == nil || t.maxDaysAtOnce >= before {
			return err
		}
	}
}

// progress returns how many days the trackers have read, and how many they will, with the one that follows the grid.
func progress(trackers []*Tracker, grid snapshot.Grid) (daysRead, days int) {
	for _, t := range trackers {
		if !t.isHistoryOnly() {
			t.WithRecord(func(r *status.Record) { daysRead += r.DaysRead() })
			days += grid.Days + 1
		}
	}
	return daysRead, days
}
