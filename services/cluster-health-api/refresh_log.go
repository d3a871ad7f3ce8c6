package healthapi

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
)

// refreshLog writes the core's refreshes to the log, with the hints and diagnoses that the core knows nothing of.
type refreshLog struct {
	log   *slog.Logger
	store promapi.Connector
	days  int
	now   func() time.Time
	names *diagnose.Names

	isClockOff bool // the log has said so
}

func newRefreshLog(log *slog.Logger, store promapi.Connector, days int, now func() time.Time) *refreshLog {
	warn := func(group snapshot.GroupID, warning string) {
		log.Warn("name warning", "warning", group.Label()+": "+warning)
	}
	return &refreshLog{log: log, store: store, days: days, now: now, names: &diagnose.Names{Warn: warn}}
}

func (l *refreshLog) write(ctx context.Context, refresh health.Refresh) {
	for _, result := range refresh.Results {
		group := result.Group
		l.names.Check(group.GroupID, group.Query, result.Masked)
		for _, warning := range result.Warnings {
			l.log.Warn("store warning", "warning", group.Label()+": "+warning)
		}
		l.log.Debug("queried", "group", group.Label(), "rows", len(result.Rows))
	}

	if refresh.ClockWarning != "" && !l.isClockOff {
		l.log.Warn("clock warning", "warning", refresh.ClockWarning)
	}
	l.isClockOff = refresh.ClockWarning != ""

	duration := slog.Int64("duration_ms", refresh.Took.Milliseconds())
	if refresh.Err != nil {
		l.log.Error("refresh", "result", "failure", duration, "error", l.explain(ctx, refresh.Err))
		return
	}
	l.log.Info("refresh", "result", "success", duration, "start", refresh.Snapshot.Start, "rows", refresh.Snapshot.RowCount(), "bytes", refresh.Size)
}

// explain adds the diagnosis to the failure of a group. It returns any other error as it is.
func (l *refreshLog) explain(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*health.GroupError](err)
	if !ok {
		return err
	}
	grid := snapshot.GridAt(l.now(), l.days)
	return &health.GroupError{
		Group: failure.Group,
		Err:   diagnose.Failure(ctx, l.store, grid, failure.Group.Query, failure.Err),
	}
}
