package nodes

import (
	"maps"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
)

// applyReports gives each record its report, and adds the sources of the reports to the poll.
func (t *Tracker) applyReports(reports Reports, p *pollResult) {
	if reports.State != OK {
		p.sources = append(p.sources, reports.Source)
		for _, r := range t.records {
			r.ReportsRead = false
		}
		return
	}
	assigned, warnings := t.assign(reports.ByNode, p.clusters)
	reports.Warnings = slices.Concat(reports.Warnings, warnings)
	for key := range assigned {
		t.record(key)
	}
	if len(p.clusters) > 0 {
		p.sources = append(p.sources, reports.Source)
	} else {
		p.sources, p.newest = t.checkScrapers(reports.Source, assigned, p.now)
	}
	for key, r := range t.records {
		if p.sources.canJudgeReports(key.Cluster) {
			isBack := !sources(t.last.Sources).canJudgeReports(key.Cluster) || t.hasResumed(key.Cluster, p.newest)
			r.reportGrace.advance(assigned[key].At, isBack, t.last.At, p.now)
		}
		t.applyReport(r, assigned[key], p.now)
	}
	t.lastNewest = p.newest
}

// hasResumed reports whether a cluster's scraper is back from a gap that was too short to be taken for its death.
// Its first new report would make the nodes that it has yet to reach look lost.
func (t *Tracker) hasResumed(cluster string, newest map[string]time.Time) bool {
	before, hadReports := t.lastNewest[cluster]
	return hadReports && t.last.At.Sub(before) >= t.rules.LostAfter/2 && newest[cluster].After(before)
}

func (t *Tracker) applyReport(r *record, report Report, now time.Time) {
	isOverdue := now.Sub(report.At) > t.rules.StaleAfter
	if isOverdue {
		report.Pods = r.Report.Pods // The store is not asked for so old a count, and a full node stays busy while it has grace.
	}
	hasGrace := isOverdue && !r.KnownStale && r.reportGrace.lasts(t.rules.StaleAfter)
	r.Report = report
	r.Stale = isOverdue && !hasGrace
	r.ReportsRead = !hasGrace
	if r.ReportsRead {
		r.ReportsReadAt = now
	}
}

// checkScrapers tells a dead scraper from dead nodes, in a view with reports alone. It returns the store's source,
// and one more for each cluster whose scraper alone is dead. It also returns the time that each cluster's nodes are measured against.
func (t *Tracker) checkScrapers(store Source, reports map[Key]Report, now time.Time) (sources, map[string]time.Time) {
	var newestOfAll time.Time
	newest := map[string]time.Time{}
	sizes := map[string]int{}
	for key, report := range reports {
		newest[key.Cluster] = later(newest[key.Cluster], report.At)
		newestOfAll = later(newestOfAll, report.At)
	}
	for key := range t.records {
		sizes[key.Cluster]++
	}
	switch {
	case len(reports) == 0:
		store.State = Misconfigured
		store.Reason = "no node has reported in 24 hours; check NODE_REPORT_METRIC, and the scraper"
		return sources{store}, nil
	case len(t.records) == 1:
		newestOfAll = now // A lone node has no fleet to be measured against.
	case now.Sub(newestOfAll) >= t.rules.LostAfter:
		store.State = Unreachable
		store.Reason = deadScraperReason(newestOfAll)
		return sources{store}, nil
	}

	all := sources{store}
	for _, cluster := range slices.Sorted(maps.Keys(newest)) {
		at := newest[cluster]
		switch {
		case cluster == "", sizes[cluster] == 1:
			newest[cluster] = newestOfAll
		case now.Sub(at) >= t.rules.LostAfter:
			all = append(all, Source{
				Kind:    KindReports,
				Name:    KindReports + "/" + cluster,
				Cluster: cluster,
				State:   Unreachable,
				Reason:  deadScraperReason(at),
				LastOK:  at,
			})
		}
	}
	return all, newest
}

func deadScraperReason(newest time.Time) string {
	return "no node has reported since " + format.RFC3339(newest.Unix()) + "; check the scraper"
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
