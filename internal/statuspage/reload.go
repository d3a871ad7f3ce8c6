package statuspage

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// PrepareReload makes other groups and another brand ready, and returns the function that puts them on the page.
// That never waits for the store, so a row that is newly hidden leaves the page when it leaves /health.
// A group that is measured as before keeps what is known about it.
func (s *Service) PrepareReload(ctx context.Context, groups []collect.Group, brand ui.Brand) (apply func(), err error) {
	next, err := s.newLayout(groups, brand)
	if err != nil {
		return nil, err
	}
	added, err := s.collector.TakeOver(ctx, s.layout.Load().trackers, next.trackers)
	if err != nil {
		return nil, err
	}
	s.collector.ReadHistory(ctx, added)
	return func() {
		for _, t := range next.trackers {
			t.WithRecord(func(r *status.Record) { r.SetDisplay(t.Display) })
		}
		s.layout.Store(next)
		s.markChanged()
		if len(added) > 0 {
			s.requestRound()
		}
	}, nil
}
