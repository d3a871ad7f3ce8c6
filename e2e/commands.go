package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// Check runs the check command with only the settings that it needs. Times in its report become 0 ms.
func Check(t testing.TB, storeURL, groups string, args ...string) Outcome {
	t.Helper()
	got := Run(t, []string{"METRICS_URL=" + storeURL, groups}, ServiceProgram, append([]string{"check"}, args...)...)
	got.Stdout = regexp.MustCompile(`\d+ ms\n`).ReplaceAllString(got.Stdout, "0 ms\n")
	return got
}

// ExpectLines wants one line for each beginning, in order.
func ExpectLines(t testing.TB, got Outcome, code int, beginnings ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(got.Stdout, "\n"), "\n")
	matches := got.Code == code && got.Stderr == "" && len(lines) == len(beginnings)
	for i := 0; matches && i < len(lines); i++ {
		matches = strings.HasPrefix(lines[i], beginnings[i])
	}
	if !matches {
		t.Errorf("got exit %d and:\n%s%s\nwant exit %d and lines that begin:\n%s", got.Code, got.Stdout, got.Stderr, code, strings.Join(beginnings, "\n"))
	}
}

// UnusedStore is for settings that must be refused before anything is queried.
const UnusedStore = "http://127.0.0.1:0"

func ExpectExit(t testing.TB, got Outcome, code int, inStderr ...string) {
	t.Helper()
	if got.Code != code || got.Stdout != "" {
		t.Errorf("got %+v, want exit %d and nothing on stdout", got, code)
	}
	ExpectText(t, got.Stderr, inStderr...)
}

// SlowToParse returns a query whose templates expand without end.
func SlowToParse() string {
	templates := []string{"f0(x) = abs(x)"}
	for i := 1; i < 40; i++ {
		templates = append(templates, fmt.Sprintf("f%d(x) = f%d(f%d(x))", i, i-1, i-1))
	}
	return "WITH (" + strings.Join(templates, ", ") + ") f39(up)"
}

type APIReport struct {
	Month    string
	Complete bool
	Rows     []ReportRow
}

type ReportRow struct {
	Group, Name, Title                                 string
	Target                                             float64
	Availability, RawAvailability                      *float64
	ObservedSecs, BudgetSecs, UnknownSecs              int
	DowntimeSecs, PlannedSecs, Outages, BudgetLeftSecs *int
	Met                                                *bool
}

func RunReport(t *testing.T, env []string, args ...string) Outcome {
	t.Helper()
	return Run(t, env, PlainProgram, append([]string{"report"}, args...)...)
}

func ReadReport(t *testing.T, got Outcome) (report APIReport) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(got.Stdout))
	decoder.DisallowUnknownFields()
	if got.Code != 0 || decoder.Decode(&report) != nil {
		t.Fatalf("got %+v", got)
	}
	return report
}

type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Run waits for a program to end by itself.
func Run(t testing.TB, env []string, program string, args ...string) Outcome {
	t.Helper()
	process, err := testbed.Start(program, Environment(env...), args...)
	Must(t, err)
	select {
	case <-process.Exited():
	case <-Patiently(t).Done():
		t.Errorf("%s did not end", program)
	}
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](process.Stop(os.Kill)); ok {
		code = exit.ExitCode()
	}
	return Outcome{code, process.Stdout(), process.Stderr()}
}
