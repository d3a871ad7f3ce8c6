package nodes

import (
	"debug/buildinfo"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestTheServiceHasNoCodeToChangeACluster(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]bool{e2e.PlainProgram: false, e2e.ConsoleProgram: true} {
		path, err := exec.LookPath(program)
		e2e.Must(t, err)
		info, err := buildinfo.ReadFile(path)
		e2e.Must(t, err)
		for _, module := range []string{"k8s.io/kubectl", "k8s.io/api"} {
			if got := strings.Contains(info.String(), "dep\t"+module+"\t"); got != want {
				t.Errorf("%s links %s: %v", program, module, got)
			}
		}
	}
}

func TestTheConsoleAlwaysDemandsAToken(t *testing.T) {
	t.Parallel()
	c := e2e.StartConsole(t, "ADMIN_TOKEN_FILE=", "NODE_ACTIONS=", "PAGE_LOGO_FILE=not-its-setting", "METRICS_TOKEN_FILE=not-needed")
	for _, c.Token = range []string{"", e2e.ConsoleToken} {
		for _, path := range []string{"/", "/nodes", "/node/status", "/node/events", "/node?node=a", "/node/detail?node=a", "/metrics"} {
			e2e.ExpectEqual(t, c.Get(path).Status, http.StatusUnauthorized)
		}
		e2e.ExpectEqual(t, []int{c.Post("/node/actions", "{}").Status, c.Post("/node", "").Status, c.Get("/livez").Status}, []int{401, 401, 200})
	}
	var err error
	c.Token, err = c.Await(e2e.Patiently(t), `Open `+c.URL+`/nodes, .* token: (\w{20,})\n`)
	e2e.Must(t, err)
	e2e.ExpectNoSecret(t, c.Stdout(), c.Token)
	e2e.ExpectAnswer(t, c.Get("/node/detail?node=a"), 502, "cluster_error", `the kubeconfig has no context "eu"`)
	e2e.ExpectAnswer(t, c.Post("/node/actions", `{"node": "a", "action": "cordon"}`), 403, "actions_off", "NODE_ACTIONS=true")

	e2e.ExpectExit(t, e2e.Run(t, []string{"NODE_CLUSTERS=eu", "ADMIN_LISTEN=:9090"}, e2e.ConsoleProgram), 2, "ADMIN_TOKEN_FILE: not set, and ADMIN_LISTEN is not on loopback")
	e2e.ExpectExit(t, e2e.Run(t, []string{"NODE_ACTIONS=please"}, e2e.ConsoleProgram), 2, "NODE_CLUSTERS: not set", `NODE_ACTIONS: "please" is not a switch`)
}

func TestTheConsoleRefusesBadRequestsWithoutAskingTheCluster(t *testing.T) {
	t.Parallel()
	c := e2e.StartConsole(t, "NODE_CLUSTERS=eu,us")
	const node = `{"cluster": "eu", "node": "a", `
	for _, bad := range [][3]string{
		{"", "bad_request", "not an action"},
		{node + `"action": "drain", "dryRun": true}`, "bad_request", `unknown field "dryRun"`},
		{node + `"action": "drain", "force": "false"}`, "bad_request", "force"},
		{node + `"action": "drain"} {}`, "bad_request", "more follows"},
		{node + `"action": "drain", "reason": "` + strings.Repeat("x", 200_000) + `"}`, "bad_request", "too large"},
		{node + `"action": "drain", "reason": "` + strings.Repeat("x", 301) + `"}`, "bad_request", "shorten it"},
		{node + `"action": "reboot"}`, "bad_request", `"reboot" is not an action; choose from`},
		{node + `"action": "pool"}`, "bad_request", "not the name of a pool"},
		{node + `"action": "pool", "pool": "a b"}`, "bad_request", "not the name of a pool"},
		{`{"node": "a", "action": "drain"}`, "bad_request", "give both cluster and node"},
		{node + `"action": "terminate"}`, "confirm_required", `"a"`},
		{node + `"action": "fence", "confirm": "yes"}`, "confirm_required", `"a"`},
		{node + `"action": "delete", "confirm": "A"}`, "confirm_required", `"a"`},
	} {
		e2e.ExpectAnswer(t, c.Post("/node/actions", bad[0]), 400, bad[1], bad[2])
	}
	e2e.ExpectAnswer(t, c.Post("/node/actions", `{"cluster": "asia", "node": "a", "action": "drain"}`), 404, "cluster_not_found")
	for _, path := range []string{"/node/actions", "/node"} {
		for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
			e2e.ExpectAnswer(t, c.Post(path, node+`"action": "cordon"}`, from...), 403, "cross_origin")
		}
	}
	e2e.ExpectEqual(t, c.Get("/node/actions?cluster=eu&node=a&action=cordon").Status, http.StatusMethodNotAllowed)
}
