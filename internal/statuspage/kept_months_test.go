package statuspage

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

func (r *replica) verdicts(month sla.Term) string {
	var got struct {
		Complete bool
		Rows     []sla.Row
	}
	body := r.get("/api/report?month=" + month.String())
	must(r.t, json.Unmarshal(body, &got))
	return fmt.Sprint(got.Complete, " ", join(got.Rows, func(row sla.Row) string {
		figures, _ := json.Marshal([]any{row.Target, row.Met, row.DowntimeSecs, row.PlannedSecs})
		return row.Name + " " + string(figures)
	}))
}

// monthsAgo returns a month before that of midnight, and its start counted from there.
func monthsAgo(n int) (sla.Term, time.Duration) {
	month := sla.MonthOf(midnight().Unix())
	for range n {
		month = month.MonthBefore()
	}
	return month, time.Unix(month.From, 0).Sub(midnight())
}

func TestKeptMonthsKeepTheirTargetsAndOutliveMemory(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	month, start := monthsAgo(4)
	next, nextStart := monthsAgo(3)
	down := func(at time.Duration) float64 {
		return min(downBetween(start+9*day, start+9*day+20*minute)(at), downBetween(nextStart+hour, nextStart+hour+20*minute)(at))
	}
	store := storeWith(t, sampled("up node=a", start-2*day+30*second, nextStart+4*day, minute, down))
	first := newKeptReplica(t, store, location, nodesGroup(upQuery)).keptAt(nextStart + 2*day + hour)
	expect(t, first.verdicts(month), "true a [0.999,true,1200,0]")
	inMemory := first.get("/report.csv?month=" + month.String())

	strict := nodesGroup(upQuery)
	strict.Target = 0.9999
	restarted := newKeptReplica(t, store, location, strict)
	late := newKeptReplica(t, store, location, strict).roundAt(nextStart + 3*day)
	for _, r := range []*replica{first.reload(strict), restarted, late} {
		expect(t, r.keptAt(nextStart+3*day).verdicts(month), "true a [0.999,true,1200,0]")
		expect(t, r.verdicts(next), "false a [0.9999,false,1200,0]")
	}

	// Months later, the store has none of it, and the query has been edited.
	later := nodesGroup(`avg by (node) (avg_over_time(up{node!=""}[1d]))`)
	r := newKeptReplica(t, storeWith(t, sampled("up node=a", 0, 2*hour, minute, alwaysUp)), location, later).keptAt(hour)
	expect(t, string(r.get("/report.csv?month="+month.String())), string(inMemory))
	r.with(disregarding("x", start+9*day, start+9*day+5*minute, "a"), declaring("y", start+9*day+10*minute, start+9*day+12*minute, "a"))
	r.expectIn("/incidents/y", "Outages in this time", ">15 min<small>downtime")
	expect(t, r.verdicts(month), "true a [0.999,true,900,0]")
	r.with()
	expect(t, r.verdicts(next), "false a [0.9999,false,1200,0]")
	r.expectIn("/report", `<option value="`+month.String())
	r.expectIn("/report?month="+month.String(), `<option value="`+month.String()+`" selected>`, "Target met")
	r.layout.Load().trackers[0].WithRecord(func(record *status.Record) { expect(t, record.HasRead(month.Period), false) })

	added := nodesGroup(upQuery)
	added.Header = "Added"
	expect(t, string(r.reload(later, added).get("/report.csv?month="+month.String())), string(inMemory))

	later.Display.Rows = []status.Listing{{Name: "a", Hide: true}}
	expect(t, r.reload(later).verdicts(month), "true ")
	r.keeper.Close()
	for _, away := range []*replica{r, newKeptReplica(t, store, location, later).roundAt(hour)} {
		expect(t, string(away.get("/api/report?month="+next.String())), `{"error":"status data unavailable"}`)
	}
}

func TestKeptDaysWithNoMinutesClaimNoDowntime(t *testing.T) {
	t.Parallel()
	location := newDatabase(t)
	month, start := monthsAgo(1)
	samples := sampled("up node=a", start-2*day+30*second, 2*hour, minute, downBetween(start+9*day, start+9*day+hour))
	whole := storeWith(t, samples)
	group := nodesGroup(upQuery)
	group.IsShortenable = false
	expect(t, newKeptReplica(t, whole, location, group).keptAt(hour).verdicts(month), "true a [0.999,false,null,null]")
	recent := storeWith(t, sampled("up node=a", start+20*day+30*second, 2*hour, minute, alwaysUp))
	expect(t, newKeptReplica(t, recent, location, nodesGroup(upQuery)).keptAt(hour).verdicts(month), "true a [0.999,false,null,null]")
	expect(t, newKeptReplica(t, whole, location, nodesGroup(upQuery)).keptAt(hour).keptAt(hour+10*minute).verdicts(month), "true a [0.999,false,3600,0]")
}

func TestKeptMonthsTakeATargetThatIsChangedWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	month, start := monthsAgo(2)
	_, end := monthsAgo(1)
	store := storeWith(t, sampled("up node=a", start-2*day+30*second, end+day, minute, downBetween(start+9*day, start+9*day+hour)))
	loose := nodesGroup(upQuery)
	loose.Target = 0.99
	for _, isReload := range []bool{false, true} {
		location := newDatabase(t)
		r := newKeptReplica(t, store, location, nodesGroup(upQuery)).keptAt(end - 4*hour)
		if isReload {
			r.reject = "up"
			r.reload(loose)
		} else {
			r = newKeptReplica(t, noStore(), location, loose)
		}
		r.keptAt(end - 3*hour)
		expect(t, newKeptReplica(t, store, location, loose).keptAt(end+hour).verdicts(month), "true a [0.99,true,3600,0]")
	}
}
