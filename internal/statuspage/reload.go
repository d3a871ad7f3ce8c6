package statuspage

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// PrepareReload makes other groups and another brand ready, and returns the function that puts them on the page.
// A group that is measured as before keeps what is known about it. For the others, that function first reads the days.
func (s *Service) PrepareReload(ctx context.Context, groups []collect.Group, brand ui.Brand) (apply func(), err error) {
	next, err := s.newLayout(groups, brand)
	if err != nil {
		return nil, err
	}
	added, err := s.collector.TakeOver(ctx, s.layout.Load().trackers, next.trackers)
	if err != nil {
		return nil, err
	}
	return func() {
		s.collector.ReadHistory(ctx, added)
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
