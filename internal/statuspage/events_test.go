package statuspage

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// listener collects what would be sent, round by round.
type listener struct {
	*replica
	told map[ids.ID]bool
}

func listen(r *replica) listener { return listener{r, map[ids.ID]bool{}} }

// during runs a round at each step, and returns the news with the time at which each came.
func (l listener) during(from, to, step time.Duration) string {
	var news []string
	for now := from; now <= to; now += step {
		before := maps.Clone(l.told)
		for _, event := range l.roundAt(now).Events().Events {
			if event.IsNewTo(func(id ids.ID) bool { return before[id] }) && event.IsNews(l.now.Unix()) {
				news = append(news, l.now.Format("15:04 ")+event.Heading())
			}
			for _, id := range append(event.Includes, event.ID) {
				l.told[id] = true
			}
		}
	}
	return strings.Join(news, "\n")
}

func TestAnEndIsToldAfterAGoodWindow(t *testing.T) {
	t.Parallel()
	twice := func(at time.Duration) float64 {
		return min(downBetween(hour, hour+5*minute)(at), downBetween(hour+8*minute, hour+10*minute)(at))
	}
	l := listen(newReplica(t, storeWith(t, sampled("up node=a", longAgo, 3*hour, minute, twice)), nodesGroup(upQuery)))
	expect(t, l.during(hour-minute, hour+20*minute, minute), "01:01 a (Nodes): outage\n01:15 a (Nodes): 7 min of downtime")
}

func TestARowThatFlapsIsToldOfThreeTimes(t *testing.T) {
	t.Parallel()
	flaps := func(at time.Duration) float64 {
		if at < hour || at >= 5*hour {
			return downBetween(7*hour, 7*hour+2*minute)(at)
		}
		return downBetween(0, 2*minute)(at % (10 * minute))
	}
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, flaps))
	l := listen(newReplica(t, store, nodesGroup(upQuery)))
	expect(t, l.during(hour-2*minute, 7*hour+10*minute, 2*minute), `01:02 a (Nodes): outage
01:08 a (Nodes): 2 min of downtime
01:12 a (Nodes): outage
01:18 a (Nodes): 2 min of downtime
01:22 a (Nodes): outage
05:52 a (Nodes): 44 min of downtime
07:02 a (Nodes): outage
07:08 a (Nodes): 2 min of downtime`)
	expect(t, len(l.v2("incidents").Incidents), 4)
	expectToAgree(t, l.replica, newReplica(t, store, nodesGroup(upQuery)).roundAt(7*hour+10*minute))
}

func TestASilentRowHasNoEndUntilItRecovers(t *testing.T) {
	t.Parallel()
	failing := downBetween(hour, 3*hour)
	group := nodesGroup(upQuery)
	group.RetireAfter = 6 * hour
	store := storeWith(t,
		sampled("up node=gone", longAgo, 2*hour, minute, failing),
		sampled("up node=back", longAgo, 2*hour, minute, failing), sampled("up node=back", 5*hour, 12*hour, minute, alwaysUp))
	l := listen(newReplica(t, store, group))
	expect(t, l.during(30*minute, 10*hour, 30*minute), "01:30 gone (Nodes): outage\n01:30 back (Nodes): outage\n05:30 back (Nodes): 1 h of downtime")
}

func TestAMassFailureEndsOnceEachRowHasRecoveredOrRetired(t *testing.T) {
	t.Parallel()
	fleet := []testbed.Series{sampled("up node=gone", longAgo, hour+10*minute, minute, downBetween(hour, 2*hour))}
	for n := range 15 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo+time.Duration(n)*4*second, 9*hour, minute, downBetween(hour+30*second, 2*hour)))
	}
	group := nodesGroup(upQuery)
	group.RetireAfter = 3 * hour
	l := listen(newReplica(t, storeWith(t, fleet...), group))
	expect(t, l.during(hour, hour+5*minute, minute), "01:02 16 components (Nodes): outage")
	expect(t, l.during(2*hour, 5*hour, hour), "05:00 16 components (Nodes): outage of 1 h")
	expect(t, strings.HasSuffix(l.feed()[0].Content, "Some have sent no data since."), true)
}

