package html

import (
	"io"
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// These bound the lists of a report that is served. A file has all.
const (
	maxReportLines = 1000
	maxReportNames = 10
)

// reportPage is what report.html shows.
type reportPage struct {
	ui.Frame
	sla.Report
	Name, Caveat string
	MadeAt       int64
	Months       []sla.Term // that it leads to
	Tally        []tally
	Groups       []reportGroup
	Outages      excerpt[reportOutage]
	HasOutages   bool // all are known
	Omissions    excerpt[omissionView]
}

// tally is how many rows have one verdict.
type tally struct {
	Class, Verdict string
	Count          string
}

type reportGroup struct {
	Heading string
	Rows    []figures
}

type reportOutage struct {
	sla.Outage
	Remark string
}

type omissionView struct {
	sla.Omission
	Why, Whom string
}

// Report writes the page of a report, which leads to those on some months. isAlone is for a port that has none of the other pages.
func (r Renderer) Report(w io.Writer, report sla.Report, months []sla.Term, now time.Time, isAlone bool) error {
	page := r.newReportPage(report, now, maxReportLines, maxReportNames)
	page.Months = months
	if isAlone {
		return r.loneReport.Execute(w, page)
	}
	return r.report.Execute(w, page)
}

// WriteReport writes a whole report as a file that stands alone, with its times in the zone of its term.
func WriteReport(w io.Writer, site Site, report sla.Report, now time.Time) error {
	site.Locale = site.In(report.Term.Zone)
	r, err := NewRenderer(site)
	if err != nil {
		return err
	}
	return r.loneReport.Execute(w, r.newReportPage(report, now, math.MaxInt, math.MaxInt))
}

func (r Renderer) newReportPage(report sla.Report, now time.Time, maxLines, maxNames int) reportPage {
	page := reportPage{
		Report: report,
		Name:   report.Term.Name(r.Locale),
		Caveat: report.Caveat(r.Locale),
		MadeAt: now.Unix(),
		Tally:  r.tally(report),
	}
	page.Frame = r.stillFrame(r.Say("Availability report")+", "+page.Name, status.Unknown)
	for i, row := range report.Rows {
		if i == 0 || row.Group != report.Rows[i-1].Group {
			page.Groups = append(page.Groups, reportGroup{Heading: r.heading(row.GroupTitle)})
		}
		group := &page.Groups[len(page.Groups)-1]
		group.Rows = append(group.Rows, r.newFigures(row, report.IsRunning))
	}

	outages, isWhole := report.Outages()
	page.Outages = newExcerpt(outages, maxLines, r.newReportOutage)
	page.HasOutages = isWhole
	page.Omissions = newExcerpt(report.Omissions(), maxLines, func(omission sla.Omission) omissionView {
		return omissionView{omission, r.why(omission.Reason), r.whom(omission.Rows, report, maxNames)}
	})
	return page
}

func (r Renderer) newReportOutage(outage sla.Outage) reportOutage {
	view := reportOutage{Outage: outage}
	if outage.Open || outage.FellSilent { // The line has the length of any other.
		view.Remark = remarkOn(r.Locale, outage.Outage, outage.Lost+outage.Excused)
	}
	return view
}

func (r Renderer) tally(report sla.Report) (all []tally) {
	counts := report.Verdicts()
	for _, verdict := range []sla.Verdict{sla.Met, sla.OnTrack, sla.Missed, sla.Undecided, sla.NoData} {
		if counts[verdict] > 0 {
			class, text := r.verdict(verdict)
			all = append(all, tally{Class: class, Verdict: text, Count: r.Number(counts[verdict])})
		}
	}
	return all
}

func (r Renderer) why(reason sla.Reason) string {
	return [...]string{
		sla.InMaintenance: r.Say("Planned maintenance"),
		sla.Disregarded:   r.Say("Measurements disregarded"),
		sla.NotInService:  r.Say("Not yet or no longer monitored"),
		sla.NotMeasured:   r.Say("No data"),
	}[reason]
}

// whom names some rows of a report. Two groups may have the same names, so one with several names the group too.
func (r Renderer) whom(rows []*sla.Row, report sla.Report, maxNames int) string {
	if len(rows) > 1 && len(rows) == len(report.Rows) {
		return r.Say("All components")
	}
	hasOneGroup := report.Rows[0].Group == report.Rows[len(report.Rows)-1].Group
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.Title
		isLastOfGroup := i+1 == len(rows) || rows[i+1].Group != row.Group
		if isLastOfGroup && !hasOneGroup {
			names[i] += " (" + r.heading(row.GroupTitle) + ")"
		}
	}
	return r.some(names, maxNames)
}
