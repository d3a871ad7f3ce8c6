package statuspage

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func groupWith(header, metric string, display status.Display) collect.Group {
	group := nodesGroup(strings.Replace(upQuery, "up", metric, 1))
	group.Header = header
	group.Display = display
	return group
}

func (r *replica) titlesOnPage() string {
	rows := regexp.MustCompile(`<li class="row \w+" data-item>.*?<bdi>(.*?)</bdi>`).FindAllStringSubmatch(string(r.get("/")), -1)
	return join(rows, func(match []string) string { return match[1] })
}

func TestListedRows(t *testing.T) {
	t.Parallel()
	slightly := func(at time.Duration) float64 { return max(downBetween(-5*hour, 20*hour)(at), 0.995) }
	store := storeWith(t,
		sampled("up node=a", longAgo, 9*hour, minute, alwaysUp), sampled("up node=z", longAgo, 9*hour, minute, downBetween(hour, 9*hour)),
		sampled("up node=secret", longAgo, 9*hour, minute, downBetween(hour, 9*hour)), sampled("up node=gone", longAgo, -40*hour, minute, alwaysUp),
		sampled("up node=lax", longAgo, 9*hour, minute, slightly),
		sampled("up node=strict", longAgo, 9*hour, minute, func(at time.Duration) float64 { return max(downBetween(-15*hour, -5*hour)(at), 0.9995) }),
	)
	r := newReplica(t, store, groupWith("Nodes", "up", status.Display{Description: "<i>Ours</i>", Rows: []status.Listing{
		{Name: "strict", Title: "<b>Strict</b>", Target: 0.9999, Link: "https://example.com/?a&b"}, {Name: "secret", Title: "Vault", Hide: true},
		{Name: "never", Description: "Soon"}, {Name: "gone"}, {Name: "lax", Target: 0.99},
	}})).roundAt(2 * hour)
	r.with(notices.Notice{ID: "n", Title: "N", Affects: []notices.Target{{Group: "Nodes", Name: "secret"}}, Updates: []notices.Update{{At: midnight().Unix()}}})

	expect(t, join(r.rows(), func(row jsonRow) string {
		return fmt.Sprint(row.Name, " ", row.Title, " ", row.Status, " ", row.Retired)
	}),
		"strict <b>Strict</b> operational false; never never unknown false; gone gone unknown false; lax lax operational false; a a operational false; z z down false")
	expect(t, r.titlesOnPage(), "&lt;b&gt;Strict&lt;/b&gt;; never; gone; lax; z; a")
	expect(t, r.feedTitles(), "z (Nodes): outage; N: Investigating; <b>Strict</b> (Nodes): 18 s of downtime; <b>Strict</b> (Nodes): outage")
	r.expectOnPage("&lt;i&gt;Ours&lt;/i&gt;", `href="https://example.com/?a&amp;b"`, "Soon", "target 99.99%", "name=strict")
	for path := range r.current.Load().documents {
		if body := r.get(path); bytes.Contains(body, []byte("secret")) || bytes.Contains(body, []byte("Vault")) {
			t.Errorf("%s has the hidden row", path)
		}
	}
	expect(t, string(r.get("/badge.svg?group=Nodes&name=secret")), `{"error":"no such group or row"}`)
}

