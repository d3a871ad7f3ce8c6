package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	NodesEntry = "- {header: Nodes, query: '" + NodeQuery + "'}\n"
	JobsEntry  = "- {header: Jobs, query: 'avg by (job) (avg_over_time(probe_success[1d]))'}\n"
)

func (s Service) Reloads() []LogLine {
	return slices.DeleteFunc(s.Log(), func(line LogLine) bool { return line.Msg != "reload" })
}

// Reload sends SIGHUP, and returns the log's next line about a reload.
func (s Service) Reload() LogLine {
	s.T.Helper()
	before := len(s.Reloads())
	s.Signal(syscall.SIGHUP)
	Must(s.T, testbed.Poll(Patiently(s.T), func() (bool, error) { return len(s.Reloads()) > before, nil }))
	return s.Reloads()[before]
}

const PageOrigin = "https://status.example.com"

// Environment returns the whole environment of one of our programs. Of two values for a variable, the later wins.
func Environment(variables ...string) []string {
	const quickExit = "GORACE=atexit_sleep_ms=0" // A binary with the race detector would linger for a second.
	return append([]string{quickExit, clockVariable + "=" + clockShift().String()}, variables...)
}

// Settings is environment with the settings that the service requires, but for the groups.
func Settings(storeURL string, more ...string) []string {
	return append(Environment("LISTEN=127.0.0.1:0", "METRICS_URL="+storeURL, "PAGE_ORIGIN="+PageOrigin, "REFRESH_SECS=1"), more...)
}

// Groups returns the GROUPS setting for headers and queries in turn.
func Groups(headersAndQueries ...string) string {
	var pairs [][]string
	for i := 0; i < len(headersAndQueries); i += 2 {
		pairs = append(pairs, headersAndQueries[i:i+2])
	}
	text, _ := json.Marshal(pairs)
	return "GROUPS=" + string(text)
}

type Service struct {
	*testbed.Service
	T testing.TB
}

// StartService starts the service. When the test ends, it checks that SIGTERM gives exit 0 and that all output was JSON on stdout.
func StartService(t testing.TB, storeURL string, more ...string) Service {
	t.Helper()
	return StartBuild(t, ServiceProgram, storeURL, more...)
}

// StartBuild is StartService for a given build of the service.
func StartBuild(t testing.TB, program, storeURL string, more ...string) Service {
	t.Helper()
	started, err := testbed.StartService(Patiently(t), program, Settings(storeURL, more...))
	Must(t, err)
	s := Service{started, t}
	t.Cleanup(func() {
		if err := s.Stop(syscall.SIGTERM); err != nil || s.Stderr() != "" {
			t.Errorf("want exit 0 and nothing on stderr; got %v", err)
		}
		s.Log()
		if t.Failed() {
			t.Logf("the service printed:\n%.4000s\n%s", s.Stdout(), s.Stderr())
		}
	})
	return s
}

// StartWrapped runs the service through another command.
func StartWrapped(t testing.TB, env []string, command string, args ...string) Service {
	t.Helper()
	started, err := testbed.StartService(Patiently(t), command, env, args...)
	Must(t, err)
	t.Cleanup(func() { _ = started.Stop(syscall.SIGTERM) })
	return Service{started, t}
}

type LogLine struct {
	Level, Msg, Result, Error, Warning string
	DurationMs                         *int `json:"duration_ms"`
}

func (s Service) Log() (lines []LogLine) {
	s.T.Helper()
	for text := range strings.Lines(s.Stdout()) {
		var line LogLine
		if err := json.Unmarshal([]byte(text), &line); err != nil && strings.HasSuffix(text, "\n") {
			s.T.Errorf("a log line is not JSON: %s", text)
		}
		lines = append(lines, line)
	}
	return lines
}

// AwaitLog returns the first line whose error or warning holds all the parts.
func (s Service) AwaitLog(parts ...string) (found LogLine) {
	s.T.Helper()
	err := testbed.Poll(Patiently(s.T), func() (bool, error) {
		for _, found = range s.Log() {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(found.Error+found.Warning, part) }) {
				return true, nil
			}
		}
		return false, nil
	})
	if err != nil {
		s.T.Fatalf("the log never said %q", parts)
	}
	return found
}

func (s Service) Health(headers ...string) Response {
	s.T.Helper()
	return Request(s.T, http.MethodGet, s.URL+"/health", headers...)
}

func (s Service) AwaitHealth() (got Response) {
	s.T.Helper()
	err := testbed.Poll(Patiently(s.T), func() (bool, error) {
		got = s.Health()
		return got.Status == http.StatusOK, nil
	})
	if err != nil {
		s.T.Fatalf("/health stayed at %d", got.Status)
	}
	return got
}

// ExpectFailure waits for a refresh whose error holds all the parts, and checks what the public is told.
func (s Service) ExpectFailure(parts ...string) {
	s.T.Helper()
	line := s.AwaitLog(parts...)
	if line.Level != "ERROR" || line.Msg != "refresh" || line.Result != "failure" || line.DurationMs == nil {
		s.T.Errorf("want a failed refresh with its duration; got %+v", line)
	}
	ExpectError(s.T, s.Health(), http.StatusServiceUnavailable, "health data unavailable")
}

// AwaitRefreshes returns once count more refreshes have ended. The first may have begun before the call.
func (s Service) AwaitRefreshes(count int) {
	s.T.Helper()
	ended := func() int { return strings.Count(s.Stdout(), `"msg":"refresh"`) }
	want := ended() + count
	Must(s.T, testbed.Poll(Patiently(s.T), func() (bool, error) { return ended() >= want, nil }))
}
