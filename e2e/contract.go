package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	contractFile  = "../../testdata/contract.txt"
	ConsolePrefix = "node-console "
	ChartPrefix   = "chart "
)

// FieldPaths returns the path of every field in a JSON value, such as .groups[].header.
func FieldPaths(prefix string, value any) (paths []string) {
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			paths = append(append(paths, prefix+"."+key), FieldPaths(prefix+"."+key, inner)...)
		}
	case []any:
		for _, inner := range v {
			paths = append(paths, FieldPaths(prefix+"[]", inner)...)
		}
	}
	return paths
}

func SettingsInHelp(t testing.TB, program string) (lines []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`(?m)^  ([A-Z_]+( \(.*\))?)$`).FindAllStringSubmatch(Run(t, nil, program, "--help").Stdout, -1) {
		lines = append(lines, "setting "+match[1])
	}
	return lines
}

// ExpectContract compares what a program or the chart offers with its lines in the file. Those of the service have no prefix.
func ExpectContract(t testing.TB, prefix string, got []string) {
	t.Helper()
	var pinned []string
	prefixes := regexp.MustCompile("^(" + ConsolePrefix + "|" + ChartPrefix + ")")
	for line := range strings.Lines(string(ReadFile(t, contractFile))) {
		if prefixes.FindString(line) == prefix {
			pinned = append(pinned, strings.TrimSpace(strings.TrimPrefix(line, prefix)))
		}
	}
	slices.Sort(got)
	for _, line := range pinned {
		if !slices.Contains(got, line) {
			t.Errorf("broken: %s", line)
		}
	}
	for _, line := range slices.Compact(got) {
		if !slices.Contains(pinned, line) {
			t.Errorf("new, so add it to %s: %s", contractFile, prefix+line)
		}
	}
}