func TestANoticeNeverNamesAHiddenRow(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, alwaysUp), sampled("up node=secret", longAgo, 9*hour, minute, alwaysUp))
	hiding := status.Display{Rows: []status.Listing{{Name: "secret", Hide: true}}}
	incident := notices.Notice{ID: "n", Title: "Errors", Affects: []notices.Target{{Group: "Nodes", Name: "secret"}}, Updates: []notices.Update{{At: midnight().Unix()}}}
	upgrade := work(t, 0, 2*hour, "", "secret")
	upgrade.ID = "upgrade"
	for change, groups := range map[string][]collect.Group{
		"none":              {groupWith("Nodes", "up", hiding)},
		"a new header":      {groupWith("Hosts", "up", hiding)},
		"the row has moved": {groupWith("Nodes", `up{node="a"}`, status.Display{}), groupWith("Internal", "up", hiding)},
		"the group is gone": {groupWith("Others", `up{node="a"}`, status.Display{})},
	} {
		r := newReplica(t, store, groups...).roundAt(hour).with(incident, upgrade)
		for path := range r.current.Load().documents {
			if bytes.Contains(r.get(path), []byte("secret")) {
				t.Errorf("with the change %q, %s has the hidden row", change, path)
			}
		}
		expect(t, r.overall(), "operational/none/All systems operational/1")
		expect(t, len(r.v2("incidents").Incidents[0].Components), 0)
	}

	unasked := newReplica(t, store, groupWith("Nodes", "up", hiding))
	unasked.now = midnight().Add(hour)
	unasked.with(upgrade).expectOnPage("<h2>No data yet</h2>")
	expect(t, string(unasked.get("/api/notices")), `{"notices":[]}`)

	shownElsewhere := newReplica(t, store, groupWith("Nodes", "up", status.Display{}), groupWith("Internal", "up", hiding))
	shownElsewhere.roundAt(hour).with(upgrade).expectOnPage("Affects: <bdi>secret (Nodes)</bdi>")
}

func TestARowGoesOnWhenItsTokenIsChanged(t *testing.T) {
	t.Parallel()
	const masked = "https://***@shop.example/?token=***"
	value := func(at time.Duration) float64 {
		return min(downBetween(-30*hour, -29*hour)(at), downBetween(hour, 9*hour)(at))
	}
	store := storeWith(t,
		sampled("up node=a", longAgo, 9*hour, minute, value),
		sampled("up node=b", longAgo, 9*hour, minute, alwaysUp),
		sampled("up node=c", longAgo, 9*hour, minute, alwaysUp),
		sampled("up node=d", longAgo, 9*hour, minute, alwaysUp),
		sampled("up node=https://u:pw@shop.example/?token=old", longAgo, longAgo+40*hour, minute, value),
		sampled("up node=https://u:pw@shop.example/?token=new", longAgo+40*hour, 9*hour, minute, value),
	)
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(2 * hour)
	describe := func(row jsonRow) string {
		outages := slices.DeleteFunc(r.outages(), func(o jsonOutage) bool { return o.Name != row.Name })
		return fmt.Sprint(row.Status, " ", lost(row), " ", join(outages, func(o jsonOutage) string { return fmt.Sprint(o.DowntimeSecs) }))
	}
	rows := r.rows()
	expect(t, join(rows, func(row jsonRow) string { return row.Name }), "a; b; c; d; "+masked)
	expect(t, describe(rows[4]), describe(rows[0]))
	expect(t, len(r.outages()), 4)
}

func TestTheDayOnWhichATokenIsChangedLosesOnlyItsDowntime(t *testing.T) {
	t.Parallel()
	// A wrong token is probed for the last ten minutes of yesterday's first hour, and of today's.
	probe := func(token string, from, to time.Duration, value float64) testbed.Series {
		return sampled("up node=h/?token="+token, from, to, minute, func(time.Duration) float64 { return value })
	}
	store := storeWith(t,
		probe("first", -50*hour, -23*hour-10*minute, 1),
		probe("wrong", -23*hour-10*minute, -23*hour, 0),
		probe("second", -23*hour, 50*minute, 1),
		probe("bad", 50*minute, hour, 0),
		probe("third", hour, 9*hour, 1),
	)
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(2 * hour)
	row := r.rows()[0]
	expect(t, fmt.Sprintf("%.0f s; today %.4f", lost(row), row.Today), "1200 s; today 0.9167")
	r.expectOnPage(dayName(-1) + ": 99.30%, down 10 min")
}

