package deploy

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestTheDemoServesItsFleetAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "demo")
	e2e.Must(t, testbed.Build(t.Context(), program, "demo"))
	scratch := t.TempDir()
	demo, err := testbed.Start(program, append(os.Environ(), "TMPDIR="+scratch), "-listen", "127.0.0.1:0")
	e2e.Must(t, err)
	t.Cleanup(func() { _ = demo.Stop(os.Interrupt) })
	serviceAddress, err := demo.Await(e2e.Patiently(t), `The snapshot: +http://(\S+)/health\n`)
	e2e.Must(t, err)
	storeAddress, err := demo.Await(e2e.Patiently(t), `VictoriaMetrics: http://(\S+)/vmui`)
	e2e.Must(t, err)

	e2e.ExpectText(t, demo.Stdout(), "Frankfurt servers", "Products", "100.00%  fra-node-01")
	fleet := e2e.Decode(t, e2e.Request(t, "GET", "http://"+serviceAddress+"/health").Body).Groups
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

	live := e2e.Service{Service: &testbed.Service{URL: "http://" + serviceAddress}, T: t}
	got := live.Status()
	e2e.ExpectEqual(t, got.Groups[0].Rows[0].DaysWithData, 90)
	e2e.ExpectEqual(t, []any{got.Status, got.Groups[0].Rows[0].Title, got.Groups[1].Rows[11].Status}, []any{"operational", "Website", "down"})
	e2e.ExpectText(t, string(live.Get("/").Body), "are invented", "Maintenance · Scheduled", "Resolved", "planned downtime", `">Errors on the API</a>`)
	noticesFile, err := demo.Await(e2e.Patiently(t), `Notices to edit: (.+)\n`)
	e2e.Must(t, err)
	_, example, _ := strings.Cut(string(e2e.ReadFile(t, noticesFile)), "#\n")
	e2e.ReplaceFile(t, noticesFile, strings.ReplaceAll(example, "# ", ""))
	live.AwaitText("/", "Degraded service", "Search is slow")
	first, err := demo.Await(e2e.Patiently(t), `Webhook: (.*)\n`)
	e2e.Must(t, err)
	e2e.ExpectText(t, first, "incident.investigating | Search is slow | We are looking into it.")

	token, err := demo.Await(e2e.Patiently(t), `this token: (\S+)\n`)
	e2e.Must(t, err)
	desk, err := demo.Await(e2e.Patiently(t), `The desk: +(\S+)\n`)
	e2e.Must(t, err)
	e2e.ExpectText(t, string(e2e.Request(t, "GET", desk, "Authorization", "Bearer "+token).Body), "Search is slow", "fra-node-12", "Post an incident")

	admin, err := demo.Await(e2e.Patiently(t), `The node view: +(\S+)/nodes\n`)
	e2e.Must(t, err)
	nodeView := e2e.Service{Service: &testbed.Service{URL: admin}, T: t}
	e2e.AwaitJSON(nodeView, "/node/status", func(got e2e.NodeStatus) bool {
		return strings.Contains(got.States(), "frankfurt/fra-node-12=lost frankfurt/fra-node-13=ready")
	})
	e2e.ExpectText(t, string(nodeView.Get("/nodes").Body), ">2 lost<", ">1 offline<", ">1 busy<", ">1 cordoned<", ">1 silent<", "none available")

	e2e.Must(t, demo.Stop(os.Interrupt))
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
