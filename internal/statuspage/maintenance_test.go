package statuspage

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// The entries of the feed, as a period of maintenance goes by.
const (
	scheduled = "Upgrade: Maintenance scheduled for"
	begun     = "Upgrade: Maintenance in progress; " + scheduled
	completed = "Upgrade: Maintenance completed"
)

// work returns maintenance for some rows of the group Nodes, or for the whole page. Its times count from midnight.
func work(t testing.TB, from, to time.Duration, repeat string, names ...string) notices.Notice {
	start, err := notices.ParseTime(midnight().Add(from).Format(time.RFC3339), nil)
	must(t, err)
	end, err := notices.ParseTime(midnight().Add(to).Format(time.RFC3339), nil)
	must(t, err)
	notice := notices.Notice{ID: fmt.Sprint("work", from, names), Title: "Upgrade"}
	notice.Schedule, err = notices.NewSchedule(start, end)
	if err == nil && repeat != "" {
		notice.Schedule, err = notice.Schedule.Repeating(repeat)
	}
	must(t, err)
	for _, name := range names {
		notice.Affects = append(notice.Affects, notices.Target{Group: "Nodes", Name: name})
	}
	return notice
}

func (r *replica) with(list ...notices.Notice) *replica {
	r.SetNotices(notices.List{Notices: list})
	return r
}

// lost returns the seconds that count against a row.
func lost(row jsonRow) float64 { return math.Round((1 - row.Availability) * float64(row.ObservedSecs)) }

func TestAnOutageThatOverrunsItsMaintenance(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=db", longAgo, 12*hour, minute, downBetween(2*hour, 4*hour)), sampled("up node=web", longAgo, 20*hour, minute, alwaysUp))
	upgrade := work(t, hour, 3*hour+30*minute, "", "db")
	r := newReplica(t, store, nodesGroup(upQuery)).with(upgrade)
	for _, step := range []struct {
		at             time.Duration
		db, page, feed string
	}{
		{59 * minute, "operational false", "operational/none/All systems operational/0", scheduled},
		{hour, "operational true", "operational/maintenance/Maintenance in progress/0", begun},
		{3 * hour, "down true", "operational/maintenance/Maintenance in progress/0", begun},
		// No reading has been taken since the end, so nothing unplanned is known yet.
		{3*hour + 30*minute + 20*second, "down false", "operational/none/No lasting problems/0", completed + "; " + begun},
		{3*hour + 31*minute, "down false", "down/major/Outage in progress/1", completed + "; db (Nodes): outage; " + begun},
		{12 * hour, "operational false", "operational/none/All systems operational/0", "db (Nodes): 2 h of downtime, 1 h 30 min of it planned; " + completed + "; db (Nodes): outage; " + begun},
	} {
		rows := r.roundAt(step.at).rows()
		expect(t, fmt.Sprint(rows[0].Status, " ", rows[0].Maintenance, rows[1].Maintenance), step.db+" false")
		expect(t, r.overall(), step.page)
		expect(t, r.feedTitles(), step.feed)
		if rows[0].Maintenance {
			r.expectOnPage(`<li class="row maintenance"`, "1 in maintenance")
			expect(t, r.v2("components").Components[0].Status, "under_maintenance")
			expect(t, join(r.v2("scheduled-maintenances/active").Maintenance, func(i v2Incident) string { return i.Status + " " + i.Components[0].Name }), "in_progress db")
		}
	}
	db := r.rows()[0]
	outage := r.outages()[0]
	expect(t, fmt.Sprint(outage.DowntimeSecs, outage.PlannedSecs, lost(db), db.ObservedSecs), fmt.Sprint(7200, 5400, 1800, 60*3600-9000))
	expect(t, math.Round(db.Today*12), 10) // stays raw
	r.expectOnPage(`class="low under99 planned" aria-label="`+dayName(0)+` so far: 94.73%, down 2 h, with 1 h 30 min planned"`, "1 h 30 min planned</small>", `">Upgrade</a>`)
	expectToAgree(t, r, newReplica(t, store, nodesGroup(upQuery)).with(upgrade).roundAt(12*hour))
}