func TestWhatCountsForTheHeadline(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=host-1", longAgo, 9*hour, minute, downBetween(0, 9*hour)),
		sampled("probe node=host-1", longAgo, 4*hour, minute, func(at time.Duration) float64 {
			return min(downBetween(hour, hour+2*minute)(at), downBetween(2*hour, 3*hour)(at))
		}))
	nodes := groupWith("Nodes", "up", status.Display{IsBackground: true})
	services := groupWith("Services", "probe", status.Display{MinOutage: 3 * minute})
	const brief = "operational/none/No lasting problems/0"
	const allClear = "operational/none/All systems operational/0"
	expect(t, newReplica(t, store, nodes).roundAt(hour).overall(), allClear)
	expect(t, newReplica(t, store, nodes, groupWith("Services", "absent", status.Display{})).roundAt(hour).overall(), "unknown///0")

	r := newReplica(t, store, nodes, services).roundAt(30 * minute)
	expect(t, r.overall(), allClear)
	parents := map[string]string{}
	for _, c := range r.v2("components").Components {
		parents[c.ID] = c.Name
	}
	expect(t, join(r.v2("components").Components, func(c v2Entry) string {
		return fmt.Sprint(parents[c.GroupID], "/", c.Name, " ", c.Status, " ", c.Group)
	}),
		"Nodes/host-1 major_outage false; Services/host-1 operational false; /Nodes major_outage true; /Services operational true")

	for _, step := range []struct {
		at          time.Duration
		state, page string
	}{{hour + 2*minute, "down", brief}, {2*hour + 2*minute, "down", brief}, {2*hour + 3*minute, "down", "down/critical/Outage in progress/1"}, {4 * hour, "operational", allClear}} {
		expect(t, r.roundAt(step.at).overall(), step.page)
		expect(t, r.rows()[0].Status+" "+r.rows()[1].Status, "down "+step.state)
	}
	expect(t, fmt.Sprint(len(r.outages()), lost(r.rows()[1]), len(r.v2("incidents").Incidents)), "3 3720 1")
	expect(t, r.feedTitles(), "host-1 (Services): 1 h of downtime; host-1 (Services): outage")
}

func TestNoticesRaiseTheHeadlineAndNeverLowerIt(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(2*hour, 9*hour)), sampled("up node=b", longAgo, 9*hour, minute, alwaysUp))
	unasked := newReplica(t, store, nodesGroup(upQuery))
	healthy := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	down := newReplica(t, store, nodesGroup(upQuery)).roundAt(3 * hour)
	unasked.now = healthy.now
	for impact, want := range map[notices.Impact][3]string{
		notices.None:     {"/unknown/No data yet/1", "operational/none/All systems operational/1", "down/major/Outage in progress/2"},
		notices.Minor:    {"/minor/Degraded service/1", "degraded/minor/Degraded service/1", "down/major/Outage in progress/2"},
		notices.Major:    {"/major/Outage in progress/1", "down/major/Outage in progress/1", "down/major/Outage in progress/2"},
		notices.Critical: {"/critical/Major outage in progress/1", "down/critical/Major outage in progress/1", "down/critical/Major outage in progress/2"},
	} {
		notice := notices.Notice{ID: "a b", Title: "<Errors>", Impact: impact, Updates: []notices.Update{{At: midnight().Unix(), Status: notices.Monitoring}}}
		expect(t, [3]string{unasked.with(notice).overall(), healthy.with(notice).overall(), down.with(notice).overall()}, want)
	}
	down.expectOnPage(`<article id="notice-a~20b"`, `<a href="incidents/a~20b" dir="auto">&lt;Errors&gt;</a>`)
	expect(t, unasked.with(work(t, 0, 2*hour, "")).overall(), "/maintenance/Maintenance in progress/0")
	expect(t, unasked.with().v2("incidents/unresolved").Error, "status data unavailable")
}

