package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestTheDemoServesItsFleetAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "demo")
	must(t, testbed.Build(t.Context(), program, "demo"))
	scratch := t.TempDir()
	demo, err := testbed.Start(program, append(os.Environ(), "TMPDIR="+scratch), "-listen", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = demo.Stop(os.Interrupt) })
	serviceAddress, err := demo.Await(patiently(t), `The snapshot: +http://(\S+)/health\n`)
	must(t, err)
	storeAddress, err := demo.Await(patiently(t), `VictoriaMetrics: http://(\S+)/vmui`)
	must(t, err)

	expectText(t, demo.Stdout(), "Nodes (synthetic sample)", "Public services (synthetic sample)", "100.00%  sample-node-01")
	fleet := decode(t, request(t, "GET", "http://"+serviceAddress+"/health").body).Groups
	if len(fleet[0].Names) != 8 || len(fleet[1].Names) != 20 {
		t.Fatalf("want 8 services and 20 nodes; got %v and %v", fleet[0].Names, fleet[1].Names)
	}
	for story, fits := range map[string]func([]any) bool{
		"was down for a day": func(days []any) bool { return slices.Contains(days, 0.0) },
		"has a gap":          func(days []any) bool { return days[0] != nil && days[29] != nil && slices.Contains(days, nil) },
		"joined late":        func(days []any) bool { return days[0] == nil && days[29] != nil },
		"left":               func(days []any) bool { return days[0] != nil && days[29] == nil },
	} {
		if !slices.ContainsFunc(fleet[1].Values, fits) {
			t.Errorf("no node %s", story)
		}
	}

	live := service{&testbed.Service{URL: "http://" + serviceAddress}, t}
	got := live.status()
	expectEqual(t, []any{got.Status, got.Groups[0].Rows[0].Title, got.Groups[1].Rows[11].Status}, []any{"operational", "Website", "down"})
	expectText(t, string(live.get("/").body), "Maintenance · Scheduled", "Resolved", "planned downtime", `">Errors on the API</a>`)
	noticesFile, err := demo.Await(patiently(t), `Notices to edit: (.+)\n`)
	must(t, err)
	_, example, _ := strings.Cut(string(readFile(t, noticesFile)), "#\n")
	replaceFile(t, noticesFile, strings.ReplaceAll(example, "# ", ""))
	live.awaitText("/", "Degraded service", "Search is slow")

	admin, err := demo.Await(patiently(t), `The node view: +(\S+)/nodes\n`)
	must(t, err)
	nodeView := service{&testbed.Service{URL: admin}, t}
	awaitJSON(nodeView, "/node/status", func(got nodeStatus) bool {
		return strings.Contains(got.states(), "sample/sample-node-12=lost sample/sample-node-13=ready")
	})
	expectText(t, string(nodeView.get("/nodes").body), ">2 lost<", ">1 offline<", ">1 busy<", ">1 cordoned<", ">1 silent<", "none available")

	must(t, demo.Stop(os.Interrupt))
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v (%v)", left, err)
	}
	for _, address := range []string{serviceAddress, storeAddress} {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			t.Errorf("%s still listens", address)
		}
	}
}
