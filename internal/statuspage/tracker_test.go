package statuspage

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/testbed"
	"github.com/cluster-health/cluster-health/internal/ui"
)

const (
	second, minute, hour = time.Second, time.Minute, time.Hour
	longAgo              = -48*hour + 30*second
)

func TestAFailureIsListedWithin90SecondsAndARecoveryWithin150(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	failsAt := func(n int) time.Duration { return 10*hour + time.Duration(n)*7*second }
	for n := range 20 {
		phase := time.Duration(n) * 13 * second % (30 * second)
		fleet = append(fleet, sampled(fmt.Sprintf("up node=%02d", n), 9*hour+phase, 11*hour, 30*second, downBetween(failsAt(n), failsAt(n)+6*minute)))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery))
	ids := map[string]bool{}
	jointIDs := map[string]bool{}
	for now := 10 * hour; now < 10*hour+12*minute; now += 20 * second {
		outages := r.roundAt(now).outages()
		for n, row := range r.rows() {
			isOpen := slices.ContainsFunc(outages, func(o jsonOutage) bool { return o.Name == row.Name && o.End == nil })
			since := now - failsAt(n)
			if isOpen != (row.Status != "operational") || isOpen != (row.Since != nil) ||
				!isOpen && since >= 90*second && since < 6*minute || isOpen && (since < 0 || since >= 6*minute+150*second) {
				t.Errorf("%s after its failure, a row is %s, and having an open outage is %v", since, row.Status, isOpen)
			}
		}
		for _, incident := range r.v2("incidents").Incidents {
			ids[incident.ID] = true
		}
		for _, entry := range r.feed() {
			jointIDs[entry.ID] = true
		}
	}
	if len(ids) != 1 || len(jointIDs) != 1 {
		t.Errorf("%d outages have had %d ids, and their one entry in the feed %d", len(fleet), len(ids), len(jointIDs))
	}
	expect(t, r.feedTitles(), "20 components (Nodes): outage")
	expect(t, r.roundAt(10*hour+15*minute).feedTitles(), "20 components (Nodes): outage of 10 min; 20 components (Nodes): outage")
}

