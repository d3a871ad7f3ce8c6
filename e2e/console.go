package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const ConsoleToken = "console-t0ken"

// Console is a running node-console, and the token to log in with.
type Console struct {
	Service
	Token string
}

// StartConsole starts a console with actions on. When the test ends, it checks that SIGTERM gives exit 0, and that the log is JSON without the token.
func StartConsole(t testing.TB, more ...string) Console {
	t.Helper()
	env := Environment("ADMIN_LISTEN=127.0.0.1:0", "NODE_CLUSTERS=eu", "KUBECONFIG="+os.DevNull, "NODE_ACTIONS=true", "NODE_POLL_SECS=1", "ADMIN_TOKEN_FILE="+TempFile(t, ConsoleToken))
	started, err := testbed.StartService(Patiently(t), ConsoleProgram, append(env, more...))
	Must(t, err)
	c := Console{Service{started, t}, ConsoleToken}
	t.Cleanup(func() {
		select {
		case <-c.Exited(): // The test has ended it.
		default:
			Must(t, c.Stop(syscall.SIGTERM))
		}
		c.Log()
		ExpectNoSecret(t, c.Output(), ConsoleToken)
		if t.Failed() {
			t.Logf("the console printed:\n%.8000s", c.Output())
		}
	})
	return c
}

// Post sends a body as curl -d would, with further header names and values in turn.
func (c Console) Post(path, body string, headers ...string) Response {
	c.T.Helper()
	req, err := http.NewRequestWithContext(Patiently(c.T), http.MethodPost, c.URL+path, strings.NewReader(body))
	Must(c.T, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth("anyone", c.Token)
	return roundTrip(c.T, req, headers...)
}

// ExpectAnswer checks the status of an answer, its error or outcome, and parts of its message.
func ExpectAnswer(t testing.TB, got Response, status int, code string, parts ...string) {
	t.Helper()
	var answer struct{ Error, Outcome, Message string }
	err := json.Unmarshal(got.Body, &answer)
	if err != nil || got.Status != status || answer.Error+answer.Outcome != code || answer.Message == "" {
		t.Errorf("got %d %s, want %d %s", got.Status, got.Body, status, code)
	}
	ExpectText(t, answer.Message, parts...)
}
