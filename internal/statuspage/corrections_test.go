package statuspage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// between returns a period whose times count from midnight.
func between(from, to time.Duration) timeline.Period {
	return timeline.Period{From: midnight().Add(from).Unix(), To: midnight().Add(to).Unix()}
}

func rowsOfNodes(names ...string) (targets []notices.Target) {
	for _, name := range names {
		targets = append(targets, notices.Target{Group: "Nodes", Name: name})
	}
	return targets
}

// declaring returns an incident that declares downtime from its start, and is resolved at its end.
func declaring(id string, from, to time.Duration, names ...string) notices.Notice {
	p := between(from, to)
	return notices.Notice{
		ID:       id,
		Title:    "Title of " + id,
		Affects:  rowsOfNodes(names...),
		Downtime: timeline.Period{From: p.From, To: timeline.Forever},
		Updates:  []notices.Update{{At: p.From}, {At: p.To, Status: notices.Resolved}},
	}
}

func disregarding(id string, from, to time.Duration, names ...string) notices.Notice {
	return notices.Notice{ID: id, Title: "Title of " + id, Affects: rowsOfNodes(names...), Disregard: between(from, to)}
}

func (r *replica) expectIn(path string, parts ...string) {
	r.t.Helper()
	page := string(r.get(path))
	for _, part := range parts {
		if !strings.Contains(page, part) {
			_, main, _ := strings.Cut(page, "<main>")
			r.t.Errorf("%s lacks %s:\n%.3000s", path, part, main)
		}
	}
}

func (r *replica) code(path string) int {
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Code
}

func TestCorrectionsChangeTheFiguresAndShowWithTheirNotice(t *testing.T) {
	t.Parallel()
	store := storeWith(t,
		sampled("up node=a", longAgo, 12*hour, minute, downBetween(2*hour, 3*hour)),
		sampled("up node=b", longAgo, 5*hour, minute, alwaysUp),
		sampled("up node=b", 7*hour, 12*hour, minute, alwaysUp),
		sampled("up node=late", 8*hour, 12*hour, minute, alwaysUp))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(10 * hour)
	month := sla.MonthOf(midnight().Unix())
	before := r.report(month)
	figures := func() string {
		var parts []string
		for i, row := range r.report(month) {
			parts = append(parts, fmt.Sprint(row.Name, " ", *row.DowntimeSecs, "/", *row.PlannedSecs, " in ", *row.Outages, " observed ", row.ObservedSecs-before[i].ObservedSecs, row.Notices))
		}
		return strings.Join(parts, "; ")
	}
	const b, late = "; b 0/0 in 0 observed 0 []", "; late 0/0 in 0 observed 0 []"
	for want, list := range map[string][]notices.Notice{
		"a 0/0 in 0 observed -3600 [w]" + b + late:                             {disregarding("w", 2*hour+20*second, 3*hour, "a")},
		"a 0/0 in 0 observed -3600 [x]" + b + late:                             {disregarding("x", 2*hour, 3*hour, "a")},
		"a 1800/0 in 1 observed -1860 [x]" + b + late:                          {disregarding("x", hour+59*minute, 2*hour+30*minute, "a")},
		"a 2400/0 in 1 observed -1200 [x]" + b + late:                          {disregarding("x", 2*hour+20*minute, 2*hour+40*minute, "a")},
		"a 600/0 in 1 observed -6600 [x y]" + b + late:                         {disregarding("x", hour, 3*hour, "a"), declaring("y", 2*hour, 2*hour+10*minute, "a")},
		"a 3600/0 in 1 observed 0 [y]" + b + late:                              {declaring("y", 2*hour, 2*hour+10*minute, "a")},
		"a 5400/1800 in 2 observed -1800 [y]" + b + late:                       {declaring("y", 8*hour, 9*hour, "a"), work(t, 8*hour, 8*hour+30*minute, "", "a")},
		"a 7200/0 in 2 observed 0 [y]; b 3600/0 in 1 observed 3600 [y]" + late: {declaring("y", 5*hour, 6*hour)},
	} {
		r.with(list...)
		expect(t, figures(), want)
	}

	r.with(disregarding("x", 2*hour, 3*hour, "a"), declaring("y", 5*hour, 6*hour, "b"))
	expect(t, join(r.outages(), func(o jsonOutage) string {
		return fmt.Sprint(o.Name, " ", o.DowntimeSecs, " ", o.PlannedSecs, " ", o.End == nil)
	}), "b 3600 0 false")
	expect(t, r.losses(), "a 0; b 3600; late 0")
	expect(t, r.rows()[0].Today, 0.9)
	expect(t, join(r.v2("incidents").Incidents, func(i v2Incident) string { return i.Name }), "Title of y")
	expect(t, r.feedTitles(), "Title of y: Resolved; Title of y: Investigating")
	today := "&day=" + midnight().Format(time.DateOnly)
	r.expectIn("/row?group=Nodes&name=a"+today, `<a href="incidents/x" dir="auto">Title of x</a><small class="parts"><span>Measurements disregarded`, "measured: 1 h down", "No outage was recorded")
	r.expectIn("/row?group=Nodes&name=b"+today, `<a href="incidents/y" dir="auto">Title of y</a><small class="parts"><span>Declared downtime`, "nothing was measured")
	r.expectIn("/incidents/y", "Counted as downtime", `href="./../row?group=Nodes&amp;name=b`)
	r.expectIn("/api/report?month="+month.String(), `{"notice":"x","title":"Title of x","kind":"disregard"`, `"kind":"downtime"`)
	r.expectIn("/report.csv?month="+month.String(), ",0,3600,x\r\n", ",3600,0,y\r\n")
	var table strings.Builder
	must(t, sla.NewReport(r.Overview(), sla.Contract{Term: month}).WriteTable(&table))
	expect(t, strings.Contains(table.String(), "for b: Title of y (notice y)"), true)
}

