package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// unusedStore is for settings that must be refused before anything is queried.
const unusedStore = "http://127.0.0.1:0"

func expectExit(t testing.TB, got outcome, code int, inStderr ...string) {
	t.Helper()
	if got.code != code || got.stdout != "" {
		t.Errorf("got %+v, want exit %d and nothing on stdout", got, code)
	}
	expectText(t, got.stderr, inStderr...)
}

func TestBadSettingsExit2WithEveryFault(t *testing.T) {
	t.Parallel()
	env := []string{"METRICS_URL=ftp://reader:s3cret@store", "REFRESH_SECS=5m", "HISTORY_DAYS=367",
		`GROUPS=[{"header": "A", "querry": "up"}, ["B", "avg(up"], ["C", "avg_over_time(up[$__interval])"]]`}
	got := run(t, env, serviceProgram)
	expectExit(t, got, 2, "LISTEN: not set", "METRICS_URL: ", "PAGE_ORIGIN: not set", "REFRESH_SECS: ", "HISTORY_DAYS: ",
		`group "A" (#1): unknown key "querry"`, `group "B" (#2)`, `group "C" (#3)`, "$__interval")
	expectNoSecret(t, got.stderr, "s3cret")
}

func TestBashDropsGroupsAndTheAdviceWorks(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	env := settings(unusedStore, "PATH="+os.Getenv("PATH"))
	const typed = `GROUPS='[["A", "up", "extra"]]' cluster-health-api`
	expectExit(t, run(t, env, "bash", "-c", typed), 2, "GROUPS: not set", "bash drops this variable", "env GROUPS='")
	expectExit(t, run(t, env, "bash", "-c", "env "+typed), 2, `group "A" (#1)`)
}

// slowToParse returns a query whose templates expand without end.
func slowToParse() string {
	templates := []string{"f0(x) = abs(x)"}
	for i := 1; i < 40; i++ {
		templates = append(templates, fmt.Sprintf("f%d(x) = f%d(f%d(x))", i, i-1, i-1))
	}
	return "WITH (" + strings.Join(templates, ", ") + ") f39(up)"
}

func TestASlowParseExitsAtTheFirst(t *testing.T) {
	t.Parallel()
	slow := slowToParse()
	got := run(t, settings(unusedStore, groups("First", slow, "Second", slow)), serviceProgram)
	expectExit(t, got, 2, `group "First"`, "over 2 s to parse")
	if strings.Contains(got.stderr, "Second") {
		t.Errorf("parsing went on:\n%s", got.stderr)
	}
}

func TestWithoutTheSyntaxCheckTheStoreJudges(t *testing.T) {
	t.Parallel()
	s := startService(t, sharedStore().URL, groups("Nodes", "avg(up"), "QUERY_SYNTAX_CHECK=false")
	s.expectFailure("HTTP 400", `group "Nodes"`, "check the query")
}

func TestHelpVersionAndUnknownArguments(t *testing.T) {
	t.Parallel()
	help, version := run(t, nil, serviceProgram, "--help"), run(t, nil, serviceProgram, "version")
	expectText(t, help.stdout, "LISTEN", "METRICS_URL", "PAGE_ORIGIN", "REFRESH_SECS", "GROUPS", "GROUPS_FILE",
		"HISTORY_DAYS", "QUERY_TIMEOUT_SECS", "MAX_SERIES", "LOG_LEVEL", "QUERY_SYNTAX_CHECK", "show [--json] URL")
	if help.code != 0 || version.code != 0 || !regexp.MustCompile(`^cluster-health-api \S+ go\S+ \w+/\w+\n$`).MatchString(version.stdout) {
		t.Errorf("--help exits %d; version gives %+v", help.code, version)
	}
	expectExit(t, run(t, nil, serviceProgram, "serve"), 2, "see --help")
	expectExit(t, run(t, nil, serviceProgram, "show"), 2, "show takes one URL")
}

func TestShowDrawsAService(t *testing.T) {
	t.Parallel()
	store := storeWith(t, hourly("up", node("a\x1b[2Jb"), oldestDay(), dayRange(10, 29), 29*24))
	s := startService(t, store.URL, groups("Nodes", nodeQuery))
	s.awaitHealth()
	got := run(t, nil, serviceProgram, "show", s.URL+"/health")
	expectText(t, got.stdout, "\nNodes\n  "+strings.Repeat("·", 10)+strings.Repeat("█", 19)+`▄    99.79%  a\u001b[2Jb`+"\n")
	if got.code != 0 || strings.Contains(got.stdout, "\x1b") {
		t.Errorf("want exit 0 and no escape codes in a pipe; got %#v", got)
	}

	_ = store.Stop(os.Kill)
	s.expectFailure("cannot reach the store")
	expectExit(t, run(t, nil, serviceProgram, "show", s.URL+"/health"), 1, "HTTP 503 (health data unavailable)", "its log says why")
}

func TestShowIsColouredOnATerminalUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	url := serveGolden(t)
	for setting, wantColour := range map[string]bool{"TERM=xterm": true, "NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd := exec.CommandContext(patiently(t), serviceProgram, "show", url)
		cmd.Env = environment(setting)
		terminal, err := pty.Start(cmd)
		must(t, err)
		screen, _ := io.ReadAll(terminal) // on Linux, the end of a terminal is an error
		must(t, cmd.Wait())
		must(t, terminal.Close())
		expectText(t, string(screen), "büro 🚨")
		if got := strings.Contains(string(screen), "\x1b["); got != wantColour {
			t.Errorf("with %s, colour is %v", setting, got)
		}
	}
}

func TestThePageParsesNoQueryWithTheSyntaxCheckOff(t *testing.T) {
	t.Parallel()
	env := settings(unusedStore, withPage, "QUERY_SYNTAX_CHECK=false", "PATH="+os.Getenv("PATH"), "GOMAXPROCS=2",
		objects(map[string]any{"header": "A", "query": slowToParse()}, map[string]any{"header": "B", "query": "up", "current": slowToParse()}))
	s := startWrapped(t, env, "sh", "-c", `ulimit -d 262144 && exec "$0"`, plainProgram) // Parsing would pass this cap.
	s.awaitLog("the query for the days")
	expectText(t, s.text("/"), "No data yet")
}
