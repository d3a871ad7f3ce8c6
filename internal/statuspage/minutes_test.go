package statuspage

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const requestsQuery = "sum by (node) (increase(ok[1d])) / sum by (node) (increase(all[1d]))"

// requests returns the counters of a row, from what happens in each minute.
func requests(name string, inMinute func(at time.Duration) (all, failed float64)) []testbed.Series {
	const first, end = longAgo - hour, 12 * hour
	good := map[time.Duration]float64{}
	var sum, goodSum float64
	total := sampled("all node="+name, first, end, minute, func(at time.Duration) float64 {
		all, failed := inMinute(at)
		sum += all
		goodSum += all - failed
		good[at] = goodSum
		return sum
	})
	return []testbed.Series{total, sampled("ok node="+name, first, end, minute, func(at time.Duration) float64 { return good[at] })}
}

func (r *replica) report(month sla.Term) (rows []sla.Row) {
	var got struct{ Rows []sla.Row }
	must(r.t, json.Unmarshal(r.get("/api/report?month="+month.String()), &got))
	return got.Rows
}

func verdictOf(row sla.Row) string {
	if row.Met == nil {
		return "null"
	}
	return strconv.FormatBool(*row.Met)
}

func TestOutagesBetweenThePointsOfASubqueryCountAsTheyWere(t *testing.T) {
	t.Parallel()
	betweenPoints := func(at time.Duration) float64 {
		return max(downBetween(-24*hour, 0)(at), downBetween(minute, 4*minute)((at+48*hour)%(30*minute)))
	}
	store := storeWith(t,
		sampled("up node=a", longAgo, 2*hour, minute, betweenPoints),
		sampled("up node=b", longAgo, 2*hour, minute, func(at time.Duration) float64 {
			return min(betweenPoints(at), downBetween(-30*hour-minute, -30*hour+minute)(at))
		}),
		sampled("up node=c", longAgo, 2*hour, minute, func(at time.Duration) float64 {
			return min(downBetween(-9*hour, -9*hour+25*minute)(at), downBetween(-5*hour-minute, -5*hour)(at))
		}))
	for _, step := range []string{"5m", "2m"} {
		r := newReplica(t, store, nodesGroup("avg_over_time((max by (node) (up))[1d:"+step+"])")).roundAt(hour)
		expect(t, join(r.rows(), func(row jsonRow) string { return fmt.Sprint(lost(row) / 60) }), "144; 146; 26")
	}
}

func TestEachMinuteCountsAlikeWhateverItsTraffic(t *testing.T) {
	t.Parallel()
	store := storeWith(t, requests("api", func(at time.Duration) (all, failed float64) {
		all = 6000
		if -24*hour <= at && at < -18*hour {
			all = 6
		}
		return all, all * (1 - min(downBetween(-22*hour, -20*hour)(at), downBetween(-12*hour, -12*hour+2*minute)(at)))
	})...)
	r := newReplica(t, store, nodesGroup(requestsQuery)).roundAt(hour)
	month := sla.MonthOf(midnight().Add(-hour).Unix())
	expect(t, fmt.Sprint(lost(r.rows()[0]), " ", verdictOf(r.report(month)[0])), "7320 false")
	expect(t, *r.rows()[0].Values[1] > 0.997, true) // The query's own figure weighs by requests.

	r.asked = nil
	r.with(work(t, -12*hour, -12*hour+2*minute, ""))
	expect(t, fmt.Sprint(lost(r.rows()[0]), len(r.asked)), "7200 0")
}

func TestADayWithNoValueCountsByItsMinutes(t *testing.T) {
	t.Parallel()
	group := nodesGroup("sum by (node) (count_over_time((up == 1)[1d:1m])) / 1440")
	group.IsShortenable = false
	group.Current = "avg by (node) (avg_over_time(up[5m]))"
	r := newReplica(t, storeWith(t, sampled("up node=a", longAgo, 2*hour, minute, downBetween(-24*hour-minute, 0))), group).roundAt(hour)
	row := r.rows()[0]
	expect(t, fmt.Sprint(row.Values[1], lost(row), r.outages()[0].DowntimeSecs), "<nil> 86460 86460")
}

func TestRareErrorsCountButAreNoOutage(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	errors := 0.0
	store := storeWith(t, requests("api", func(at time.Duration) (all, failed float64) {
		if longAgo <= at && at < hour && random.Float64() < 60*0.0001 {
			errors++
			return 60, 1
		}
		return 60, 0
	})...)
	r := newReplica(t, store, nodesGroup(requestsQuery)).roundAt(hour)
	row := r.rows()[0]
	expect(t, fmt.Sprintf("%.4f %v %d", row.Availability, lost(row), len(r.outages())), fmt.Sprintf("0.9999 %v 0", errors))
}

