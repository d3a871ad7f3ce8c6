package config

import (
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
)

const soundQuery = "avg by (node) (avg_over_time(up[1d]))"

// load reads sound settings, with the given variables replaced.
func load(variables ...string) (Config, error) {
	return Load(append([]string{
		"LISTEN=127.0.0.1:8080", "METRICS_URL=http://store:8428", "PAGE_ORIGIN=https://status.example.com",
		"REFRESH_SECS=60", `GROUPS=[["Nodes", "` + soundQuery + `"]]`,
	}, variables...))
}

func mustLoad(t *testing.T, variables ...string) Config {
	t.Helper()
	cfg, err := load(variables...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// plainGroups returns groups that set none of the page's keys, for headers and queries in turn.
func plainGroups(headersAndQueries ...string) (groups []Group) {
	for pair := range slices.Chunk(headersAndQueries, 2) {
		groups = append(groups, Group{
			GroupID: snapshot.GroupID{Header: pair[0], Position: len(groups) + 1},
			Query:   pair[1], Page: PageGroup{Window: 5 * time.Minute, Target: 0.999, RetireAfter: 24 * time.Hour},
		})
	}
	return groups
}

// wantFaults checks that err has one line for each part, in order, holding that part.
func wantFaults(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want %q", parts)
	} else if !slices.EqualFunc(strings.Split(err.Error(), "\n"), parts, strings.Contains) {
		t.Errorf("error:\n%v\nwant lines with:\n%s", err, strings.Join(parts, "\n"))
	}
}

func TestDefaults(t *testing.T) {
	want := Config{
		Listen: "127.0.0.1:8080", Store: promapi.Store{URL: &url.URL{Scheme: "http", Host: "store:8428"}, Timeout: 30 * time.Second},
		Origins: []string{"https://status.example.com"}, Refresh: time.Minute,
		Days: 30, MaxSeries: 100_000, LogLevel: slog.LevelInfo, Groups: plainGroups("Nodes", soundQuery),
	}
	if diff := cmp.Diff(want, mustLoad(t, "HISTORY_DAYS=", "LOG_LEVEL= ", "GROUPS_FILE="), cmpopts.IgnoreFields(Group{}, "Review"), cmpopts.EquateComparable(database.Location{})); diff != "" {
		t.Error(diff)
	}
}

func TestValuesAreTrimmedAndNeverExpanded(t *testing.T) {
	got := mustLoad(t, "HOME=/home", "LISTEN= [::1]:0\n", "METRICS_URL=\tHTTPS://store/$HOME/ ", "PAGE_ORIGIN= * ", "REFRESH_SECS=1\r",
		"HISTORY_DAYS= 366", "QUERY_TIMEOUT_SECS=05", "MAX_SERIES=7 ", "LOG_LEVEL=WARNING", "QUERY_SYNTAX_CHECK= False",
		`GROUPS= [[" $HOME ", "${HOME} $$ "]] `)
	want := Config{
		Listen: "[::1]:0", Store: promapi.Store{URL: &url.URL{Scheme: "https", Host: "store", Path: "/$HOME/"}, Timeout: 5 * time.Second},
		Origins: []string{"*"}, Refresh: time.Second,
		Days: 366, MaxSeries: 7, LogLevel: slog.LevelWarn, Groups: plainGroups(" $HOME ", "${HOME} $$ "),
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(database.Location{})); diff != "" {
		t.Error(diff)
	}
}

func TestOriginsAreWrittenAsBrowsersSendThem(t *testing.T) {
	for value, want := range map[string][]string{
		"HTTPS://Status.Example.COM:443/":        {"https://status.example.com"},
		"http://a.test:80, https://b.test:80/ ,": {"http://a.test", "https://b.test:80"},
		"http://a.test:443,http://a.test:":       {"http://a.test:443", "http://a.test"},
		"http://[::1]:80,http://[::1]:03000":     {"http://[::1]", "http://[::1]:3000"},
		"http://[fd00::]":                        {"http://[fd00::]"},
	} {
		if got := mustLoad(t, "PAGE_ORIGIN="+value).Origins; !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func TestBadValues(t *testing.T) {
	for variable, want := range map[string]string{
		"LISTEN=8080":                          `"8080" is not a socket address; write host:port`,
		"LISTEN=:65536":                        `":65536" is not a socket address`,
		"LISTEN=localhost:":                    `"localhost:" is not a socket address`,
		"LISTEN=http://localhost:80":           `"http://localhost:80" is not a socket address`,
		"METRICS_URL=store:8428":               "not an http or https URL",
		"METRICS_URL=ftp://store":              "not an http or https URL",
		"METRICS_URL=http://:8428":             "not an http or https URL",
		"METRICS_URL=http://store:99999":       "not an http or https URL",
		"METRICS_URL=http://store/vmui/?#/":    "has a ? or #",
		"PAGE_ORIGIN=status.example.com":       `"status.example.com" is not an origin`,
		"PAGE_ORIGIN=null":                     `"null" is not an origin`,
		"PAGE_ORIGIN=https://a.test/status":    `"https://a.test/status" is a page's address, not its origin; write https://a.test`,
		"PAGE_ORIGIN=https://*.a.test":         `"https://*.a.test" has a wildcard`,
		"PAGE_ORIGIN=https://a.test,*":         `"*" has a wildcard`,
		"PAGE_ORIGIN=https://büro.test":        `"https://büro.test" is not ASCII`,
		"PAGE_ORIGIN=,":                        `"," names no origin`,
		"REFRESH_SECS=0":                       `"0" is not a whole number from 1 to`,
		"REFRESH_SECS=60s":                     `"60s" is not a whole number`,
		"REFRESH_SECS=1.5":                     `"1.5" is not a whole number`,
		"REFRESH_SECS=9223372036854775807":     `"9223372036854775807" is not a whole number from 1 to 2147483647`,
		"HISTORY_DAYS=0":                       `"0" is not a whole number from 1 to 366`,
		"HISTORY_DAYS=367":                     `"367" is not a whole number from 1 to 366`,
		"QUERY_TIMEOUT_SECS=-1":                `"-1" is not a whole number`,
		"MAX_SERIES=100,000":                   `"100,000" is not a whole number`,
		"QUERY_SYNTAX_CHECK=maybe":             `"maybe" is not a switch; write true or false`,
		"LOG_LEVEL=\x1b[31mloud\nsecond line.": `"\x1b[31mloud\nsecond line." is not a level`,
	} {
		name, _, _ := strings.Cut(variable, "=")
		_, err := load(variable)
		wantFaults(t, err, name+": "+want)
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := Load(nil)
	wantFaults(t, err, "LISTEN: not set; give the address", "METRICS_URL: not set", "PAGE_ORIGIN: not set", "REFRESH_SECS: not set",
		"GROUPS: not set; bash drops this variable")

	_, err = load("LISTEN= ", "HISTORY_DAYS=x", "QUERY_SYNTAX_CHECK=x", "GROUPS=[\n[\"A\", \"up{\"],\n[\"B\"],\n{\"query\": \"sum(\"}]")
	wantFaults(t, err, "LISTEN: not set", "HISTORY_DAYS: ", "QUERY_SYNTAX_CHECK: ",
		`GROUPS, line 2, group "A" (#1): the query has a syntax error`,
		`GROUPS, line 3, group "B" (#2): a pair needs 2 items and this has 1`,
		`GROUPS, line 4, group #3: the key "header" is missing`,
		`GROUPS, line 4, group #3: the query has a syntax error`)
}

func TestAPasswordIsNeverRepeated(t *testing.T) {
	for _, name := range []string{"METRICS_URL", "LISTEN", "PAGE_ORIGIN", "REFRESH_SECS", "GROUPS", "GROUPS_FILE"} {
		for _, value := range []string{
			"http://user:hunter2@store:port", "user:hunter2@store", "http://user:hunter2%zz@store", "http://user:hunter2,/x@store",
			"http://user:1/hunter2@store", "http://user:1/hunter2 é@store", "http://user:1#hunter2@store", "http://hunter2@store?x",
		} {
			_, err := load("GROUPS=", name+"="+value)
			if err == nil || !strings.Contains(err.Error(), name+": ") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s=%s: %v", name, value, err)
			}
		}
	}
}

func TestHelpAndManualListEverySetting(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	service := declared[settings]()
	for i, v := range append(service, declared[consoleSettings]()...) {
		help := map[bool]string{true: Help(), false: ConsoleHelp()}[i < len(service)]
		if v.help == "" || !strings.Contains(help, "  "+v.name) {
			t.Errorf("--help does not explain %s", v.name)
		}
		row := "| `" + v.name + "` |"
		if v.fallback != "" {
			row += " `" + v.fallback + "` |"
		}
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/settings.md has no row %s", row)
		}
	}
}

func TestCheckNeedsOnlyTheStoreAndTheGroups(t *testing.T) {
	_, err := LoadForCheck([]string{"LISTEN=8080", "PAGE_ORIGIN="})
	wantFaults(t, err, `LISTEN: "8080" is not a socket address`, "METRICS_URL: not set", "GROUPS: not set")
}

func TestTheTwoListenersNeedTheirOwnPorts(t *testing.T) {
	for _, address := range []string{"127.0.0.1:8080", ":8080"} {
		_, err := load("ADMIN_LISTEN=" + address)
		wantFaults(t, err, "ADMIN_LISTEN: has the port of LISTEN")
	}
	mustLoad(t, "ADMIN_LISTEN=127.0.0.2:8080")
	mustLoad(t, "ADMIN_LISTEN=:0", "LISTEN=:0")
}
