package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestBadSettingsExit2WithEveryFault(t *testing.T) {
	t.Parallel()
	env := []string{"METRICS_URL=ftp://reader:s3cret@store", "REFRESH_SECS=5m", "HISTORY_DAYS=367",
		`GROUPS=[{"header": "A", "querry": "up"}, ["B", "avg(up"], ["C", "avg_over_time(up[$__interval])"]]`}
	got := e2e.Run(t, env, e2e.ServiceProgram)
	e2e.ExpectExit(t, got, 2, "LISTEN: not set", "METRICS_URL: ", "PAGE_ORIGIN: not set", "REFRESH_SECS: ", "HISTORY_DAYS: ",
		`group "A" (#1): unknown key "querry"`, `group "B" (#2)`, `group "C" (#3)`, "$__interval")
	e2e.ExpectNoSecret(t, got.Stderr, "s3cret")
}

func TestBashDropsGroupsAndTheAdviceWorks(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	env := e2e.Settings(e2e.UnusedStore, "PATH="+os.Getenv("PATH"))
	const typed = `GROUPS='[["A", "up", "extra"]]' cluster-health-api`
	e2e.ExpectExit(t, e2e.Run(t, env, "bash", "-c", typed), 2, "GROUPS: not set", "bash drops this variable", "env GROUPS='")
	e2e.ExpectExit(t, e2e.Run(t, env, "bash", "-c", "env "+typed), 2, `group "A" (#1)`)
}

func TestASlowParseExitsAtTheFirst(t *testing.T) {
	t.Parallel()
	slow := e2e.SlowToParse()
	got := e2e.Run(t, e2e.Settings(e2e.UnusedStore, e2e.Groups("First", slow, "Second", slow)), e2e.ServiceProgram)
	e2e.ExpectExit(t, got, 2, `group "First"`, "over 2 s to parse")
	if strings.Contains(got.Stderr, "Second") {
		t.Errorf("parsing went on:\n%s", got.Stderr)
	}
}

func TestWithoutTheSyntaxCheckTheStoreJudges(t *testing.T) {
	t.Parallel()
	s := e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", "avg(up"), "QUERY_SYNTAX_CHECK=false")
	s.ExpectFailure("HTTP 400", `group "Nodes"`, "check the query")
}

func TestHelpVersionAndUnknownArguments(t *testing.T) {
	t.Parallel()
	help := e2e.Run(t, nil, e2e.ServiceProgram, "--help")
	version := e2e.Run(t, nil, e2e.ServiceProgram, "version")
	e2e.ExpectText(t, help.Stdout, "LISTEN", "METRICS_URL", "PAGE_ORIGIN", "REFRESH_SECS", "GROUPS", "GROUPS_FILE",
		"HISTORY_DAYS", "QUERY_TIMEOUT_SECS", "MAX_SERIES", "LOG_LEVEL", "QUERY_SYNTAX_CHECK", "show [--json] URL")
	if help.Code != 0 || version.Code != 0 || !regexp.MustCompile(`^cluster-health-api \S+ go\S+ \w+/\w+\n$`).MatchString(version.Stdout) {
		t.Errorf("--help exits %d; version gives %+v", help.Code, version)
	}
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "serve"), 2, "see --help")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "show"), 2, "show takes one URL")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "forget", "--row", "a", "--row", "b", "--yes"), 2, "or one of each")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "notice", "open", "--group", "A", "--group", "B"), 2, "it is repeated")
}

func TestThePageParsesNoQueryWithTheSyntaxCheckOff(t *testing.T) {
	t.Parallel()
	env := e2e.Settings(e2e.UnusedStore, e2e.WithPage, "QUERY_SYNTAX_CHECK=false", "PATH="+os.Getenv("PATH"), "GOMAXPROCS=2",
		e2e.Objects(map[string]any{"header": "A", "query": e2e.SlowToParse()}, map[string]any{"header": "B", "query": "up", "current": e2e.SlowToParse()}))
	s := e2e.StartWrapped(t, env, "sh", "-c", `ulimit -d 262144 && exec "$0"`, e2e.PlainProgram) // Parsing would pass this cap.
	s.AwaitLog("the query for the days")
	e2e.ExpectText(t, s.Text("/"), "No data yet")
}
