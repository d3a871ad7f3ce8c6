package collect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// longestRange is the most days in one daily query of a report. Some stores allow no more.
const longestRange = 30

var errExpired = errors.New("the store keeps no whole day of that period; ask for a later one")

// Reporter works out one term, apart from what the page has in memory. It reads as the page does,
// with the clock set to just after that term, so the two cannot judge it differently.
type Reporter struct {
	Database  *database.DB    // nil if there is none
	Client    *promapi.Client // nil if the store must not be asked
	Groups    []Group
	Notices   notices.List
	MaxSeries int // applies to each query by itself

	// These are called from several goroutines, and only with a Client.
	OnName     func(snapshot.GroupID, string, series.Label) // as in Options
	OnWarning  func(snapshot.GroupID, string)
	OnProgress func(daysRead, days int) // counted over all groups
	OnFallback func(error)              // is told why the report has only what the database has
}

// Overview returns the page as of just after a term that has begun. It asks the store only if the database lacks some of that term.
// It then fails if any query does, since figures with a hole would mislead, unless the store is away and the database has something.
func (r Reporter) Overview(ctx context.Context, term sla.Term, now time.Time) (*status.Overview, error) {
	var margin int64
	for _, group := range r.Groups {
		margin = max(margin, group.marginDays()*snapshot.DaySecs)
	}
	at := time.Unix(min(now.Unix(), term.SettledAt()+margin), 0)
	grid := snapshot.GridAt(at, int((at.Unix()-term.From+margin)/snapshot.DaySecs))

	records := make([]*status.Record, len(r.Groups))
	isKept := true
	hasDays := false
	for i, group := range r.Groups {
		records[i] = group.newRecord(r.Database != nil, time.Minute)
		records[i].KeepFrom(grid.Start)
		err := r.restore(ctx, group.Header, records[i], timeline.Period{From: grid.Start, To: at.Unix()}, now)
		if err != nil {
			return nil, err
		}
		isKept = isKept && records[i].HasRead(term.Period)
		hasDays = hasDays || !records[i].IsEmpty()
	}
	var err error
	switch {
	case r.Client == nil:
		for _, record := range records {
			record.Settle(timeline.Period{From: grid.Start, To: grid.End()})
		}
	case !isKept:
		err = r.readStore(ctx, records, grid, term, at)
	}
	if hasDays && (promapi.IsUnavailable(err) || errors.Is(err, errExpired)) {
		r.OnFallback(err)
	} else if err != nil {
		return nil, err
	}

	var directory notices.Directory
	names := notices.Names(r.Notices.Notices)
	for _, record := range records {
		directory = append(directory, record.ForNotices(names))
	}
	board := directory.Apply(r.Notices).BoardAt(grid.Start, now.Unix())
	groups := make([]status.Group, len(records))
	for i, record := range records {
		groups[i] = record.Group(grid, board.Effects(r.Groups[i].Header), at)
		if record.Strangers() > 0 && r.Client != nil {
			r.OnWarning(r.Groups[i].GroupID, "it leaves out "+format.PlainCount(record.Strangers(), "row")+
				` that only an earlier query has given; to report on such a row, list it in "rows"`)
		}
	}
	return status.NewOverview(at, grid, groups, board), nil
}

// restore fills a record with the days that are kept of a period. The days since tell which of their rows the query still gives.
func (r Reporter) restore(ctx context.Context, header string, record *status.Record, p timeline.Period, now time.Time) error {
	if r.Database == nil {
		return nil
	}
	for day, err := range r.Database.Days(ctx, header, p.From, 0) {
		switch {
		case err != nil:
			return err
		case day.Start < p.To:
			record.Restore(day, now)
		case record.Strangers() == 0:
			return nil
		default:
			record.Recognize(day)
		}
	}
	return nil
}

// readStore adds to each group's record what the store has of a grid, as of a time.
func (r Reporter) readStore(ctx context.Context, records []*status.Record, asked snapshot.Grid, term sla.Term, at time.Time) error {
	grid, err := r.retainedPart(ctx, asked)
	if err != nil {
		return err
	}
	for _, record := range records {
		record.Settle(timeline.Period{From: asked.Start, To: min(grid.Start, asked.End())})
	}
	if grid.Days < 1 || grid.Start >= term.To {
		return errExpired
	}
	days := min(grid.Days, longestRange)
	opts := Options{Days: days, HistoryDays: days, Now: func() time.Time { return at }}
	trackers := make([]*Tracker, len(r.Groups))
	for i, group := range r.Groups {
		trackers[i] = &Tracker{
			Group:    group,
			opts:     opts,
			onChange: func() { r.OnProgress(progress(trackers, grid)) },
			memory:   &memory{record: records[i]},
		}
	}
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(promapi.ParallelQueries)
	for _, t := range trackers {
		running.Go(func() error { return r.read(ctx, t, grid.Start) })
	}
	return running.Wait()
}

// retainedPart returns the grid without the days that the store would refuse. Most stores answer for any time,
// but Mimir moves the start of a query up to its retention.
func (r Reporter) retainedPart(ctx context.Context, grid snapshot.Grid) (snapshot.Grid, error) {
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
	err := t.readHistory(ctx, q)
	if err != nil {
		return err
	}
	err = t.readValues(ctx, q, timeline.Period{From: first, To: t.historyGrid(now).Start})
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
