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
	if s.keeper == nil {
		return nil
	}
	kept, _ := s.keeper.Months()
	for _, month := range kept {
		if isBeforeMemory(overview, month) {
			months = append(months, month.Period)
		}
	}
	return months
}

func isBeforeMemory(overview *status.Overview, month sla.Term) bool {
	if !overview.HasData() {
		return false
	}
	inMemory := html.Months(overview)
	return month.From < inMemory[len(inMemory)-1].From
}

// earlierMonth returns the month that a request is about, if only the database has it, or may have.
func (s *Service) earlierMonth(overview *status.Overview, wanted request) (_ sla.Term, isEarlier bool) {
	month, err := sla.ParseMonth(wanted.month, time.UTC)
	isAboutMonth := err == nil
	if wanted.path == noticePath {
		post, found := overview.Notices.Find(wanted.notice)
		if found {
			month = sla.MonthOf(post.Extent().From)
			isAboutMonth = true
		}
	}
	if !isAboutMonth || s.keeper == nil {
		return month, false
	}
	kept, isKnown := s.keeper.Months()
	return month, isBeforeMemory(overview, month) && (!isKnown || slices.Contains(kept, month))
}

// answerEarlier renders the report on a month, or the page of a notice in it, with that month's days from the database alone.
func (s *Service) answerEarlier(ctx context.Context, page *renderedPage, month sla.Term, wanted request) (*web.Response, error) {
	then, err := s.readMonth(ctx, month)
	switch {
	case wanted.path == noticePath: // Its text matters more than its outages.
		return page.site.answerNotice(page.overview, then, wanted)
	case err != nil:
		return nil, err
	}
	return page.site.packReport(page.overview, sla.NewReport(then, sla.Contract{Term: month}), wanted)
}

func (s *Service) readMonth(ctx context.Context, month sla.Term) (*status.Overview, error) {
	reporter := collect.Reporter{Database: s.keeper.DB(), Notices: s.Notices()}
	if reporter.Database == nil {
		return nil, s.current.Load().site.unavailable()
	}
	for _, t := range s.layout.Load().trackers {
		reporter.Groups = append(reporter.Groups, t.Group)
	}
	ctx, cancel := context.WithTimeout(ctx, earlierPatience)
	defer cancel()
	return reporter.Overview(ctx, month, s.opts.Now())
}