func TestMaintenanceThatIsDeclaredAfterwardsDividesAnUnevenOutage(t *testing.T) {
	t.Parallel()
	store := storeWith(t, sampled("up node=db", longAgo, 20*hour, minute, func(at time.Duration) float64 {
		return min(downBetween(-22*hour, -21*hour)(at), max(downBetween(-21*hour, -19*hour)(at), 0.9))
	}))
	r := newReplica(t, store, nodesGroup(upQuery)).roundAt(hour)
	expect(t, lost(r.rows()[0]), 3600+720)

	upgrade := work(t, -22*hour, -21*hour, "")
	r.with(upgrade).roundAt(hour + minute)
	expect(t, fmt.Sprint(r.outages()[0].PlannedSecs, lost(r.rows()[0])), "3600 720")
	expectToAgree(t, r, newReplica(t, store, nodesGroup(upQuery)).with(upgrade).roundAt(hour+minute))

	r.with(work(t, -23*hour, -18*hour, ""))
	expect(t, fmt.Sprint(r.outages()[0].PlannedSecs, r.rows()[0].Availability, " ", r.feedTitles()), "4320 1 "+completed+"; "+begun)
	r.expectOnPage(`class="up planned"`, "planned downtime")
	expect(t, lost(r.with().rows()[0]), 3600+720)
}

func TestWorkThatBeginsOnTimeIsPlannedHoweverFarApartTheSamplesAre(t *testing.T) {
	t.Parallel()
	// The window begins at midnight, which cuts a reading in two.
	store := storeWith(t,
		sampled("up node=early", longAgo+3*minute, 3*hour, 5*minute, downBetween(-5*minute, hour)),
		sampled("up node=exact", -48*hour, 3*hour, minute, downBetween(0, hour)),
		sampled("up node=slow", longAgo+3*minute, 3*hour, 5*minute, downBetween(0, hour)),
	)
	upgrade := work(t, 0, hour, "")
	r := newReplica(t, store, nodesGroup(upQuery)).with(upgrade)
	for at := time.Duration(0); at <= 80*minute; at += 4 * minute {
		expect(t, join(r.roundAt(at).v2("incidents").Incidents, func(i v2Incident) string { return i.Components[0].Name }), "early")
	}
	for _, r := range []*replica{r, newReplica(t, store, nodesGroup(upQuery)).with(upgrade).roundAt(80 * minute)} {
		expect(t, join(r.outages(), func(o jsonOutage) string { return fmt.Sprint(o.Name, " ", o.DowntimeSecs-o.PlannedSecs) }), "exact 0; slow 0; early 360")
		expect(t, fmt.Sprint(r.rows()[1].Availability, r.rows()[2].Availability), "1 1")
	}
}

func TestARowThatFailsAndFallsSilentIsNotExcusedForLong(t *testing.T) {
	t.Parallel()
	dying := sampled("up node=db", longAgo, hour+15*minute, minute, downBetween(hour+10*minute, 9*hour))
	store := storeWith(t, dying, sampled("up node=db", 3*hour, 5*hour, minute, alwaysUp), sampled("up node=web", longAgo, 5*hour, minute, alwaysUp))
	planned := newReplica(t, store, nodesGroup(upQuery)).with(work(t, hour, 90*minute, "", "db"))
	short := newReplica(t, store, groupWith("Nodes", "up", status.Display{MinOutage: 21 * minute}))
	expect(t, planned.roundAt(90*minute-second).overall(), "operational/maintenance/Maintenance in progress/0")
	expect(t, short.roundAt(90*minute).overall(), "operational/none/No lasting problems/0")
	for _, r := range []*replica{planned, short} {
		expect(t, r.roundAt(91*minute).overall(), "unknown/minor/An outage may still be in progress/1")
		id := r.v2("incidents").Incidents[0].ID
		expect(t, join(r.roundAt(4*hour).v2("incidents").Incidents, func(i v2Incident) string { return i.ID + " " + i.Status }), id+" resolved")
	}
}

