package statuspage

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func openIncident(impact notices.Impact, names ...string) notices.Notice {
	return notices.Notice{ID: "n", Title: "<Errors>", Impact: impact, Affects: rowsOfNodes(names...), Updates: []notices.Update{{At: midnight().Add(hour).Unix()}}}
}

// visible returns the words of a page's main part.
func (r *replica) visible(path string) string { return words(r.part(path, "<main>", "</main>")) }

func TestALanguageChangesWhatPeopleReadAndNothingElse(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(-2*hour, -30*minute)))
	in := func(code string) *replica {
		l, err := locale.Load(code)
		must(t, err)
		return newReplicaWith(t, store, func(o *Options) { o.Locale = l }, nodesGroup(upQuery)).
			with(openIncident(notices.Major, "a"), work(t, 2*hour, 3*hour, "")).roundAt(5 * hour)
	}
	english := in("en")
	german := in("de")
	german.expectOnPage(`<html lang="de">`, "Aktueller Ausfall", "93,75\u00a0%, 1 Std. 30 Min. ausgefallen", "Wird untersucht", "&lt;Errors&gt;")
	german.expectIn("/feed.atom", `xml:lang="de"`, "a (Nodes): 1 Std. 30 Min. Ausfallzeit", "Upgrade: Wartung abgeschlossen", "Betrifft: a (Nodes)")
	german.expectIn("/badge.svg", "ausgefallen")
	expect(t, join(german.feed(), func(e feedEntry) string { return e.ID }), join(english.feed(), func(e feedEntry) string { return e.ID }))
	expect(t, fmt.Sprint(german.Events().Events), fmt.Sprint(english.Events().Events)) // Webhooks get these.
	month := "?month=" + sla.MonthOf(midnight().Unix()).String()
	for _, path := range []string{"/api/status", "/api/outages", "/api/notices", "/api/v2/summary.json", "/api/v2/incidents.json", "/api/report" + month, "/report.csv" + month, "/row"} {
		if !bytes.Equal(english.get(path), german.get(path)) {
			t.Errorf("%s differs: %s", path, german.get(path))
		}
	}

	// In Japanese, any Latin word is one that was not translated.
	japanese := in("ja")
	known := regexp.MustCompile(`\b(UTC|Nodes|Errors|Upgrade|CSV|JSON|Slack|Atlassian Statuspage|feed subscribe|feed.atom)\b`)
	for _, path := range []string{
		"/", "/?q=a", "/?q=zz", "/embed", "/history", "/subscribe", "/incidents/n", "/report" + month,
		"/row?group=Nodes&name=a&day=" + date(-1), "/row?group=Nodes&name=a&day=" + date(0), "/day?group=Nodes&day=" + date(-1),
	} {
		left := regexp.MustCompile(`[A-Za-z]{2,}`).FindAllString(known.ReplaceAllString(japanese.visible(path), ""), -1)
		expect(t, fmt.Sprint(path, left), path+"[]")
	}
}

func TestAHostThatFallsSilentNeverSeemsToHaveRecovered(t *testing.T) {
	t.Parallel()
	const from = -40 * hour
	fails := func(name string) testbed.Series {
		return sampled("up node="+name, longAgo, 9*hour, minute, downBetween(from, from+10*minute))
	}
	store := storeWith(t, without(fails("gone"), from+10*minute, 9*hour), without(fails("back"), from+10*minute, from+3*hour), fails("well"))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	outages := regexp.MustCompile(` Nodes .*? UTC`).ReplaceAllString(words(r.part("/", "and today</p></header>", "</section>")), "")
	expect(t, outages, "back end unknown: the data stopped 10 min downtime | gone end unknown: the data stopped 10 min downtime | well 10 min downtime |")
	expect(t, strings.Count(string(r.get("/api/v2/incidents.json")), "when the data stopped"), 2)
}

func TestTheEmbedIsOneLineThatAnySiteMayFrame(t *testing.T) {
	t.Parallel()
	r := newReplica(t, storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, alwaysUp)), nodesGroup(upQuery))
	expect(t, r.visible("/embed"), "No data yet")
	expect(t, r.with(work(t, 8*hour, 9*hour, "")).roundAt(2*hour).visible("/embed"), "All systems operational")
	expect(t, r.with(openIncident(notices.Minor), work(t, hour, 3*hour, "")).visible("/embed"), "Degraded service <Errors> Upgrade")
	for path, want := range map[string]string{"/embed": "*", "/": "'none'"} {
		reply := httptest.NewRecorder()
		r.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		_, framers, _ := strings.Cut(reply.Header().Get("Content-Security-Policy"), "frame-ancestors ")
		expect(t, framers, want)
	}
}

func TestCrawlersAreKeptOffTheDaysAndASmallPageHasNoSearch(t *testing.T) {
	for rows, want := range map[int]bool{40: true, 41: false} {
		expect(t, strings.Contains(frontPage(t, fleet(rows, 366, 1)), `shown." hidden>`), want)
	}
	overview := fleet(1, 30, 1)
	front := frontPage(t, overview)
	expect(t, [2]int{strings.Count(front, "&amp;day="), strings.Count(front, "rel=nofollow")}, [2]int{31, 31})
	expect(t, strings.Contains(render(t, writeRobots, overview), "\nDisallow: /*day=\n"), true)
	group := overview.Groups[0]
	for day, want := range map[int]bool{-1: false, 0: true} {
		var page strings.Builder
		must(t, testSite(t).Row(&page, overview, group, &group.Rows[0], day))
		expect(t, strings.Contains(page.String(), `<meta name="robots" content="noindex, nofollow">`), want)
	}
}

