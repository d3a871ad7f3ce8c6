package statuspage

import (
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// layout is what the operator's files decide: which groups the page has, and how it looks. A reload replaces it whole.
type layout struct {
	trackers []*collect.Tracker // in the order of the groups
	site     site
	noData   *renderedPage // says that nothing is known
}

// newLayout returns a layout whose trackers know nothing yet.
func (s *Service) newLayout(groups []collect.Group, brand ui.Brand) (*layout, error) {
	site, err := newSite(s.opts, brand)
	if err != nil {
		return nil, err
	}
	l := &layout{site: site}
	var empty []status.Group
	for _, group := range groups {
		t := s.collector.NewTracker(group, s.markNews)
		t.WithRecord(func(r *status.Record) { empty = append(empty, r.EmptyGroup()) })
		l.trackers = append(l.trackers, t)
	}
	l.noData, err = site.render(status.NewOverview(s.opts.Now(), snapshot.Grid{}, empty, notices.Board{}), nil)
	return l, err
}
