//go:build system

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

// TestSystemTheUnit has systemd judge the unit. No systemd runs here, so the test itself runs the unit's commands, outside its sandbox.
func TestSystemTheUnit(t *testing.T) {
	t.Parallel()
	binary, err := exec.LookPath(e2e.ServiceProgram)
	e2e.Must(t, err)
	dir := t.TempDir()
	installed := func(file string) string {
		text := strings.NewReplacer("/usr/local/bin/"+e2e.ServiceProgram, binary, "/etc/cluster-health", dir, "/var/lib/cluster-health", dir).Replace(string(e2e.ReadFile(t, "../../systemd/"+file)))
		e2e.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
		return text
	}
	unit := installed("cluster-health.service")
	analyze := e2e.FromDebian(t, "systemd-analyze", "systemd")
	// An unknown key is only a warning.
	verified := e2e.Run(t, nil, analyze, "verify", dir+"/cluster-health.service")
	e2e.ExpectEqual(t, []any{verified.Code, verified.Stdout + verified.Stderr}, []any{0, ""})
	e2e.Execute(t, dir, analyze, "security", "--offline=true", "--threshold=15", "./cluster-health.service")

	groupsFile := filepath.Join(dir, "groups.yaml")
	e2e.ReplaceFile(t, groupsFile, e2e.NodesEntry)
	env := append(regexp.MustCompile(`(?m)^\w+=.*`).FindAllString(installed("settings.env"), -1),
		"LISTEN=127.0.0.1:0", e2e.WithAdmin, "METRICS_URL="+e2e.SharedStore().URL, "NOTICES_FILE="+e2e.TempFile(t, "no list"))
	commands := regexp.MustCompile(`(?m)^Exec(?:Start|Reload)=(.*)`).FindAllStringSubmatch(unit, -1)
	credentials := func(token, ca, cert, key string) []string {
		return []string{"METRICS_TOKEN_FILE=" + token, "ADMIN_TOKEN_FILE=" + token, "METRICS_CA_FILE=" + ca, "METRICS_CERT_FILE=" + cert, "METRICS_KEY_FILE=" + key}
	}
	id := e2e.NewIdentity(t, "client", nil)
	env = e2e.Environment(append(env, e2e.WithReports)...)
	s := e2e.StartWrapped(t, slices.Concat(env, credentials(e2e.TempFile(t, "t0ken"), e2e.TempFile(t, id.CertPEM), e2e.TempFile(t, id.CertPEM), e2e.TempFile(t, id.KeyPEM))), commands[0][1])
	absent := filepath.Join(dir, "credentials")
	env = append(env, credentials(absent, absent, absent, absent)...) // as ExecReload has them
	env = append(env, "DESK_TOKEN_FILE="+absent, "WEBHOOKS_FILE="+absent)
	reload := func(content string) (got e2e.Outcome) {
		e2e.ReplaceFile(t, groupsFile, content)
		for _, command := range commands[1:] {
			words := strings.Fields(strings.Replace(command[1], "$MAINPID", strconv.Itoa(s.PID()), 1))
			got = e2e.Run(t, env, words[0], words[1:]...)
			if got.Code != 0 {
				break
			}
		}
		return got
	}
	e2e.ExpectEqual(t, reload(e2e.JobsEntry).Code, 0)
	e2e.Eventually(t, "a reload", func() bool { return len(s.Reloads()) == 1 })
	e2e.ExpectEqual(t, e2e.Decode(t, s.Health().Body).Groups[0].Header, "Jobs")
	e2e.ExpectExit(t, reload("[]"), 2, "the list of groups is empty")
	s.AwaitLog("the list of groups is empty")
	s.OnAdmin().AwaitText("/metrics", "cluster_health_database_up 1")
}