func TestPlannedDowntimeLeavesNothingBehindWithUnevenSamples(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	fleet := []testbed.Series(nil)
	for n := range 20 {
		series := testbed.Series{Labels: map[string]string{"__name__": "up", "node": fmt.Sprint(n)}}
		for at := -48*hour + time.Duration(random.IntN(300))*second; at < hour; at += time.Duration(280+random.IntN(40)) * second {
			series.Add(midnight().Add(at), downBetween(-22*hour, -20*hour)(at))
		}
		fleet = append(fleet, series)
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)).with(work(t, -22*hour, -20*hour, "")).roundAt(hour)
	expect(t, join(r.rows(), func(row jsonRow) string { return fmt.Sprint(row.Availability) }), strings.Repeat("1; ", 19)+"1")
	expect(t, len(r.v2("incidents").Incidents), 0)
}

func TestPlannedDowntimeAtAQuietHourDoesNotExcuseAnother(t *testing.T) {
	t.Parallel()
	counter := func(code string, isCounted func(up float64) bool) testbed.Series {
		total := 0.0
		return sampled("requests node=api code="+code, longAgo-hour, 2*hour, minute, func(at time.Duration) float64 {
			rate := 600.0
			if -22*hour <= at && at < -20*hour {
				rate = 6
			}
			if isCounted(min(downBetween(-22*hour, -20*hour)(at), downBetween(-12*hour, -12*hour+10*minute)(at))) {
				total += rate
			}
			return total
		})
	}
	store := storeWith(t, counter("200", func(up float64) bool { return up == 1 }), counter("500", func(up float64) bool { return up == 0 }))
	group := nodesGroup(`sum by (node) (increase(requests{code="200"}[1d])) / sum by (node) (increase(requests[1d]))`)
	expect(t, lost(newReplica(t, store, group).with(work(t, -22*hour, -20*hour, "")).roundAt(hour).rows()[0]), 600)
}

func TestAvailabilityWithMaintenanceMatchesTheSamples(t *testing.T) {
	t.Parallel()
	const rows, minutes = 40, 60 * 60 // up to noon today
	random := rand.New(rand.NewPCG(14, 1))
	at := func(m int) time.Duration { return -48*hour + time.Duration(m)*minute }
	var (
		fleet       []testbed.Series
		list        = []notices.Notice{work(t, -48*hour+19*hour+40*minute, -24*hour+6*hour+40*minute, "daily", "0", "1", "2", "3")}
		up, planned [rows][minutes]bool
	)
	for n := range rows {
		for m := range minutes {
			up[n][m] = true
			planned[n][m] = n < 4 && m >= 1180 && (m-1180)%1440 < 660
		}
		for range 4 {
			from := 10 + random.IntN(minutes-300)
			for m := range 1 + random.IntN(200) {
				up[n][from+m] = false
			}
			from = max(from+random.IntN(200)-100, 0)
			to := from + 1 + random.IntN(180)
			for m := from; m < to; m++ {
				planned[n][m] = true
			}
			list = append(list, work(t, at(from), at(to), "", fmt.Sprint(n)))
		}
		fleet = append(fleet, sampled(fmt.Sprint("up node=", n), longAgo, 12*hour, minute, func(when time.Duration) float64 {
			return map[bool]float64{true: 1}[up[n][(when+48*hour)/minute]]
		}))
	}
	r := newReplica(t, storeWith(t, fleet...), nodesGroup(upQuery)).with(list...).roundAt(12 * hour)
	for _, row := range r.rows() {
		var n, observed, down, plannedDown, got int
		_, _ = fmt.Sscan(row.Name, &n)
		for m := range minutes {
			switch {
			case !planned[n][m] && !up[n][m]:
				observed += 60
				down += 60
			case !planned[n][m]:
				observed += 60
			case !up[n][m]:
				plannedDown += 60
			}
		}
		for _, outage := range r.outages() {
			if outage.Name == row.Name {
				got += outage.PlannedSecs
			}
		}
		expect(t, fmt.Sprint(n, row.ObservedSecs, lost(row), got), fmt.Sprint(n, observed, down, plannedDown))
	}
	expect(t, len(r.rows()), rows)
}