func TestOnlyTheStageThatMaintenanceIsInIsNews(t *testing.T) {
	t.Parallel()
	news := func(start, end time.Duration, repeat string, times ...time.Duration) (all []string) {
		l := listen(newReplica(t, noStore()))
		l.now = midnight()
		l.with(work(t, start, end, repeat))
		for _, at := range times {
			all = append(all, fmt.Sprint(strings.Count(l.during(at, at, hour), "Upgrade")))
		}
		return all
	}
	expect(t, fmt.Sprint(news(3*day, 3*day+hour, "", 0, day, 3*day, 3*day+hour)), "[1 0 1 1]")
	expect(t, fmt.Sprint(news(-3*hour, -2*hour, "", 0), news(-3*day, -2*day, "", 0)), "[1] [0]")
	expect(t, fmt.Sprint(news(hour, 2*hour, "daily", 0, hour, 2*hour)), "[2 2 1]")
}

func TestCorrectingTheRecordTellsNoOutageAgain(t *testing.T) {
	t.Parallel()
	fleet := []testbed.Series{sampled("up node=a", longAgo, 9*hour, minute, downBetween(hour+7*minute, 2*hour))}
	for n := range 12 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 9*hour, minute, downBetween(4*hour, 5*hour)))
	}
	l := listen(newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)))
	correct := func(downtime, disregard timeline.Period, names ...string) {
		notice := notices.Notice{ID: "n", Downtime: downtime, Disregard: disregard, IsQuiet: true, Updates: []notices.Update{{At: midnight().Unix(), Status: notices.Resolved}}}
		for _, name := range names {
			notice.Affects = append(notice.Affects, notices.Target{Group: "Nodes", Name: name})
		}
		l.with(notice)
	}
	var none timeline.Period
	at := func(now time.Duration) string { return l.during(now, now, hour) }
	expect(t, at(hour+20*minute), "01:20 a (Nodes): outage")
	correct(between(40*minute, hour+10*minute), none, "a")
	expect(t, at(hour+30*minute), "")
	expect(t, at(3*hour), "03:00 a (Nodes): 1 h 20 min of downtime")
	correct(between(20*minute, 2*hour+30*minute), none, "a")
	expect(t, at(3*hour), "")
	correct(none, between(hour, hour+20*minute), "a")
	expect(t, at(3*hour), "")
	correct(none, between(hour+50*minute, 3*hour), "a")
	expect(t, at(3*hour), "")

	expect(t, at(6*hour), "06:00 12 components (Nodes): outage\n06:00 12 components (Nodes): outage of 1 h")
	correct(none, between(4*hour, 5*hour), "0", "1")
	expect(t, at(7*hour), "")

	group := nodesGroup(upQuery)
	group.Window = 10 * minute
	l.replica = newReplica(t, storeWith(t, fleet[0]), group)
	expect(t, at(7*hour), "")
}

func TestNoEndIsToldBeforeItsStart(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	for n := range time.Duration(20) {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", int(n)), longAgo, 2*hour, minute, downBetween(hour+n*minute, hour+min(n+1, 3)*minute)))
	}
	group := nodesGroup(upQuery)
	group.Window = minute
	news := listen(newReplica(t, storeWith(t, fleet...), group)).during(hour, hour+10*minute, minute)
	for n := range 3 {
		start := strings.Index(news, fmt.Sprint(n, " (Nodes): outage"))
		if start < 0 || strings.Index(news, fmt.Sprint(n, " (Nodes): 1 min")) < start {
			t.Errorf("row %d in:\n%s", n, news)
		}
	}
}

func TestAnOutageThatOutlastsLongMaintenanceIsNews(t *testing.T) {
	t.Parallel()
	l := listen(newReplica(t, storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(-25*hour, 5*hour))), nodesGroup(upQuery)))
	l.now = midnight()
	upgrade := work(t, -26*hour, 2*hour, "")
	upgrade.IsQuiet = true
	expect(t, listen(l.with(upgrade)).during(hour, 3*hour, hour), "03:00 a (Nodes): outage")
}

func TestMaintenanceEndsAgainOnlyIfItWasExtended(t *testing.T) {
	t.Parallel()
	l := listen(newReplica(t, noStore()))
	l.now = midnight()
	with := func(now time.Duration, notice notices.Notice, updates ...notices.Update) string {
		notice.ID = "work"
		notice.Updates = updates
		l.with(notice)
		return l.during(now, now, hour)
	}
	expect(t, with(2*hour, work(t, hour, 2*hour, "")), "02:00 Upgrade: Maintenance completed")
	expect(t, with(2*hour, work(t, 50*minute, 2*hour, "")), "")
	extension := notices.Update{At: l.now.Unix() + 60, Status: notices.Note, End: midnight().Add(3 * hour).Unix()}
	expect(t, with(2*hour+minute, work(t, hour, 2*hour, ""), extension), "02:01 Upgrade: Note")
	expect(t, l.during(3*hour, 3*hour, hour), "03:00 Upgrade: Maintenance completed")
}
