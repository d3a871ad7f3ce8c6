package statuspage

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

func TestAComponentsTimeMovesOnlyWithItsStatus(t *testing.T) {
	t.Parallel()
	store := storeWith(t,
		sampled("up node=a", longAgo, 72*hour, minute, func(at time.Duration) float64 {
			return min(max(downBetween(hour, 2*hour)(at), 0.9), downBetween(2*hour, 3*hour)(at))
		}),
		sampled("up node=b", longAgo, 72*hour, minute, alwaysUp),
	)
	r := newReplica(t, store, nodesGroup(upQuery)).with(work(t, 5*hour, 6*hour, "", "b"))
	at := func(now time.Duration) string {
		type component struct {
			Name      string
			UpdatedAt time.Time `json:"updated_at"`
		}
		var got struct{ Components []component }
		must(t, json.Unmarshal(r.roundAt(now).get("/api/v2/components.json"), &got))
		return join(got.Components, func(c component) string {
			if c.UpdatedAt.Unix() == 0 {
				return c.Name + " never"
			}
			return c.Name + " " + c.UpdatedAt.Sub(midnight()).String()
		})
	}
	expect(t, at(0), "a never; b never; Nodes never")
	expect(t, at(70*minute), "a 1h0m0s; b never; Nodes 1h0m0s")
	expect(t, at(110*minute), "a 1h0m0s; b never; Nodes 1h0m0s")
	expect(t, at(130*minute), "a 2h10m0s; b never; Nodes 2h10m0s")
	expect(t, at(4*hour), "a 3h0m0s; b never; Nodes 3h0m0s")
	expect(t, at(330*minute), "a 3h0m0s; b 5h0m0s; Nodes 5h0m0s")
	expect(t, at(7*hour), "a 3h0m0s; b 6h0m0s; Nodes 6h0m0s")
	for _, path := range []string{"summary", "incidents", "scheduled-maintenances"} {
		times := regexp.MustCompile(`T\d\d:\d\d:\d\d(.*?)"`).FindAllStringSubmatch(string(r.get("/api/v2/"+path+".json")), -1)
		expect(t, regexp.MustCompile(`^(\.000Z(; )?)+$`).MatchString(join(times, func(m []string) string { return m[1] })), true)
	}
	expect(t, at(72*hour), "a 3h0m0s; b 6h0m0s; Nodes 6h0m0s") // The outage has left the history.
	expect(t, len(r.outages()), 0)
}

func TestAnOpenIncidentKeepsItsComponentsWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	components := func(r *replica) string {
		return join(r.v2("incidents/unresolved").Incidents, func(i v2Incident) string {
			return "[" + join(i.Components, func(c v2Entry) string { return c.Name + " " + c.Status }) + "]"
		})
	}
	listed := status.Display{Rows: []status.Listing{{Name: "api", Title: "API"}, {Name: "secret", Hide: true}}}
	unasked := newReplica(t, noStore(), groupWith("Nodes", "up", listed)).roundAt(2 * hour)
	expect(t, components(unasked.with(openIncident(notices.Major, "web", "secret"))), "[web major_outage]")
	expect(t, components(unasked.with(openIncident(notices.Minor))), "[API unknown; Nodes unknown]")
	expect(t, components(unasked.with(openIncident(notices.None, "api"))), "[API unknown]")

	r := newReplica(t, storeWith(t, sampled("up node=a", longAgo, 9*hour, minute, downBetween(hour, 9*hour)), sampled("up node=b", longAgo, 9*hour, minute, alwaysUp)), nodesGroup(upQuery))
	r.with(openIncident(notices.Minor, "b")).roundAt(2 * hour)
	before := components(r)
	r.reject = "up"
	expect(t, components(r.roundAt(3*hour)), before)
	expect(t, before, "[b degraded_performance]; [a major_outage]")

	// An incident of the whole page puts no row in an outage.
	r.with(openIncident(notices.Major)).roundAt(4 * hour)
	expect(t, components(r), "[a major_outage; b unknown; Nodes major_outage]; [a major_outage]")
	r.reject = ""
	r.roundAt(5*hour).expectIn("/api/v2/components.json", `"name":"b","status":"operational","created_at":"1970-01-01T00:00:00.000Z","updated_at":"`+date(0)+`T05:00:00.000Z"`)
}
