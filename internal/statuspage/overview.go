package statuspage

import (
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// overview returns what the page shows at a time, and when the clock alone will change that.
func (s *Service) overview(trackers []*collect.Tracker, now time.Time) (_ *status.Overview, expires time.Time) {
	grid, _ := s.grid(trackers, now)
	board := s.updateBoard(trackers, now)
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
				groups[i] = r.Group(grid, now)
			}
			expireAt(r.StatesExpire())
		})
	}
	return status.NewOverview(now, grid, groups, board), expires
}

// updateBoard works out how the notices stand at a time, and tells each record of its maintenance.
func (s *Service) updateBoard(trackers []*collect.Tracker, now time.Time) notices.Board {
	s.noticesMu.Lock()
	defer s.noticesMu.Unlock()
	_, since := s.grid(trackers, now)
	board := notices.BoardAt(s.notices.Notices, since, now.Unix())
	board.IsIncomplete = s.notices.IsIncomplete
	for _, t := range trackers {
		t.WithRecord(func(r *status.Record) { r.SetPlanned(board.Planned(t.Header)) })
	}
	return board
}

// grid returns the newest grid that any group has, and the start of the oldest. The grid is zero if nothing is known.
func (s *Service) grid(trackers []*collect.Tracker, now time.Time) (newest snapshot.Grid, oldestStart int64) {
	current := snapshot.GridAt(now, s.opts.Days)
	isEmpty := true
	oldestStart = current.Start
	for _, t := range trackers {
		t.WithRecord(func(r *status.Record) {
			if own := r.Grid(); own.Days > 0 {
				oldestStart = min(oldestStart, own.Start)
				if own.Start > newest.Start {
					newest = own
				}
			}
			isEmpty = isEmpty && r.IsEmpty()
		})
	}
	if newest.Days == 0 && !isEmpty {
		newest = current
	}
	return newest, oldestStart
}
