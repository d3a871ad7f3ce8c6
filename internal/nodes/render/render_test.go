package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

func noon() time.Time { return time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC) }

func listing(cluster string, heartbeats map[string]time.Time) nodes.Listing {
	l := nodes.Listing{Source: nodes.Source{Kind: nodes.KindKubernetes, Name: cluster, Cluster: cluster, State: nodes.Unreachable}}
	if heartbeats != nil {
		l.State = nodes.OK
		l.Nodes = map[string]nodes.Facts{}
	}
	for name, at := range heartbeats {
		ready := nodes.Condition{Status: "True", Since: noon().Add(-time.Hour)}
		l.Nodes[name] = nodes.Facts{Conditions: nodes.Conditions{Ready: ready}, Heartbeat: at, Capacity: nodes.Capacity{Pods: new(int64(110))}}
	}
	return l
}

// newTracker returns one that has been running, and so takes an old Lease at its word.
func newTracker() *nodes.Tracker {
	tracker := nodes.NewTracker(nodes.Rules{StaleAfter: 15 * time.Minute, LostAfter: 5 * time.Minute})
	tracker.Update(noon().Add(-time.Minute), []nodes.Listing{listing("other", map[string]time.Time{})}, nil)
	return tracker
}

// texts returns "node: text (note)" for each cell under a heading.
func texts(view nodes.View, heading string) (all []string) {
	table := NewTable(view, nil)
	for _, row := range table.Rows {
		cell := row.Cells[slices.Index(table.Headings, heading)]
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s)", row.Node.Name, cell.Text, cell.Note), " ()"))
	}
	return all
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNodesThatDoNotReportAndAStoreThatFails(t *testing.T) {
	tracker := newTracker()
	now := noon()
	reports := &nodes.Reports{Source: nodes.Source{Kind: nodes.KindReports, State: nodes.OK}, ByNode: map[nodes.Key]nodes.Report{
		{Name: "fine"}: {At: now, Pods: 7}, {Name: "full"}: {At: now, Pods: 110}, {Name: "left"}: {At: now, Pods: 3},
		{Name: "lost"}: {At: now.Add(-6 * time.Minute), Pods: 9}, {Name: "quiet"}: {At: now.Add(-13 * time.Hour)},
	}}
	poll := func() nodes.View {
		heartbeats := map[string]time.Time{"fine": now, "full": now, "quiet": now, "lost": noon().Add(-6 * time.Minute)}
		view, _ := tracker.Update(now, []nodes.Listing{listing("c", heartbeats)}, reports)
		expect(t, Counts(view), []string{"1 lost", "1 busy", "1 silent", "1 ready", "1 departed"})
		return view
	}
	view := poll()
	expect(t, texts(view, "Pods"), []string{"lost: ? of 110", "full: 110 of 110", "quiet: ? of 110", "fine: 7 of 110", "left: ?"})
	expect(t, Notices(view)[0].String(), "1 node has not reported pods since 24 Dec 2026, 23:00 UTC")
	expect(t, Headline(view), "3 nodes to look at")

	now = now.Add(20 * time.Minute)
	reports = &nodes.Reports{Source: nodes.Source{Kind: nodes.KindReports, State: nodes.Unreachable}}
	view = poll()
	expect(t, texts(view, "Pods")[1:4], []string{"full: 110 of 110 (as of 20 min ago)", "quiet: ? of 110", "fine: 7 of 110 (as of 20 min ago)"})
	expect(t, texts(view, "State")[2], "quiet: ready, silent (silent as of 20 min ago)")
	expect(t, Headline(view), "3 nodes to look at, and the source of reports is unreachable")
}

func TestALostNodeIsNotBuriedUnderAnUnreachableCluster(t *testing.T) {
	tracker := newTracker()
	fleet := map[string]time.Time{}
	for i := range 1200 {
		fleet[fmt.Sprint("fleet-", i)] = noon()
	}
	small := listing("eu", map[string]time.Time{"z": noon().Add(-time.Hour)})
	tracker.Update(noon(), []nodes.Listing{small, listing("us", fleet)}, nil)
	view, _ := tracker.Update(noon().Add(time.Minute), []nodes.Listing{small, listing("us", nil)}, nil)
	expect(t, Headline(view), "1 node to look at: z is lost, and cluster us is unreachable")
	expect(t, texts(view, "State")[0], "z: lost (for 56 min)")

	view, _ = tracker.Update(noon().Add(2*time.Minute), []nodes.Listing{listing("eu", nil), listing("us", nil)}, nil)
	expect(t, texts(view, "State")[:2], []string{"z: unknown (for under 1 s, was lost)", "fleet-0: unknown (for 1 min)"})
}

func TestTroubleThatTheStateDoesNotTell(t *testing.T) {
	tracker := newTracker()
	cluster := listing("c", map[string]time.Time{"fine": noon(), "gpu": noon(), "quiet": noon()})
	for name, usable := range map[string]int64{"fine": 8, "gpu": 0} {
		facts := cluster.Nodes[name]
		facts.GPU = nodes.GPU{Count: 8, Allocatable: usable}
		cluster.Nodes[name] = facts
	}
	reports := &nodes.Reports{Source: nodes.Source{Kind: nodes.KindReports, State: nodes.OK}, ByNode: map[nodes.Key]nodes.Report{
		{Name: "fine"}: {At: noon()}, {Name: "gpu"}: {At: noon()}, {Name: "quiet"}: {At: noon().Add(-time.Hour)},
	}}
	inTrouble := func(view nodes.View) (names []string) {
		for _, row := range NewTable(view, nil).Rows {
			if slices.Contains(strings.Fields(row.Tags()), "trouble") {
				names = append(names, row.Node.Name+" "+describeTrouble(row.Node))
			}
		}
		return names
	}
	view, _ := tracker.Update(noon(), []nodes.Listing{cluster}, reports)
	expect(t, inTrouble(view), []string{"quiet is silent", "gpu is without a usable GPU"})
	// The other reports go stale too, as they do where the scraper goes through the API server.
	view, _ = tracker.Update(noon().Add(time.Hour), []nodes.Listing{listing("c", nil)}, reports)
	expect(t, inTrouble(view), []string{"gpu was without a usable GPU", "quiet was silent"})
}
