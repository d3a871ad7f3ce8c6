package statuspage

import (
	"context"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/web"
)

// earlierPatience is how long a reader waits for the database to give a month.
const earlierPatience = 10 * time.Second

// earlierMonths returns the months that the database has, and that are too old to be in memory.
func (s *Service) earlierMonths(overview *status.Overview) (months []timeline.Period) {
	if s.keeper == nil || !overview.HasData() {
		return nil
	}
	inMemory := html.Months(overview)
	for _, month := range s.keeper.Months() {
		if month.From < inMemory[len(inMemory)-1].From {
			months = append(months, month.Period)
		}
	}
	return months
}

// earlierMonth returns the month that a request wants, if only the database has it.
func earlierMonth(overview *status.Overview, wanted request) (_ sla.Month, isEarlier bool) {
	month, _ := sla.ParseMonth(wanted.month)
	return month, slices.Contains(overview.EarlierMonths, month.Period)
}

// answerEarlier renders the report on a month from the database alone.
func (s *Service) answerEarlier(ctx context.Context, month sla.Month, wanted request) (*web.Response, error) {
	reporter := collect.Reporter{Database: s.keeper.DB(), Notices: s.notices.List()}
	if reporter.Database == nil {
		return nil, unavailable()
	}
	for _, t := range s.layout.Load().trackers {
		reporter.Groups = append(reporter.Groups, t.Group)
	}
	ctx, cancel := context.WithTimeout(ctx, earlierPatience)
	defer cancel()
	report, err := reporter.Report(ctx, month, s.opts.Now())
	if err != nil {
		return nil, err
	}
	return packReport(&web.Packer{}, report, wanted)
}
