package statuspage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
	"github.com/cluster-health/cluster-health/internal/ui"
)

const day = snapshot.Day

func newDatabase(t testing.TB) database.Location {
	location, err := database.ParseLocation(testbed.Database(t))
	must(t, err)
	return location
}

// newKeptReplica returns a page of five days that has a database, and has not opened it yet.
func newKeptReplica(t testing.TB, store *testbed.Store, location database.Location, groups ...collect.Group) *replica {
	r := newReplicaWith(t, store, func(o *Options) {
		o.Days = 5
		o.HistoryDays = 30
		o.Database = location
	}, groups...)
	t.Cleanup(r.keeper.Close)
	return r
}

// noStore returns a store that is down.
func noStore() *testbed.Store { return &testbed.Store{URL: "http://127.0.0.1:0"} }

func (r *replica) syncAt(at time.Duration) *replica {
	r.t.Helper()
	r.now = midnight().Add(at)
	must(r.t, r.keeper.Sync(r.t.Context()))
	r.publish()
	return r
}

// keptAt runs a round, with the database read before it and written after it.
func (r *replica) keptAt(at time.Duration) *replica {
	r.t.Helper()
	return r.syncAt(at).roundAt(at).syncAt(at)
}

// past returns what the page says of each row's days, and its outages.
func (r *replica) past() string {
	rows := join(r.rows(), func(row jsonRow) string {
		values, _ := json.Marshal(row.Values)
		return fmt.Sprintf("%s %s %v of %d", row.Name, values, lost(row), row.ObservedSecs)
	})
	return rows + "; " + join(r.outages(), func(o jsonOutage) string {
		return fmt.Sprint(o.Name, " ", o.Start.Sub(midnight()), " ", o.DowntimeSecs, " ", o.End == nil)
	})
}

// losses returns the seconds that each row has lost.
func (r *replica) losses() string {
	return join(r.rows(), func(row jsonRow) string { return fmt.Sprint(row.Name, " ", lost(row)) })
}

func (r *replica) queriesBefore(at time.Duration) int {
	return len(slices.DeleteFunc(slices.Clone(r.asked), func(form url.Values) bool {
		isHistory := form.Get("step") == "86400" && secs(form, "end") == snapshot.Midnight(r.now).Unix()
		return isHistory || secs(form, "start") >= midnight().Add(at).Unix()
	}))
}

func (r *replica) reload(groups ...collect.Group) *replica {
	apply, err := r.PrepareReload(r.t.Context(), groups, ui.Brand{})
	must(r.t, err)
	apply()
	r.publish()
	return r
}

// twoRows returns the samples of a period. a is down for an hour three days ago, and from 09:00 today. b is for 10 min four days ago.
func twoRows(from, to time.Duration) []testbed.Series {
	a := func(at time.Duration) float64 {
		return min(downBetween(-70*hour, -69*hour)(at), downBetween(9*hour, day)(at))
	}
	return []testbed.Series{
		sampled("up node=a", from+30*second, to, minute, a),
		sampled("up node=b", from+30*second, to, minute, downBetween(-90*hour, -90*hour+10*minute)),
	}
}

func TestKeptPageComesBackWithoutTheStore(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	store := storeWith(t, twoRows(-6*day, 11*hour)...)
	upgrade := work(t, -90*hour, -89*hour, "", "b")
	first := newKeptReplica(t, store, location, nodesGroup(upQuery)).with(upgrade).keptAt(9*hour + 30*minute).keptAt(10 * hour)
	expect(t, first.losses(), "a 7200; b 0")

	for _, at := range []time.Duration{10*hour + minute, 2 * day} {
		again := newKeptReplica(t, noStore(), location, nodesGroup(upQuery)).with(upgrade).syncAt(at)
		expect(t, again.past(), first.past())
		expect(t, again.feedTitles(), first.feedTitles())
		expect(t, again.overall(), "unknown///0")
		again.expectOnPage("There has been no new data since", "end unknown")
		expect(t, bytes.Contains(again.get("/"), []byte("some outages may be missing")), true)
	}

	again := newKeptReplica(t, store, location, nodesGroup(upQuery)).with(upgrade).keptAt(10*hour + 20*minute)
	expect(t, again.queriesBefore(9*hour), 0)
	expectToAgree(t, again, first.keptAt(10*hour+20*minute))
}