func TestNoAllClearWhileANoticeMayBeMissing(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(2*hour, 9*hour)))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	r.SetNotices(notices.List{IsIncomplete: true})
	expect(t, r.overall(), "unknown/unknown/Current state unknown/0")
	expect(t, r.v2("incidents/unresolved").Error, "status data unavailable")
	expect(t, string(r.get("/api/notices")), `{"notices":[],"incomplete":true}`)
	r.expectOnPage(">Some notices cannot be shown")
	r.expectIn("/report", "planned downtime may count as unplanned")
	expect(t, bytes.Contains(r.get("/badge.svg"), []byte("unknown")), true)
	expect(t, bytes.Contains(r.get("/row?group=Nodes&name=a"), []byte(">Some notices cannot be shown")), true)

	expect(t, r.with().overall(), "operational/none/All systems operational/0")
	r.SetNotices(notices.List{IsIncomplete: true})
	expect(t, r.roundAt(3*hour).overall(), "down/critical/Outage in progress/1")
}

func TestAnUpdateShowsAtItsTimeWithoutARound(t *testing.T) {
	t.Parallel()
	r := newReplica(t, &testbed.Store{URL: "http://127.0.0.1:0"}, nodesGroup(upQuery))
	r.now = midnight()
	r.with(notices.Notice{ID: "n", Title: "Errors", Updates: []notices.Update{{At: r.now.Unix()}, {At: r.now.Unix() + 60, Status: notices.Resolved, Text: notices.Text{HTML: "<p><em>Fixed</em></p>"}}}})
	first := r.feed()
	r.now = r.now.Add(minute)
	r.publish()
	expect(t, r.feedTitles(), "Errors: Resolved; Errors: Investigating")
	expect(t, r.feed()[1], first[0])
	expect(t, r.feed()[0].Content, "<p><em>Fixed</em></p>")
}

func TestOnlyMoreThanTenRowsThatFailTogetherAreOneEntry(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	for n := range 12 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 9*hour, minute, func(at time.Duration) float64 {
			shift := time.Duration(n) * 20 * second
			return min(max(downBetween(hour+shift, 2*hour)(at), float64(n/11)), max(downBetween(3*hour, 4*hour)(at), float64(n/10)))
		}))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)).roundAt(5 * hour)
	if feed := r.feed(); len(feed) != 22 || feed[20].Title != "11 components (Nodes): outage of 1 h" || len(r.outages()) != 21 {
		t.Errorf("%d outages give: %s", len(r.outages()), r.feedTitles())
	}
	incidents := r.v2("incidents").Incidents
	expect(t, fmt.Sprint(len(incidents), " ", incidents[10].Name, " ", incidents[10].Impact, " ", len(incidents[10].Components)), "11 11 components (Nodes): outage of 1 h major 11")
}

func TestManyNoticesLeaveThePageAndTheListsBounded(t *testing.T) {
	t.Parallel()
	overview := fleet(499, 30, 0.99)
	now := overview.GeneratedAt.Unix()
	list := []notices.Notice{{ID: "oldest", Title: "Still open", Updates: []notices.Update{{At: now - 400*snapshot.DaySecs}}}}
	for n := range int64(300) {
		list = append(list, notices.Notice{ID: fmt.Sprint(n), Title: "Past", Updates: []notices.Update{{At: now - n*snapshot.DaySecs, Status: notices.Resolved}}})
	}
	overview.Notices = notices.BoardAt(list, 0, now)
	r := newReplica(t, &testbed.Store{URL: "http://127.0.0.1:0"})
	page, err := testSite(t).render(overview, nil)
	must(t, err)
	r.current.Store(page)
	incidents := r.v2("incidents").Incidents
	expect(t, fmt.Sprint(bytes.Count(r.get("/"), []byte("<article")), len(r.feed()), len(incidents), len(incidents[0].Components), " ", incidents[49].Name), "31 101 50 1 Still open")
	expect(t, bytes.Count(r.get("/api/notices"), []byte(`"id"`)), 301)
}
