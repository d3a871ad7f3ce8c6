package e2e

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const pageOrigin = "https://status.example.com"

// environment returns the whole environment of one of our programs. Of two values for a variable, the later wins.
func environment(variables ...string) []string {
	const quickExit = "GORACE=atexit_sleep_ms=0" // A binary with the race detector would linger for a second.
	return append([]string{quickExit, clockVariable + "=" + clockShift().String()}, variables...)
}

// settings is environment with the settings that the service requires, but for the groups.
func settings(storeURL string, more ...string) []string {
	return append(environment("LISTEN=127.0.0.1:0", "METRICS_URL="+storeURL, "PAGE_ORIGIN="+pageOrigin, "REFRESH_SECS=1"), more...)
}

// groups returns the GROUPS setting for headers and queries in turn.
func groups(headersAndQueries ...string) string {
	var pairs [][]string
	for i := 0; i < len(headersAndQueries); i += 2 {
		pairs = append(pairs, headersAndQueries[i:i+2])
	}
	text, _ := json.Marshal(pairs)
	return "GROUPS=" + string(text)
}

type service struct {
	*testbed.Service
	t testing.TB
}

// startService starts the service. When the test ends, it checks that SIGTERM gives exit 0 and that all output was JSON on stdout.
func startService(t testing.TB, storeURL string, more ...string) service {
	t.Helper()
	return startBuild(t, serviceProgram, storeURL, more...)
}

// startBuild is startService for a given build of the service.
func startBuild(t testing.TB, program, storeURL string, more ...string) service {
	t.Helper()
	started, err := testbed.StartService(patiently(t), program, settings(storeURL, more...))
	must(t, err)
	s := service{started, t}
	t.Cleanup(func() {
		if err := s.Stop(syscall.SIGTERM); err != nil || s.Stderr() != "" {
			t.Errorf("want exit 0 and nothing on stderr; got %v", err)
		}
		s.log()
		if t.Failed() {
			t.Logf("the service printed:\n%.4000s\n%s", s.Stdout(), s.Stderr())
		}
	})
	return s
}

// startWrapped runs the service through another command.
func startWrapped(t testing.TB, env []string, command string, args ...string) service {
	t.Helper()
	started, err := testbed.StartService(patiently(t), command, env, args...)
	must(t, err)
	t.Cleanup(func() { _ = started.Stop(syscall.SIGTERM) })
	return service{started, t}
}

type logLine struct {
	Level, Msg, Result, Error, Warning string
	DurationMs                         *int `json:"duration_ms"`
}

func (s service) log() (lines []logLine) {
	s.t.Helper()
	for text := range strings.Lines(s.Stdout()) {
		var line logLine
		if err := json.Unmarshal([]byte(text), &line); err != nil && strings.HasSuffix(text, "\n") {
			s.t.Errorf("a log line is not JSON: %s", text)
		}
		lines = append(lines, line)
	}
	return lines
}

// awaitLog returns the first line whose error or warning holds all the parts.
func (s service) awaitLog(parts ...string) (found logLine) {
	s.t.Helper()
	err := testbed.Poll(patiently(s.t), func() (bool, error) {
		for _, found = range s.log() {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(found.Error+found.Warning, part) }) {
				return true, nil
			}
		}
		return false, nil
	})
	if err != nil {
		s.t.Fatalf("the log never said %q", parts)
	}
	return found
}

type response struct {
	status int
	header http.Header
	body   []byte
}

// request sends a request from the page's origin, with further header names and values in turn.
func request(t testing.TB, method, url string, headers ...string) response {
	t.Helper()
	req, err := http.NewRequestWithContext(patiently(t), method, url, nil)
	must(t, err)
	req.Header.Set("Origin", pageOrigin)
	return roundTrip(t, req, headers...)
}

func roundTrip(t testing.TB, req *http.Request, headers ...string) response {
	t.Helper()
	req.Close = true // or shutdown would give the connection time
	req.Header.Set("Accept-Encoding", "identity")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req) // follows no redirect
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return response{resp.StatusCode, resp.Header, body}
}

func (s service) health(headers ...string) response {
	s.t.Helper()
	return request(s.t, http.MethodGet, s.URL+"/health", headers...)
}

func (s service) awaitHealth() (got response) {
	s.t.Helper()
	err := testbed.Poll(patiently(s.t), func() (bool, error) {
		got = s.health()
		return got.status == http.StatusOK, nil
	})
	if err != nil {
		s.t.Fatalf("/health stayed at %d", got.status)
	}
	return got
}

// expectFailure waits for a refresh whose error holds all the parts, and checks what the public is told.
func (s service) expectFailure(parts ...string) {
	s.t.Helper()
	line := s.awaitLog(parts...)
	if line.Level != "ERROR" || line.Msg != "refresh" || line.Result != "failure" || line.DurationMs == nil {
		s.t.Errorf("want a failed refresh with its duration; got %+v", line)
	}
	expectError(s.t, s.health(), http.StatusServiceUnavailable, "health data unavailable")
}

// awaitRefreshes returns once count more refreshes have ended. The first may have begun before the call.
func (s service) awaitRefreshes(count int) {
	s.t.Helper()
	ended := func() int { return strings.Count(s.Stdout(), `"msg":"refresh"`) }
	want := ended() + count
	must(s.t, testbed.Poll(patiently(s.t), func() (bool, error) { return ended() >= want, nil }))
}

func expectError(t testing.TB, got response, status int, text string) {
	t.Helper()
	const fixstr = 0xa0
	if want := append([]byte{fixstr | byte(len(text))}, text...); got.status != status || string(got.body) != string(want) {
		t.Errorf("got %d %q, want %d %q", got.status, got.body, status, want)
	}
	expectHeaders(t, got, "Content-Type", "application/msgpack", "Cache-Control", "no-store", "Access-Control-Allow-Origin", pageOrigin, "ETag", "")
}

func expectHeaders(t testing.TB, got response, namesAndValues ...string) {
	t.Helper()
	for i := 0; i < len(namesAndValues); i += 2 {
		name, want := namesAndValues[i], namesAndValues[i+1]
		if value := strings.Join(got.header.Values(name), ", "); value != want {
			t.Errorf("%s of the %d is %q, want %q", name, got.status, value, want)
		}
	}
}

func expectText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// expectNoSecret looks for each secret as it is, and in base64.
func expectNoSecret(t testing.TB, got string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(got, secret) || strings.Contains(got, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("the secret %q is in:\n%s", secret, got)
		}
	}
}

// snapshot and group are read as a client would, without the product's own decoder.
type snapshot struct {
	Start  int64
	Groups []group
}

type group struct {
	Header string
	Names  []string
	Values [][]any
}

func decode(t testing.TB, body []byte) (s snapshot) {
	t.Helper()
	must(t, msgpack.Unmarshal(body, &s))
	return s
}

type outcome struct {
	code           int
	stdout, stderr string
}

// run waits for a program to end by itself.
func run(t testing.TB, env []string, program string, args ...string) outcome {
	t.Helper()
	process, err := testbed.Start(program, environment(env...), args...)
	must(t, err)
	select {
	case <-process.Exited():
	case <-patiently(t).Done():
		t.Errorf("%s did not end", program)
	}
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](process.Stop(os.Kill)); ok {
		code = exit.ExitCode()
	}
	return outcome{code, process.Stdout(), process.Stderr()}
}