func TestTimeWithNoRequestsIsMeasuredAndLosesNothing(t *testing.T) {
	t.Parallel()
	store := storeWith(t, requests("api", func(at time.Duration) (all, failed float64) { return 60 * downBetween(-4*hour, 8*hour)(at), 0 })...)
	r := newReplica(t, store, nodesGroup(requestsQuery)).roundAt(7 * hour)
	expect(t, fmt.Sprint(r.rows()[0].Availability, r.rows()[0].ObservedSecs, " ", r.overall()), fmt.Sprint(1, 55*3600, " operational/none/All systems operational/0"))
	r.expectOnPage("<b>operational</b> · no requests", `class="idle" aria-label="`+dayName(0)+` so far: no requests"`)
	day := r.part("/row?group=Nodes&name=api&day="+date(-1), `<p class="lead">`, "</section>")
	expect(t, words(day), "100% 00:00 06:00 12:00 18:00 24:00 Operational | No requests | No outage was recorded.")
	expect(t, strings.Contains(day, `<rect class="idle" x="1200" width="240"`) && strings.Contains(day, `<rect class="good" x="0" width="1200"`), true)
}

func TestAGroupsDayIsTheTimeOfAllItsRows(t *testing.T) {
	t.Parallel()
	fleet := []testbed.Series{sampled("up node=late", -10*minute+30*second, 2*hour, minute, downBetween(-hour, 0))}
	for n := range 29 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 2*hour, minute, alwaysUp))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)).roundAt(hour)
	expect(t, strings.Contains(r.part("/", `class="row mean"`, "</li>"), dayName(-1)+": 99.97%"), true)
}

// lastMonth returns the month before that of the tests' today, and when it began, counted from midnight.
func lastMonth() (month sla.Term, start time.Duration) {
	month = sla.MonthOf(midnight().Unix()).MonthBefore()
	return month, time.Unix(month.From, 0).Sub(midnight())
}

func TestLastMonthIsWholeWhateverTheHistory(t *testing.T) {
	t.Parallel()
	month, start := lastMonth()
	tenth := start + 9*snapshot.Day
	store := storeWith(t, sampled("up node=a", start-48*hour+30*second, 9*hour, minute, downBetween(tenth, tenth+hour)),
		sampled("up node=former", start-48*hour+30*second, tenth, minute, alwaysUp))
	daily := nodesGroup("sum by (node) (sum_over_time(up[1d])) / 1440")
	daily.Header = "Daily"
	daily.IsShortenable = false
	r := newReplica(t, store, nodesGroup(upQuery), daily).roundAt(hour)
	describe := func(row sla.Row) string {
		return fmt.Sprint(row.Name, " ", verdictOf(row), " ", row.BudgetSecs-*row.BudgetLeftSecs, row.UnknownSecs)
	}
	expect(t, join(r.report(month), describe), "a false 3600 0; former true 0 0; a false 3600 0; former true 0 0")
	expect(t, strings.Contains(string(r.get("/report.csv")), ",false,"+month.String()+",true,0,0,0,\r\n"), true)
	expect(t, strings.Contains(r.part("/row?group=Nodes&name=a", `id="month-`+month.String(), "</header>"), "Target missed"), true)
	expect(t, fmt.Sprint(len(r.rows()), len(r.outages())), "2 0")
	for _, form := range r.asked {
		if secs(form, "end")-secs(form, "start") > snapshot.DaySecs+3600 {
			t.Errorf("a range is longer than that of the history: %v", form)
		}
	}

	refused := newReplica(t, store, nodesGroup(upQuery))
	refused.rejects = func(form url.Values) bool { return secs(form, "start") < month.From+15*snapshot.DaySecs-3600 }
	row := refused.roundAt(hour).report(month)[0]
	expect(t, fmt.Sprint(verdictOf(row), " ", row.UnknownSecs/snapshot.DaySecs, " ", string(refused.get("/api/outages"))), `null 15 {"truncated":false,"outages":[]}`)
	expect(t, refused.overall(), "operational/none/All systems operational/0")
}

func TestTwoHoursWithNoDataLeaveTheVerdictOpen(t *testing.T) {
	t.Parallel()
	month, start := lastMonth()
	store := storeWith(t, without(sampled("up node=a", start-48*hour+30*second, 9*hour, minute, alwaysUp), start+50*hour, start+52*hour))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	expect(t, fmt.Sprint(verdictOf(r.report(month)[0]), " ", r.report(month)[0].UnknownSecs), "null 7200")
	verdict := func(month sla.Term) string {
		return words(r.part("/row?group=Nodes&name=a", month.Name(locale.English())+"</h2>", "</header>"))
	}
	expect(t, verdict(month)+"; "+verdict(sla.MonthOf(month.To)), "Undecided; On track")
	r.expectIn("/row?group=Nodes&name=a", "<dt>No data</dt><dd>2\u00a0h</dd>")
}