func TestAReplicaThatFollowedEachMinuteAgreesWithANewOne(t *testing.T) {
	t.Parallel()
	store := storeWith(t,
		sampled("up node=across", longAgo, hour, minute, downBetween(-7*minute, 4*minute)),
		sampled("up node=fast", longAgo, hour, 15*second, downBetween(-3*minute-20*second, 9*minute+10*second)),
		sampled("up node=slow", longAgo, hour, 5*minute, downBetween(-12*minute, 13*minute)),
		sampled("up node=silent", longAgo, -2*minute, minute, downBetween(-9*minute, hour)),
		sampled("up node=joins", 3*minute+second, hour, minute, alwaysUp),
	)
	old := newReplica(t, store, nodesGroup(upQuery))
	for now := -15 * minute; now <= 30*minute; now += minute {
		old.roundAt(now)
		if fresh := newReplica(t, store, nodesGroup(upQuery)); now%(5*minute) == 0 {
			a := old.get("/api/outages")
			b := fresh.roundAt(now).get("/api/outages")
			if !bytes.Equal(a, b) {
				t.Errorf("at %s:\n%s\n%s", now, a, b)
			}
		}
	}
	expectToAgree(t, old, newReplica(t, store, nodesGroup(upQuery)).roundAt(30*minute))
	if got := old.outages(); len(got) != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestABackfillThatLeavesTheDayAsItWasIsSeenWithinAnHour(t *testing.T) {
	t.Parallel()
	down := downBetween(-24*hour, 0)
	store := storeWith(t, sampled("up node=a", longAgo, -14*hour, minute, down), sampled("up node=a", -12*hour+30*second, 9*hour, minute, down))
	old := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	if got := old.outages(); len(got) != 1 || got[0].DowntimeSecs != 22*3600 {
		t.Fatalf("got %+v", got)
	}
	must(t, store.Import(t.Context(), sampled("up node=a", -14*hour+30*second, -12*hour, minute, down)))
	var fresh *replica
	must(t, testbed.Poll(t.Context(), func() (bool, error) {
		fresh = newReplica(t, store, nodesGroup(upQuery)).roundAt(2 * hour)
		return fresh.outages()[0].DowntimeSecs == 24*3600, nil
	}))
	expectToAgree(t, old.roundAt(2*hour), fresh)
}

func TestStatesBecomeUnknownByTheClock(t *testing.T) {
	t.Parallel()
	r := newReplica(t, storeWith(t, sampled("up node=a", 0, 2*hour, minute, alwaysUp)), nodesGroup(upQuery)).roundAt(hour)
	for _, want := range []string{"operational", "operational", "unknown"} {
		r.now = r.now.Add(minute)
		r.publish()
		if r.rows()[0].Status != want {
			t.Errorf("at %s the row is %s", r.now, r.rows()[0].Status)
		}
	}
	if !bytes.Contains(r.get("/"), []byte("The current states could not be loaded.")) {
		t.Error("the page does not say why")
	}
}

func TestARowThatKeepsFailingDoesNotFlicker(t *testing.T) {
	t.Parallel()
	count := func(step float64, errorEach time.Duration) func(time.Duration) float64 {
		return func(at time.Duration) float64 { return step*float64(at/minute) - float64(at/errorEach) }
	}
	store := storeWith(t,
		// One of three probers fails, and each has its turn once in five minutes.
		sampled("up node=probed from=a", 30*second, 2*hour, 5*minute, alwaysUp),
		sampled("up node=probed from=b", 90*second, 2*hour, 5*minute, alwaysUp),
		sampled("up node=probed from=c", 210*second, 2*hour, 5*minute, downBetween(30*minute, 2*hour)),
		// One request in a hundred and twenty fails.
		sampled("all node=quiet", 30*second, 2*hour, minute, count(40, 9*hour)), sampled("ok node=quiet", 30*second, 2*hour, minute, count(40, 3*minute)),
	)
	requests := nodesGroup("sum by (node) (increase(ok[1d])) / sum by (node) (increase(all[1d]))")
	requests.Header = "Requests"
	r := newReplica(t, store, nodesGroup(upQuery), requests)
	for now := hour; now < hour+10*minute; now += minute {
		rows := r.roundAt(now).rows()
		if rows[0].Status != "degraded" || rows[1].Status != "degraded" || len(r.outages()) != 2 {
			t.Errorf("at %s: %+v, with %+v", now, rows, r.outages())
		}
	}
}

func TestOutagesAreFoundWhateverTheQueryAndTheNames(t *testing.T) {
	t.Parallel()
	names := []string{"a.b", "a|b", `"\`, "(", "\n", "büro", strings.Repeat("x", 4000), strings.Repeat("y", 4000), strings.Repeat("(", 4000), strings.Repeat("[", 4000)}
	fleet := []testbed.Series{sampled("up node=a.b pod=first", -24*hour+30*second, -23*hour, minute, alwaysUp)}
	for i, name := range names {
		fleet = append(fleet, sampled("up node="+name, longAgo, 2*hour, minute, downBetween(-10*hour, -10*hour+time.Duration(i+1)*5*minute)))
		fleet = append(fleet, sampled(fmt.Sprint("up node=a", i), longAgo, 2*hour, 5*minute, alwaysUp))
	}
	store := storeWith(t, fleet...)
	own := nodesGroup("sum by (node) (sum_over_time(up[1d])) / 1440")
	own.IsShortenable = false
	own.Current = "avg by (node) (avg_over_time(up[5m])) # its own"
	for _, group := range []collect.Group{
		nodesGroup(upQuery), own,
		nodesGroup("max by (node) (avg_over_time(up[1d]))"), // The first pod makes the day of a.b read 1.
		nodesGroup(`avg by (host) (label_replace(avg_over_time(up[1d]), "host", "$1", "node", "(?s)(.*)"))`),
	} {
		r := newReplica(t, store, group).roundAt(hour)
		outages := r.outages()
		for i, name := range names {
			if !slices.ContainsFunc(outages, func(o jsonOutage) bool { return o.Name == name && o.DowntimeSecs == 300*(i+1) }) || len(outages) != len(names) {
				t.Errorf("%s: %.20q has no outage of its length, among %d", group.Query, name, len(outages))
			}
		}
		if rows := r.rows(); rows[slices.IndexFunc(rows, func(row jsonRow) bool { return row.Name == "a.b" })].Availability == 1 {
			t.Errorf("%s: 100%% beside an outage", group.Query)
		}
	}
}

func TestAStaleGroupsDaysStayOnTheirDates(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 26*hour, minute, alwaysUp), sampled("other node=b", longAgo, 26*hour, minute, downBetween(-12*hour, 0)))
	other := nodesGroup("avg by (node) (avg_over_time(other[1d]))")
	other.Header = "Other"
	r := newReplica(t, store, nodesGroup(upQuery), other).roundAt(23 * hour)
	r.reject = "other"
	row := r.roundAt(25 * hour).rows()[1]
	if row.Status != "unknown" || *row.Values[0] != 0.5 || row.Values[1] != nil || bytes.Contains(r.get("/api/status"), []byte(`"retired":true`)) {
		t.Errorf("got %s", r.get("/api/status"))
	}
}

func TestGroupsShareMaxSeries(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 2*hour, minute, alwaysUp), sampled("other node=b", longAgo, 2*hour, minute, alwaysUp))
	other := nodesGroup("avg by (node) (avg_over_time(other[1d]))")
	other.Header = "Other"
	r := newReplica(t, store, nodesGroup(upQuery), other)
	r.limitSeries(1)
	r.reject = "other"
	r.roundAt(hour).reject = ""
	if rows := r.roundAt(hour + minute).rows(); len(rows) != 1 || rows[0].Status != "operational" {
		t.Errorf("got %+v", rows)
	}

	// A group keeps what it has, whatever the others have.
	r.limitSeries(2)
	r.roundAt(hour + 2*minute).limitSeries(1)
	if rows := r.roundAt(hour + 3*minute).rows(); len(rows) != 2 || rows[0].Status != "operational" || rows[1].Status != "operational" {
		t.Errorf("got %+v", rows)
	}
}

func TestAnOutageThatHasOnlyEasedStaysOpen(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", 30*second, 4*hour, minute, func(at time.Duration) float64 {
		return min(downBetween(hour, hour+10*minute)(at), 1-0.002*(1-downBetween(hour, 4*hour)(at)))
	}))
	own := nodesGroup(upQuery)
	long := nodesGroup(upQuery)
	longer := nodesGroup(upQuery)
	own.Header = "Own"
	own.Current = "avg by (node) (avg_over_time(up[5m]))"
	long.Header = "Long"
	long.Window = hour
	longer.Header = "Longer"
	longer.Window = 2 * hour
	r := newReplica(t, store, nodesGroup(upQuery), own, long, longer)
	for now := hour + 10*minute; now < hour+25*minute; now += minute {
		if got := r.roundAt(now).outages(); len(got) != 4 || slices.ContainsFunc(got, func(o jsonOutage) bool { return o.End != nil }) {
			t.Errorf("at %s: %s", now, r.get("/api/outages"))
		}
	}
}

func TestAnOpenOutageIsPublishedWhicheverOtherQueryFails(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 3*hour, minute, downBetween(hour, 3*hour)))
	isDaily := func(form url.Values) bool { return form.Get("step") == "86400" }
	isPast := func(form url.Values) bool {
		return !isDaily(form) && secs(form, "start") < midnight().Add(90*minute).Unix()
	}
	for want, rejects := range map[string]func(url.Values) bool{"01:00 UTC.": isDaily, "01:50 UTC or earlier.": isPast} {
		r := newReplica(t, store, nodesGroup(upQuery))
		r.rejects = rejects
		if feed := r.roundAt(2 * hour).get("/feed.atom"); r.rows()[0].Status != "down" || !bytes.Contains(feed, []byte(want)) {
			t.Errorf("want %s; the row is %s, and the feed is %s", want, r.rows()[0].Status, feed)
		}
	}
}

func TestTodayDoesNotCountALowCounterFromZero(t *testing.T) {
	t.Parallel()
	requests := func(from time.Duration) func(time.Duration) float64 {
		return func(at time.Duration) float64 { return 100 * float64(max(at-from, 0)/minute) }
	}
	// The row was down until half an hour before midnight, so only its count of good requests is low. Its last sample of that day is at 23:50.
	var counters []testbed.Series
	for labels, count := range map[string]func(time.Duration) float64{"all node=a": requests(-10 * hour), "ok node=a": requests(-30 * minute)} {
		counters = append(counters, sampled(labels, -9*hour, -9*minute, 5*minute, count), sampled(labels, minute, 2*hour, 5*minute, count))
	}
	store := storeWith(t, counters...)
	r := newReplica(t, store, nodesGroup("sum by (node) (increase(ok[1d])) / sum by (node) (increase(all[1d]))"))
	if got := r.roundAt(2 * hour).rows()[0].Today; got != 1 {
		t.Errorf("today is %v", got)
	}
}

func TestTheDailyQueryRunsInTheRoundNearestToItsTime(t *testing.T) {
	t.Parallel()
	group := nodesGroup(upQuery)
	group.IsShortenable = false // so it has no other query
	r := newReplica(t, storeWith(t, sampled("up node=a", longAgo, 25*hour, minute, alwaysUp)), group)
	for _, c := range []struct {
		at      time.Duration
		reject  string
		queries int
	}{
		{at: hour + second, queries: 1},
		{at: hour + 9*minute},
		{at: hour + 10*minute, queries: 1},
		{at: hour + 20*minute, reject: "up", queries: 1},
		{at: hour + 21*minute, queries: 1}, // at once after a failure
		{at: hour + 22*minute},
		{at: 24*hour - minute, queries: 1},
		{at: 24 * hour, queries: 1}, // a new day
	} {
		r.reject = c.reject
		r.roundAt(c.at)
		isStale := bytes.Contains(r.get("/api/status"), []byte(`"stale":true`))
		history := slices.DeleteFunc(r.asked, func(form url.Values) bool { return secs(form, "end") != snapshot.Midnight(r.now).Unix() })
		if len(history) != c.queries || isStale != (c.reject != "") {
			t.Errorf("%+v: %d queries, and stale is %v", c, len(history), isStale)
		}
	}
}

func TestAPreparedReloadNeedsNoStoreToShow(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 2*hour, minute, alwaysUp), sampled("other node=b", longAgo, 2*hour, minute, alwaysUp))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	apply, err := r.PrepareReload(t.Context(), []collect.Group{nodesGroup("avg by (node) (avg_over_time(other[1d]))")}, ui.Brand{})
	must(t, err)
	r.asked = nil
	apply()
	r.publish()
	rows := r.rows()
	if len(r.asked) > 0 || len(rows) != 1 || rows[0].Name != "b" || rows[0].Values[1] == nil {
		t.Errorf("after %d more queries, the rows are %+v", len(r.asked), rows)
	}
}
