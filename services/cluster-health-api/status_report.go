package healthapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
)

// errStale stands in for the queries that a store which has just failed is spared.
var errStale = errors.New("the history is stale")

// reporter asks the store what the status page needs beyond the history. It runs one round at a time.
type reporter struct {
	cfg  config.Config
	logs []*status.Log
	rows [][]status.Row // of the last round
}

func newReporter(cfg config.Config) reporter {
	r := reporter{cfg: cfg, rows: make([][]status.Row, len(cfg.Groups))}
	for _, group := range cfg.Page.Groups {
		r.logs = append(r.logs, status.NewLog(group.Window, group.Target))
	}
	return r
}

// report always returns a report. What could not be fetched is unknown in it, and has an error.
func (r reporter) report(ctx context.Context, now time.Time, past lastHistory) (*status.Report, []error) {
	report := &status.Report{GeneratedAt: now, Grid: history.Grid{Start: past.snapshot.Start, Days: r.cfg.Days}}
	var (
		round *round
		err   = errStale
	)
	if past.stale {
		report.StaleSince = past.at
	} else if round, err = beginRound(r.cfg, now); err == nil {
		defer round.store.Close()
	}

	count := len(r.cfg.Groups)
	today, current, errs := make([][]status.Reading, count), make([][]status.Reading, count), []error{err}
	if round != nil {
		errs = r.readGroups(ctx, round, report, today, current)
	}
	for i, group := range past.snapshot.Groups {
		settings := r.cfg.Page.Groups[i]
		rows := status.JoinRows(group.Rows, r.cfg.Days, today[i], current[i], settings.Target)
		if round == nil || errs[i] != nil || errs[count+i] != nil {
			rows = status.KeepRows(rows, r.rows[i], r.cfg.Days)
		}
		r.rows[i] = rows
		report.Groups = append(report.Groups, status.Group{Header: group.Header, Target: settings.Target, HistoryOnly: settings.Current == "", Rows: rows})
	}
	errs = append(errs, r.findOutages(ctx, round, report)...)
	return report, slices.DeleteFunc(errs, func(err error) bool { return err == nil || errors.Is(err, errStale) })
}

// readGroups has one timeout for all of its queries, so that a frozen store cannot keep old states on show.
// It returns the errors for now, by group, and then those for today.
func (r reporter) readGroups(ctx context.Context, round *round, report *status.Report, today, current [][]status.Reading) []error {
	ctx, cancel := context.WithTimeout(ctx, r.cfg.Store.Timeout)
	defer cancel()
	count := len(r.cfg.Groups)
	return forEach(2*count, func(task int) (err error) {
		i, part := task%count, "now" // first, as it is the cheaper and matters more
		if settings := r.cfg.Page.Groups[i]; task < count && settings.Current != "" {
			current[i], err = round.readNow(ctx, settings, report.GeneratedAt)
		} else if task >= count && settings.HasToday {
			part = "today"
			today[i], err = round.readToday(ctx, r.cfg.Groups[i].Query, report.Grid)
		}
		return r.explain(i, part, err)
	})
}

// findOutages has one timeout too. Days that it does not reach are fetched in the next round.
// With no round, it gives what is remembered.
func (r reporter) findOutages(ctx context.Context, round *round, report *status.Report) []error {
	ctx, cancel := context.WithTimeout(ctx, r.cfg.Store.Timeout)
	defer cancel()
	found := make([]status.Outages, len(r.cfg.Groups))
	errs := forEach(len(found), func(i int) (err error) {
		settings := r.cfg.Page.Groups[i]
		if settings.Current == "" {
			return nil
		}
		fetch := func(series.Range, func(string, []series.Point)) error { return errStale }
		if round != nil {
			fetch = round.fetcher(ctx, query.Between(settings.Current, -history.Drift, settings.Target-history.Drift))
		}
		found[i].Incomplete = true // stays so after a panic
		found[i], err = r.logs[i].Update(report.Groups[i], report.Grid, report.GeneratedAt, fetch)
		return r.explain(i, "outages", err)
	})
	report.Outages = status.MergeOutages(found)
	return errs
}

func (r reporter) explain(index int, part string, err error) error {
	if err == nil {
		return nil
	}
	return groupError{r.cfg.Groups[index], index, fmt.Errorf("the query for %s: %w", part, err)}
}
