//go:build system

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestSystemTheUnit has systemd judge the unit. No systemd runs here, so the test itself runs the unit's commands, outside its sandbox.
func TestSystemTheUnit(t *testing.T) {
	t.Parallel()
	binary, err := exec.LookPath(serviceProgram)
	must(t, err)
	dir := t.TempDir()
	installed := func(file string) string {
		text := strings.NewReplacer("/usr/local/bin/"+serviceProgram, binary, "/etc/cluster-health", dir).Replace(string(readFile(t, "../systemd/"+file)))
		must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
		return text
	}
	unit, analyze := installed("cluster-health.service"), fromDebian(t, "systemd-analyze", "systemd")
	// An unknown key is only a warning.
	verified := run(t, nil, analyze, "verify", dir+"/cluster-health.service")
	expectEqual(t, []any{verified.code, verified.stdout + verified.stderr}, []any{0, ""})
	execute(t, dir, analyze, "security", "--offline=true", "--threshold=15", "./cluster-health.service")

	groupsFile := filepath.Join(dir, "groups.yaml")
	replaceFile(t, groupsFile, nodesEntry)
	env := append(regexp.MustCompile(`(?m)^\w+=.*`).FindAllString(installed("settings.env"), -1),
		"LISTEN=127.0.0.1:0", withAdmin, "METRICS_URL="+sharedStore().URL, "NOTICES_FILE="+tempFile(t, "no list"))
	commands := regexp.MustCompile(`(?m)^Exec(?:Start|Reload)=(.*)`).FindAllStringSubmatch(unit, -1)
	credentials := func(token, ca, cert, key string) []string {
		return []string{"METRICS_TOKEN_FILE=" + token, "ADMIN_TOKEN_FILE=" + token, "METRICS_CA_FILE=" + ca, "METRICS_CERT_FILE=" + cert, "METRICS_KEY_FILE=" + key}
	}
	id := newIdentity(t, "client", nil)
	env = environment(append(env, withReports)...)
	s := startWrapped(t, slices.Concat(env, credentials(tempFile(t, "t0ken"), tempFile(t, id.certPEM), tempFile(t, id.certPEM), tempFile(t, id.keyPEM))), commands[0][1])
	absent := filepath.Join(dir, "credentials")
	env = append(env, credentials(absent, absent, absent, absent)...) // as ExecReload has them
	reload := func(content string) (got outcome) {
		replaceFile(t, groupsFile, content)
		for _, command := range commands[1:] {
			words := strings.Fields(strings.Replace(command[1], "$MAINPID", strconv.Itoa(s.PID()), 1))
			if got = run(t, env, words[0], words[1:]...); got.code != 0 {
				break
			}
		}
		return got
	}
	expectEqual(t, reload(jobsEntry).code, 0)
	eventually(t, "a reload", func() bool { return len(s.reloads()) == 1 })
	expectEqual(t, decode(t, s.health().body).Groups[0].Header, "Jobs")
	expectExit(t, reload("[]"), 2, "the list of groups is empty")
	s.awaitLog("the list of groups is empty")
}