func TestGreenMeansKnownToBeWell(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	for n := range 10 {
		end := []time.Duration{9 * hour, 2 * hour, 2 * hour, 2 * hour, 2 * hour, hour, hour, hour, hour, hour}[n]
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, end, minute, downBetween(3*hour, 9*hour)))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery))
	for _, step := range []struct {
		at          time.Duration
		page, badge string
	}{
		{90 * minute, "operational/none/No known problems/0", "operational"},
		{150 * minute, "unknown/unknown/Current state unknown/0", "unknown"},
		{4 * hour, "down/critical/Outage in progress/1", "down"},
	} {
		expect(t, r.roundAt(step.at).overall(), step.page)
		expect(t, r.part("/badge.svg", ": ", ",")+r.part("/badge.svg?group=Nodes", ": ", ","), step.badge+step.badge)
	}
}

func TestTheHeadlineDoesNotSayAllBesideRowsThatAreDown(t *testing.T) {
	t.Parallel()
	var fleet []testbed.Series
	for n := range 3 {
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 2*hour, minute, downBetween(hour, 2*hour)))
	}
	r := newReplica(t, storeWith(t, fleet...), groupWith("Services", "up", status.Display{MinOutage: 3 * minute}))
	expect(t, r.roundAt(hour+2*minute).overall(), "operational/none/No lasting problems/0")
	expect(t, r.roundAt(hour+3*minute).overall(), "down/critical/Outage in progress/3")
}

func TestADayThatIsTooMuchForTheStoreIsReadInParts(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, 5*minute, downBetween(-19*hour, -17*hour)))
	r := newReplica(t, store, nodesGroup(upQuery))
	r.rejects = func(form url.Values) bool {
		return form.Get("step") == "60" && secs(form, "end")-secs(form, "start") > 3*3600
	}
	expectToAgree(t, r.roundAt(8*hour), newReplica(t, store, nodesGroup(upQuery)).roundAt(8*hour))
	expect(t, lost(r.rows()[0]), 7200)
}

func TestThePageSendsTwoQueriesAndReadsADayOnce(t *testing.T) {
	t.Parallel()
	_, start := lastMonth()
	r := newReplica(t, storeWith(t, sampled("up node=a", start-48*hour+30*second, 9*hour, minute, downBetween(hour, 9*hour))), nodesGroup(upQuery))
	var queries []string
	var days []int64
	for _, form := range r.roundAt(2 * hour).asked {
		queries = append(queries, form.Get("query"))
		if form.Get("step") == "60" {
			days = append(days, secs(form, "start"))
		}
	}
	slices.Sort(queries)
	expect(t, strings.Join(slices.Compact(queries), "; "), upQuery+"; avg by (node) (avg_over_time(up[1m]))")
	slices.Reverse(days)
	const recentTodayAndMargin = 3
	expect(t, fmt.Sprint(slices.IsSorted(days), len(days)), fmt.Sprint(true, math.Round(-start.Hours()/24)+recentTodayAndMargin))

	for at := 2*hour + 5*minute; at < 7*hour; at += 55 * minute {
		minutes := slices.DeleteFunc(r.roundAt(at).asked, func(form url.Values) bool { return form.Get("step") != "60" })
		expect(t, len(minutes), 1)
	}
}

func TestAPercentageIsNotJudgedByItsZeros(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, func(at time.Duration) float64 {
		return min(downBetween(-9*hour, -8*hour)(at), downBetween(hour, 2*hour)(at))
	}))
	r := newReplica(t, store, nodesGroup("100 * "+upQuery)).roundAt(3 * hour)
	expect(t, fmt.Sprint(r.rows()[0].Status, " ", r.rows()[0].ObservedSecs, len(r.outages())), "unknown 0 0")
	r.expectOnPage(dayName(-1)+": 95.8333333333 (out of range)", "now 100 (out of range)")
}

func TestAStoreThatAnswersFromNothingForAMomentLosesNoOutage(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, func(at time.Duration) float64 {
		return min(downBetween(-30*hour, -29*hour)(at), downBetween(0, hour)(at))
	}))
	isDaily := func(form url.Values) bool { return form.Get("step") == "86400" }
	for _, empties := range []func(url.Values) bool{
		func(url.Values) bool { return true },
		isDaily,
		func(form url.Values) bool { return !isDaily(form) },
	} {
		starting := newReplica(t, store, nodesGroup(upQuery))
		running := newReplica(t, store, nodesGroup(upQuery)).roundAt(2 * hour)
		for _, r := range []*replica{starting, running} {
			r.empties = empties
			r.roundAt(3 * hour).empties = nil
		}
		expect(t, len(running.outages()), 2)
		expectToAgree(t, starting.roundAt(3*hour+minute), running.roundAt(3*hour+minute))
		expect(t, fmt.Sprint(len(starting.outages()), lost(starting.rows()[0]), starting.rows()[0].Values[1] != nil), "2 7200 true")
	}
}
