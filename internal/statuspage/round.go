package statuspage

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/series"
	"github.com/cluster-health/cluster-health/internal/status"
)

// round runs a round of every tracker, and then publishes and logs the result. The next round does not wait for it.
func (s *Service) round(ctx context.Context, refreshesFail bool) {
	began := time.Now()
	client, clientErr := s.opts.Store.NewClient()
	if clientErr == nil {
		defer client.Close()
	}
	var running sync.WaitGroup
	done := make([]steps, len(s.trackers))
	for i, t := range s.trackers {
		urgent := querier{
			client: client, clientErr: clientErr, maxSeries: func() int { return s.maxSeries(t, refreshesFail) }, slots: []slots{s.allSlots},
			label: &t.label, onName: func(name series.Label) { s.opts.OnName(t.GroupID, name) }, warn: t.warn,
		}
		patient := urgent
		patient.slots = []slots{s.patientSlots, s.allSlots}
		running.Go(func() { done[i] = t.round(ctx, urgent, patient, refreshesFail) })
	}
	running.Wait()

	var errs []error
	wasBusy, didWork := false, false
	for i, steps := range done {
		errs, didWork = append(errs, steps.errs...), didWork || steps.count > 0
		wasBusy = wasBusy || steps.count == 0 && !s.trackers[i].isHistoryOnly()
	}
	// During shutdown, failed queries say nothing about the store. Nor does a round that found every group still busy.
	if ctx.Err() != nil || wasBusy && !didWork {
		return
	}
	s.markChanged() // If nothing else has, the page's time has.
	s.publish()

	duration := slog.Int64("duration_ms", time.Since(began).Milliseconds())
	if len(errs) > 0 {
		s.failures.Inc()
		s.opts.Logger.Warn("status", "result", "failure", duration, "failed_queries", len(errs), "error", errs[0])
	} else {
		s.successes.Inc()
		s.opts.Logger.Debug("status", "result", "success", duration)
	}
}

// maxSeries returns the limit for one of a group's queries. A refresh that succeeds shows that all groups together are
// within MAX_SERIES. Without that, a group gets what the others leave, but never less than it has, or than an equal part.
func (s *Service) maxSeries(t *tracker, refreshesFail bool) int {
	if !refreshesFail {
		return s.opts.MaxSeries
	}
	left, own := s.opts.MaxSeries, 0
	for _, other := range s.trackers {
		other.withRecord(func(r *status.Record) {
			if other == t {
				own = r.Len()
			} else {
				left -= r.Len()
			}
		})
	}
	return min(max(left, own, s.opts.MaxSeries/len(s.trackers)), s.opts.MaxSeries)
}

// overview returns what the page shows at a time, and when the clock alone will change that. It is nil if nothing is known.
func (s *Service) overview(now time.Time) (_ *status.Overview, expires time.Time) {
	var grid history.Grid // the newest that any group has
	isEmpty := true
	for _, t := range s.trackers {
		t.withRecord(func(r *status.Record) {
			if own, _ := r.Grid(); own.Start > grid.Start {
				grid = own
			}
			isEmpty = isEmpty && r.IsEmpty()
		})
	}
	if expires = now.Add(history.Day); isEmpty {
		return nil, expires
	}
	if grid.Days == 0 {
		grid = history.GridAt(now, s.opts.Days)
	}
	groups := make([]status.Group, len(s.trackers))
	for i, t := range s.trackers {
		t.withRecord(func(r *status.Record) {
			groups[i] = r.Group(grid, now)
			if at := r.StatesExpire(); at.After(now) && at.Before(expires) {
				expires = at
			}
		})
	}
	return status.NewOverview(now, grid, groups), expires
}
