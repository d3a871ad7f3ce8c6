package statuspage

import (
	"math"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestTheRestOfTodayDoesNotCountInASubquery(t *testing.T) {
	t.Parallel()
	const now = 6 * time.Hour
	store := storeWith(t, sampled("up node=a", -time.Hour+30*time.Second, now, time.Minute, downBetween(time.Hour, 2*time.Hour)))
	for _, query := range []string{
		"avg_over_time((max by (node) (up) default 0)[1d:5m])",
		`label_replace(avg_over_time((max(up) or vector(0))[1d:1m]), "node", "a", "", "")`,
		"avg_over_time((max by (node) (avg_over_time(up[2m])) or 0 * max by (node) (avg_over_time(up[1d])))[1d:5m])",
	} {
		if row := newReplica(t, store, nodesGroup(query)).roundAt(now).rows()[0]; math.Abs(row.Today-5.0/6) > 1e-9 || row.Status != "operational" {
			t.Errorf("%s gives %+v", query, row)
		}
	}
}

func TestARowStaysDownWhileTheSeriesThatItNeedsIsGone(t *testing.T) {
	t.Parallel()
	const first, died, now = -48*time.Hour + 30*time.Second, -30 * time.Hour, 6 * time.Hour
	// The address had another host before.
	var healthy []testbed.Series // With these, the page asks for the row by its name.
	for _, name := range []string{"y", "z", "zz"} {
		for _, metric := range []string{"up", "beat", "host_info"} {
			healthy = append(healthy, sampled(metric+" instance="+name+" node="+name, first, now, time.Minute, alwaysUp))
		}
	}
	store := storeWith(t, append(healthy,
		sampled("up instance=x", first, now, time.Minute, downBetween(died, now)), sampled("beat node=new", first, died, time.Minute, alwaysUp),
		sampled("host_info instance=x node=old", first-48*time.Hour, first, time.Minute, alwaysUp), sampled("host_info instance=x node=new", first, died, time.Minute, alwaysUp))...)
	for _, query := range []string{
		"avg by (node) (avg_over_time(up[1d]) * on (instance) group_left (node) last_over_time(host_info[1d]))",
		"avg_over_time((max by (node) (beat) default 0)[1d:1m])",
	} {
		r := newReplica(t, store, nodesGroup(query)).roundAt(now)
		row := r.rows()[0]
		outages := r.outages()
		if row.Name != "new" || row.Status != "down" || row.Today != 0 || math.Abs(row.Availability-18.0/54) > 0.001 ||
			len(outages) != 1 || outages[0].Start.Sub(midnight().Add(died)).Abs() > time.Minute || outages[0].End != nil {
			t.Errorf("%s gives %+v and %+v", query, r.rows(), outages)
		}
	}
}