func TestKeptDaysStayWhenTheStoreLosesThem(t *testing.T) {
	t.Parallel()
	historyAlone := nodesGroup("sum by (node) (sum_over_time(up[1d])) / 1440")
	historyAlone.IsShortenable = false
	groups := []collect.Group{
		nodesGroup(upQuery),
		nodesGroup(upQuery + " default 0"),
		nodesGroup(`avg by (node) (avg_over_time(up{node="a"}[1d])) or label_set(vector(0), "node", "a")`),
		historyAlone,
	}
	whole := storeWith(t, twoRows(-70*day, 11*hour)...)
	stores := map[string]*testbed.Store{
		"retention":          storeWith(t, twoRows(-60*hour, 11*hour)...),
		"an old backup":      storeWith(t, slices.Concat(twoRows(-70*day, -71*hour), twoRows(10*hour, 11*hour))...),
		"yesterday's backup": storeWith(t, slices.Concat(twoRows(-70*day, -22*hour), twoRows(8*hour, 11*hour))...),
		"a few hours":        storeWith(t, slices.Concat(twoRows(-70*day, -44*hour), twoRows(-41*hour, 11*hour))...),
	}
	for _, group := range groups {
		location := newDatabase(t)
		first := newKeptReplica(t, whole, location, group).keptAt(10 * hour).keptAt(10*hour + 30*minute)
		for name, store := range stores {
			got := newKeptReplica(t, store, location, group).keptAt(10*hour + 20*minute).keptAt(10*hour + 30*minute)
			expect(t, name+group.Query+got.past(), name+group.Query+first.past())
		}

		// Forgetting a row has its days read again.
		other := newKeptReplica(t, stores["retention"], location, group).syncAt(10*hour + 30*minute)
		must(t, other.keeper.DB().Forget(t.Context(), database.Selection{Row: "c"}, map[string][]int64{"Nodes": {midnight().Add(-3 * day).Unix(), midnight().Add(-4 * day).Unix()}}))
		expect(t, other.keptAt(10*hour+30*minute).past(), first.past())

		// One that has read the store while the database was away must not save its part of a day over the whole.
		late := newKeptReplica(t, stores["retention"], location, group).roundAt(10*hour + 30*minute)
		expect(t, late.syncAt(10*hour+30*minute).past(), first.past())
		expect(t, newKeptReplica(t, noStore(), location, group).syncAt(11*hour).past(), first.past())
	}
}

func TestKeptDaysOutliveAClockThatIsWrongForAWhile(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	want := newKeptReplica(t, storeWith(t, twoRows(-6*day, 11*hour)...), location, nodesGroup(upQuery)).keptAt(10 * hour).past()
	r := newKeptReplica(t, storeWith(t, twoRows(0, 11*hour)...), location, nodesGroup(upQuery)).keptAt(10 * hour)
	r.keptAt(200 * day)
	expect(t, r.roundAt(10*hour).syncAt(10*hour).past(), want)
	expect(t, newKeptReplica(t, noStore(), location, nodesGroup(upQuery)).syncAt(11*hour).past(), want)
}

func TestKeptDaysTakeABackfill(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	samples := twoRows(-6*day, 11*hour)
	group := nodesGroup("min by (node) (avg_over_time(up[1d]))")
	newKeptReplica(t, storeWith(t, samples...), location, group).keptAt(8 * hour)
	filled := storeWith(t, append(samples, sampled("up node=b from=elsewhere", -40*hour+30*second, -38*hour, minute, downBetween(-40*hour, 0)))...)
	got := newKeptReplica(t, filled, location, group).keptAt(8*hour + minute)
	expect(t, got.losses(), "a 3600; b 7800")
	expect(t, got.queriesBefore(7*hour), 1)
	expectToAgree(t, got, newKeptReplica(t, filled, newDatabase(t), group).keptAt(8*hour+minute))
	expect(t, newKeptReplica(t, noStore(), location, group).syncAt(9*hour).past(), got.past())
}

func TestKeptDaysAndAnotherQuery(t *testing.T) {
	t.Parallel()
	// The new query has no b. For a, it has an outage and a gap two days ago, and only half of the day before that.
	probes := func(from, to time.Duration) testbed.Series {
		return sampled("probe node=a", from+30*second, to, minute, downBetween(-30*hour, -30*hour+5*minute))
	}
	store := storeWith(t, append(twoRows(-6*day, 11*hour), probes(-60*hour, -40*hour), probes(-39*hour, 11*hour))...)
	group := nodesGroup("avg by (node) (avg_over_time(probe[1d]))")
	for _, isReload := range []bool{false, true} {
		location := newDatabase(t)
		r := newKeptReplica(t, store, location, nodesGroup(upQuery)).keptAt(8 * hour)
		if isReload {
			expect(t, r.reload(group).losses(), "a 3600")
		} else {
			r = newKeptReplica(t, store, location, group)
		}
		expect(t, r.keptAt(8*hour+minute).losses(), "a 3900")
		expect(t, r.rows()[0].ObservedSecs, int((5*day+7*hour+minute)/second))
		month := "/api/report?month=" + midnight().Add(-90*hour).Format("2006-01")
		expect(t, bytes.Contains(r.get(month), []byte(`"name":"b"`)), false)
		expect(t, newKeptReplica(t, noStore(), location, group).syncAt(9*hour).losses(), "a 3900")

		listing := group
		listing.Display.Rows = []status.Listing{{Name: "b"}, {Name: "a", Hide: true}}
		expect(t, newKeptReplica(t, noStore(), location, listing).syncAt(9*hour).losses(), "b 600")
	}
}

