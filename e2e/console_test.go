package e2e

import (
	"debug/buildinfo"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const consoleToken = "console-t0ken"

// console is a running node-console, and the token to log in with.
type console struct {
	service
	token string
}

// startConsole starts a console with actions on. When the test ends, it checks that SIGTERM gives exit 0, and that the log is JSON without the token.
func startConsole(t testing.TB, more ...string) console {
	t.Helper()
	env := environment("ADMIN_LISTEN=127.0.0.1:0", "NODE_CLUSTERS=eu", "KUBECONFIG="+os.DevNull, "NODE_ACTIONS=true", "NODE_POLL_SECS=1", "ADMIN_TOKEN_FILE="+tempFile(t, consoleToken))
	started, err := testbed.StartService(patiently(t), consoleProgram, append(env, more...))
	must(t, err)
	c := console{service{started, t}, consoleToken}
	t.Cleanup(func() {
		select {
		case <-c.Exited(): // The test has ended it.
		default:
			must(t, c.Stop(syscall.SIGTERM))
		}
		c.log()
		expectNoSecret(t, c.Output(), consoleToken)
		if t.Failed() {
			t.Logf("the console printed:\n%.8000s", c.Output())
		}
	})
	return c
}

func (c console) get(path string) response {
	c.t.Helper()
	return c.service.get(path, "Authorization", "Bearer "+c.token)
}

// post sends a body as curl -d would, with further header names and values in turn.
func (c console) post(path, body string, headers ...string) response {
	c.t.Helper()
	req, err := http.NewRequestWithContext(patiently(c.t), http.MethodPost, c.URL+path, strings.NewReader(body))
	must(c.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth("anyone", c.token)
	return roundTrip(c.t, req, headers...)
}

// expectAnswer checks the status of an answer, its error or outcome, and parts of its message.
func expectAnswer(t testing.TB, got response, status int, code string, parts ...string) {
	t.Helper()
	var answer struct{ Error, Outcome, Message string }
	if err := json.Unmarshal(got.body, &answer); err != nil || got.status != status || answer.Error+answer.Outcome != code || answer.Message == "" {
		t.Errorf("got %d %s, want %d %s", got.status, got.body, status, code)
	}
	expectText(t, answer.Message, parts...)
}

func TestTheServiceHasNoCodeToChangeACluster(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]bool{plainProgram: false, consoleProgram: true} {
		path, err := exec.LookPath(program)
		must(t, err)
		info, err := buildinfo.ReadFile(path)
		must(t, err)
		for _, module := range []string{"k8s.io/kubectl", "k8s.io/api"} {
			if got := strings.Contains(info.String(), "dep\t"+module+"\t"); got != want {
				t.Errorf("%s links %s: %v", program, module, got)
			}
		}
	}
}

func TestTheConsoleAlwaysDemandsAToken(t *testing.T) {
	t.Parallel()
	c := startConsole(t, "ADMIN_TOKEN_FILE=", "NODE_ACTIONS=", "PAGE_LOGO_FILE=not-its-setting", "METRICS_TOKEN_FILE=not-needed")
	for _, c.token = range []string{"", consoleToken} {
		for _, path := range []string{"/", "/nodes", "/node/status", "/node/events", "/node?node=a", "/node/detail?node=a", "/metrics"} {
			expectEqual(t, c.get(path).status, http.StatusUnauthorized)
		}
		expectEqual(t, []int{c.post("/node/actions", "{}").status, c.post("/node", "").status, c.get("/livez").status}, []int{401, 401, 200})
	}
	var err error
	c.token, err = c.Await(patiently(t), `Open `+c.URL+`/nodes, .* token: (\w{20,})\n`)
	must(t, err)
	expectNoSecret(t, c.Stdout(), c.token)
	expectAnswer(t, c.get("/node/detail?node=a"), 502, "cluster_error", `the kubeconfig has no context "eu"`)
	expectAnswer(t, c.post("/node/actions", `{"node": "a", "action": "cordon"}`), 403, "actions_off", "NODE_ACTIONS=true")

	expectExit(t, run(t, []string{"NODE_CLUSTERS=eu", "ADMIN_LISTEN=:9090"}, consoleProgram), 2, "ADMIN_TOKEN_FILE: not set, and ADMIN_LISTEN is not on loopback")
	expectExit(t, run(t, []string{"NODE_ACTIONS=please"}, consoleProgram), 2, "NODE_CLUSTERS: not set", `NODE_ACTIONS: "please" is not a switch`)
}

func TestTheConsoleRefusesBadRequestsWithoutAskingTheCluster(t *testing.T) {
	t.Parallel()
	c := startConsole(t, "NODE_CLUSTERS=eu,us")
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
		expectAnswer(t, c.post("/node/actions", bad[0]), 400, bad[1], bad[2])
	}
	expectAnswer(t, c.post("/node/actions", `{"cluster": "asia", "node": "a", "action": "drain"}`), 404, "cluster_not_found")
	for _, path := range []string{"/node/actions", "/node"} {
		for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
			expectAnswer(t, c.post(path, node+`"action": "cordon"}`, from...), 403, "cross_origin")
		}
	}
	expectEqual(t, c.get("/node/actions?cluster=eu&node=a&action=cordon").status, http.StatusMethodNotAllowed)
}
