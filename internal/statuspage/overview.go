package statuspage

import (
	"cmp"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// Overview returns what the page shows now.
func (s *Service) Overview() *status.Overview { return s.current.Load().overview }

// Events returns those of the Overview.
func (s *Service) Events() *events.List { return s.current.Load().events }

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
			if grid.Days > 0 {
				groups[i] = r.Group(grid, board.Effects(t.Header), now)
			} else {
				groups[i] = r.EmptyGroup()
			}
			expireAt(r.StatesExpire())
		})
	}
	overview := status.NewOverview(now, grid, groups, board)
	overview.EarlierMonths = s.earlierMonths(overview)
	return overview, expires
}

// board returns how the notices stand at a time. It has the maintenance of last month, and of each month that the grid touches.
func (s *Service) board(grid snapshot.Grid, now time.Time) notices.Board {
	since := sla.MonthOf(now.Unix()).MonthBefore().From
	if grid.Days > 0 {
		since = min(since, sla.MonthOf(grid.Start).From)
	}
	list := s.Notices()
	directory := s.Directory(notices.Names(list.Notices))
	s.logWarnings(s.warnings(list, directory))
	return directory.Apply(list).BoardAt(since, now.Unix())
}

// grid returns the page's days as of the newest history that any group has. It is zero if nothing is known.
func (s *Service) grid(trackers []*collect.Tracker, now time.Time) snapshot.Grid {
	var newest time.Time
	isEmpty := true
	for _, t := range trackers {
		t.WithRecord(func(r *status.Record) {
			if r.HistoryAt().After(newest) {
				newest = r.HistoryAt()
			}
			isEmpty = isEmpty && r.IsEmpty()
		})
	}
	if isEmpty {
		return snapshot.Grid{}
	}
	return snapshot.GridAt(cmp.Or(newest, now), s.opts.Days)
}