func TestKeptRowsLeaveThePageWhateverNarrowsTheQuery(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	first := nodesGroup(`avg by (node) (avg_over_time(up{node!~"x | b"}[1d]))`)
	newKeptReplica(t, storeWith(t, twoRows(-6*day, 11*hour)...), location, first).keptAt(8 * hour)
	filtered := first
	filtered.Filter = "extra_label=node%3Da"
	onlyA := storeWith(t, twoRows(-6*day, 11*hour)[0])
	for _, group := range []collect.Group{nodesGroup(strings.ReplaceAll(first.Query, " | ", "|")), filtered} {
		expect(t, newKeptReplica(t, onlyA, location, group).keptAt(8*hour).losses(), "a 3600")
	}
}

func TestKeptRowsThatAreForgottenAreNotWrittenBack(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	r := newKeptReplica(t, storeWith(t, twoRows(-6*day, 11*hour)...), location, nodesGroup(upQuery)).keptAt(8 * hour)
	forget := func(selection database.Selection) {
		found, err := r.keeper.DB().Find(t.Context(), selection)
		must(t, err)
		must(t, r.keeper.DB().Forget(t.Context(), selection, found))
	}
	before := r.past()
	forget(database.Selection{Days: timeline.Period{To: midnight().Add(-2 * day).Unix()}})
	expect(t, r.syncAt(8*hour).losses(), "a 0; b 0")
	expect(t, r.rows()[0].Status, "operational")
	expect(t, r.keptAt(8*hour).past(), before) // The store still has them.

	onlyA := nodesGroup(`avg by (node) (avg_over_time(up{node="a"}[1d]))`)
	r.reload(onlyA).keptAt(8*hour + minute)
	r.roundAt(8*hour + 2*minute)
	b := database.Selection{Row: "b", Days: timeline.Always()}
	forget(b)
	expect(t, r.keptAt(8*hour+3*minute).losses(), "a 3600")
	found, err := r.keeper.DB().Find(t.Context(), b)
	must(t, err)
	expect(t, len(found), 0)
}

func TestKeptReplicasSettleEvenWithDifferentGroups(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	store := storeWith(t, twoRows(-6*day, 11*hour)...)
	edited := nodesGroup(`avg by (node) (avg_over_time(up{node="a"}[1d]))`)
	edited.Target = 0.99
	old := newKeptReplica(t, store, location, nodesGroup(upQuery)).keptAt(8 * hour)
	next := newKeptReplica(t, store, location, edited).keptAt(8 * hour).keptAt(8*hour + 10*minute)
	for at := 8*hour + 11*minute; at < 8*hour+14*minute; at += minute {
		expect(t, old.keptAt(at).losses(), "a 3600; b 600")
		expect(t, next.keptAt(at).losses(), "a 3600")
		expect(t, next.queriesBefore(7*hour), 0)
	}
	before, err := old.keeper.DB().State(t.Context())
	must(t, err)
	old.syncAt(8*hour + 14*minute)
	next.syncAt(8*hour + 14*minute)
	after, err := old.keeper.DB().State(t.Context())
	must(t, err)
	expect(t, after, before)
}

func TestAGroupsTitleStandsForItsHeaderWherePeopleRead(t *testing.T) {
	t.Parallel()
	group := nodesGroup(upQuery)
	group.Display.Title = "Machines <&>"
	r := newReplica(t, storeWith(t, twoRows(-3*day, 11*hour)...), group).with(work(t, hour, 2*hour, "", "b")).roundAt(10 * hour)
	keys := strings.NewReplacer("group=Nodes", "", "childNodes", "")
	today := "&day=" + midnight().Format(time.DateOnly)
	for _, path := range []string{"/", "/?q=machines", "/row?group=Nodes&name=a", "/day?group=Nodes" + today, "/feed.atom", "/badge.svg?group=Nodes", "/api/v2/summary.json"} {
		text := keys.Replace(string(r.get(path)))
		if !strings.Contains(text, "Machines") || strings.Contains(text, "Nodes") || strings.Contains(text, "<&>") {
			t.Errorf("%s lacks the title, or has the header", path)
		}
	}
}

func TestThePageShowsMoreDaysThanOneQueryCovers(t *testing.T) {
	t.Parallel()
	store := storeWith(t, twoRows(-6*day, 11*hour)...)
	r := newReplicaWith(t, store, func(o *Options) { o.Days = 5 }, nodesGroup(upQuery)).roundAt(10 * hour)
	expect(t, r.past(), newKeptReplica(t, store, newDatabase(t), nodesGroup(upQuery)).keptAt(10*hour).past())
	expect(t, len(r.rows()[0].Values), 5)
	expect(t, slices.ContainsFunc(r.asked, func(form url.Values) bool { return secs(form, "end")-secs(form, "start") > 2*snapshot.DaySecs }), false)
}