func TestWhatRowsShowWhileANoticeIsOpen(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=api", longAgo, 12*hour, minute, alwaysUp), sampled("up node=db", longAgo, 12*hour, minute, downBetween(9*hour, 12*hour)))
	group := nodesGroup(upQuery)
	group.Display.Rows = []status.Listing{{Name: "api", Title: "API"}}
	r := newReplica(t, store, group)
	states := func() string {
		return join(r.rows(), func(row jsonRow) string { return row.Status }) + " | " + join(r.v2("components").Components, func(c v2Entry) string { return c.Status })
	}

	incident := declaring("y", hour, 2*hour, "API")
	incident.Impact = notices.Critical
	incident.Downtime = timeline.Period{}
	r.roundAt(90 * minute).with(incident)
	expect(t, states(), "operational; operational | major_outage; operational; major_outage")
	expect(t, r.losses(), "api 0; db 0")
	r.expectIn("/badge.svg?group=Nodes&name=api", "API: down")
	r.expectIn("/badge.svg?group=Nodes", "Nodes: down")
	r.expectOnPage("<b>down</b> · open incident", "1 down")

	incident.Impact = notices.Minor
	incident.Affects = nil
	r.with(incident)
	expect(t, states(), "operational; operational | operational; operational; operational")

	r.with(declaring("y", hour, 2*hour, "api"))
	expect(t, states(), "operational; operational | major_outage; operational; major_outage")
	expect(t, r.losses(), "api 1800; db 0")
	r.roundAt(2*hour + 10*second)
	expect(t, r.overall(), "operational/none/All systems operational/0")
	expect(t, r.losses(), "api 3600; db 0")

	r.roundAt(10 * hour).with(disregarding("x", 9*hour, 11*hour, "db"))
	expect(t, states(), "operational; down | operational; operational")
	expect(t, r.overall(), "operational/none/No known problems/0")
}

func TestDowntimeInMaintenanceThatRunsOverCounts(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=db", longAgo, 12*hour, minute, downBetween(hour+minute, 3*hour+minute)))
	upgrade := work(t, hour, 2*hour, "weekly", "db")
	upgrade.Updates = []notices.Update{{At: midnight().Add(2*hour + 5*minute).Unix(), Status: notices.InProgress}}
	r := newReplica(t, store, nodesGroup(upQuery)).with(upgrade).roundAt(150 * minute)
	expect(t, join(r.v2("scheduled-maintenances").Maintenance, func(i v2Incident) string { return i.Status }), "scheduled; in_progress")
	expect(t, strings.Contains(r.feedTitles(), "ompleted"), false)
	expect(t, r.losses(), "db 1800")
	r.expectOnPage("In progress, running over")
}

func TestEveryNoticeHasAPageAndCanBeFound(t *testing.T) {
	t.Parallel()
	var list []notices.Notice
	for i := range 120 {
		at := time.Duration(-i-1) * day
		list = append(list, declaring(fmt.Sprint("n", i), at, at+hour))
	}
	list[119].ID = "../ü?"
	list[119].Title = "<b>Certificate</b> expired"
	r := newReplica(t, noStore(), nodesGroup(upQuery))
	r.now = midnight()
	r.with(append(list, work(t, 30*day, 31*day, ""))...)

	const (
		link  = "incidents/..~2f~c3bc~3f"
		title = "&lt;b&gt;Certificate&lt;/b&gt; expired"
	)
	expect(t, strings.Count(string(r.get("/history")), "<article"), 120)
	r.expectIn("/history", link, sla.MonthOf(list[119].Downtime.From).Name(locale.English()))
	r.expectIn("/?q=certificate", link, title)
	expect(t, strings.Count(string(r.get("/history?q=EXPIRED")), "<article"), 1)
	r.expectIn("/"+link, title, `href="./../history"`, "not available")
	r.expectIn("/incidents/..%2F%C3%BC%3F", title, `href="./../history"`)
	r.expectIn("/incidents/n0/", `href="./../../history"`)
	r.expectIn("/incidents/"+r.v2("incidents").Incidents[0].ID, "Title of n0")
	expect(t, r.code("/incidents/"+work(t, 30*day, 31*day, "").Slug()), http.StatusNotFound)
	expect(t, string(r.get("/history.atom")), string(r.get("/feed.atom")))
	r.expectIn("/history.rss", "<title>Title of n0: Resolved</title>", "<link>incidents/n0</link>")
	r.SetNotices(notices.List{IsIncomplete: true})
	expect(t, r.code("/incidents/n0"), http.StatusServiceUnavailable)
}
