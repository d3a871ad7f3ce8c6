package statuspage

import (
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// overview returns what the page shows at a time, and when the clock alone will change that.
func (s *Service) overview(trackers []*collect.Tracker, now time.Time) (_ *status.Overview, expires time.Time) {
	grid := s.grid(trackers, now)
	board := s.board(grid, now)
	expires = now.Add(snapshot.Day)
	expireAt := func(at time.Time) {
		if at.After(now) && at.Before(expires) {
			expires = at
		}
	}
	expireAt(time.Unix(board.Expires, 0))
	groups := make([]status.Group, len(trackers))
	for i, t := range trackers {
		t.WithRecord(func(r *status.Record) {
			groups[i] = r.EmptyGroup()
			if grid.Days > 0 {
				groups[i] = r.Group(grid, board.Planned(t.Header), now)
			}
			expireAt(r.StatesExpire())
		})
	}
	return status.NewOverview(now, grid, groups, board), expires
}

// board returns how the notices stand at a time. It has the maintenance of the grid's days, and of last month.
func (s *Service) board(grid snapshot.Grid, now time.Time) notices.Board {
	since := sla.MonthOf(now.Unix()).Previous().From
	if grid.Days > 0 {
		since = min(since, grid.Start)
	}
	list := s.notices.Load()
	board := notices.BoardAt(list.Notices, since, now.Unix())
	board.IsIncomplete = list.IsIncomplete
	return board
}

// grid returns the newest grid that any group has. It is zero if nothing is known.
func (s *Service) grid(trackers []*collect.Tracker, now time.Time) (newest snapshot.Grid) {
	isEmpty := true
	for _, t := range trackers {
		t.WithRecord(func(r *status.Record) {
			if r.Grid().Start > newest.Start {
				newest = r.Grid()
			}
			isEmpty = isEmpty && r.IsEmpty()
		})
	}
	if newest.Days == 0 && !isEmpty {
		return snapshot.GridAt(now, s.opts.Days)
	}
	return newest
}