func TestHiddenReportsLeaveNoTargetVerdictOrBudgetInPublic(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(-2*hour, -hour)))
	group := groupWith("Nodes", "up", status.Display{Rows: []status.Listing{{Name: "a", Target: 0.99987}}})
	telling := regexp.MustCompile(`(?i)target|budget|on track|missed|overspent|\bmet\b|99\.987|99\.9%|report|\.\d{3}%`)
	for _, hides := range []bool{false, true} {
		r := newReplicaWith(t, store, func(o *Options) { o.HidesReports = hides }, group).roundAt(hour)
		found := 0
		for _, path := range []string{"/", "/?q=a", "/history", "/row?group=Nodes&name=a&day=" + date(-1), "/day?group=Nodes&day=" + date(-1)} {
			found += len(telling.FindAllString(r.part(path, "<body", "<script"), -1))
		}
		for _, path := range []string{"/feed.atom", "/api/status", "/api/v2/incidents.json", "/badge.svg"} {
			found += len(telling.FindAll(r.get(path), -1))
		}
		expect(t, found == 0, hides)
		for _, path := range reportPaths() {
			expect(t, r.Serves(path), !hides)
		}
	}
}

func TestAReportListsEachOutageAndAllThatIsLeftOut(t *testing.T) {
	t.Parallel()
	month, start := lastMonth()
	const day = 24 * hour
	all := func(name string) testbed.Series {
		return sampled("up node="+name, start-2*day+30*second, 9*hour, minute, downBetween(start+day, start+day+hour))
	}
	store := storeWith(t, without(all("a"), start+4*day, start+4*day+2*hour), without(all("<b>"), start-2*day, start+10*day),
		sampled("up node=c", start-2*day+30*second, 9*hour, minute, alwaysUp))
	r := newReplica(t, store, nodesGroup(upQuery)).
		with(work(t, start+day, start+day+20*minute, "", "a"), disregarding("x", start+12*day, start+12*day+hour), declaring("y", start+13*day, start+13*day+5*minute, "<b>")).
		roundAt(hour)
	inShort := regexp.MustCompile(` \w{3} \d{4},| UTC`)
	section := func(id string) string {
		return inShort.ReplaceAllString(words(r.part("/report", `<section id="`+id+`" class="card">`, "</section>")), "")
	}
	expect(t, section("outages"), "Outages a Nodes 2 00:00 – 01:00 40 min plus 20 min planned | <b> Nodes 14 00:00 – 00:05 Declared downtime 5 min |")
	expect(t, section("left-out"), "Time that is left out Not yet or no longer monitored 1 00:00 – 11 00:00 <b> 10 d | Planned maintenance Upgrade 2 00:00 – 00:20 a 20 min | "+
		"No data 5 00:00 – 02:00 a 2 h | Measurements disregarded Title of x 13 00:00 – 01:00 All components 1 h |")
	r.expectIn("/report", month.Name(locale.English())+" (UTC)", "<dt>Target met</dt><dd>2</dd>", "<dt>Undecided</dt><dd>1</dd>", "&lt;b&gt;")
	r.expectIn("/report", "plus 20\u00a0min planned")
}

func TestAServedReportSaysWhatItCutsAndAFileHasAll(t *testing.T) {
	t.Parallel()
	overview := fleet(1200, 1, 1)
	for i := range overview.Groups[0].Rows { // Each row's gap ends at another time, so each has a line.
		row := &overview.Groups[0].Rows[i]
		gap := timeline.Period{From: overview.Grid.Start + 60, To: overview.Grid.Start + 120 + int64(i)}
		row.Timeline = row.Timeline.Replace(gap, timeline.Timeline{})
	}
	report := sla.NewReport(overview, sla.Contract{Term: sla.MonthOf(overview.Grid.Start)})
	var served, file strings.Builder
	must(t, testSite(t).Report(&served, report, nil, overview.GeneratedAt, false))
	must(t, html.WriteReport(&file, html.Site{}, report, overview.GeneratedAt))
	lines := func(page string) string {
		_, list, _ := strings.Cut(page, `<section id="left-out"`)
		return fmt.Sprint(strings.Count(list, "<li "), regexp.MustCompile(`Not listed here[^<]*`).FindAllString(list, -1))
	}
	expect(t, lines(served.String()), "1000 [Not listed here: 202 more.]")
	expect(t, lines(file.String()), "1202 []")
}

func TestAGroupsDayListsARowThatWasInMaintenanceThroughoutLast(t *testing.T) {
	t.Parallel()
	store := storeWith(t,
		sampled("up node=planned", longAgo, 9*hour, minute, downBetween(-20*hour, -10*hour)),
		sampled("up node=failed", longAgo, 9*hour, minute, downBetween(-2*hour, -hour)))
	r := newReplica(t, store, nodesGroup(upQuery)).with(work(t, -25*hour, hour, "", "planned")).roundAt(2 * hour)
	names := regexp.MustCompile(`name=(\w+)`).FindAllString(r.part("/day?group=Nodes&day="+date(-1), "<main>", "</main>"), -1)
	expect(t, fmt.Sprint(slices.Compact(names)), "[name=failed name=planned]")
}
