package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	contractFile  = "../testdata/contract.txt"
	consolePrefix = "node-console "
	chartPrefix   = "chart "
)

// fieldPaths returns the path of every field in a JSON value, such as .groups[].header.
func fieldPaths(prefix string, value any) (paths []string) {
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			paths = append(append(paths, prefix+"."+key), fieldPaths(prefix+"."+key, inner)...)
		}
	case []any:
		for _, inner := range v {
			paths = append(paths, fieldPaths(prefix+"[]", inner)...)
		}
	}
	return paths
}

// TestTheContract pins what other programs rely on. A line may be added to the file, but never changed or removed.
func TestTheContract(t *testing.T) {
	t.Parallel()
	l, now := newTimeline(), time.Now()
	store := storeWith(t, l.series("up node=a job=j", l.today-1440, upExcept(l.now-30, l.now+10)), reported("node=a", now, 1), reported("node=lost", now.Add(-time.Hour), 1))
	env := []string{
		groups("Nodes", nodeQuery), withPage, withAdmin, withReports, "NODE_POLL_SECS=1",
		"NOTICES_FILE=" + tempFile(t, everyKindOfNotice(clockNow())), "PAGE_LOGO_FILE=" + tempFile(t, logo),
	}
	s := startService(t, store.URL, env...)
	s.status()
	s.awaitNodes("a=ready")
	must(t, store.Import(patiently(t), reported("node=new", now, 1)))
	s.awaitNodes("new=ready")

	got := settingsInHelp(t, serviceProgram)
	addFields := func(place string, text []byte) {
		var value any
		must(t, json.Unmarshal(text, &value))
		got = append(got, fieldPaths("field "+place+" ", value)...)
	}
	for port, side := range map[string]struct {
		service
		paths []string
	}{
		"LISTEN":       {s, slices.Concat(publicPaths(), requestedPaths("a"), []string{"/health", "/logo"})},
		"ADMIN_LISTEN": {s.onAdmin(), []string{"/livez", "/readyz", "/metrics", "/nodes", "/node/status", "/node/events"}},
	} {
		for _, path := range side.paths {
			reply := side.get(path)
			path = regexp.MustCompile(`=[^&]*`).ReplaceAllString(path, "=")
			mediaType, _, _ := strings.Cut(reply.header.Get("Content-Type"), ";")
			if got = append(got, fmt.Sprint("route ", port, " ", path, " ", reply.status, " ", mediaType)); mediaType == "application/json" {
				addFields(path, reply.body)
			}
		}
	}
	addFields("/api/report", s.get("/api/report?month="+l.at(l.today-1).Format("2006-01")).body) // Last month may have no rows.
	values := regexp.MustCompile(`="(\\.|[^"\\])*"| \S+$`)
	for line := range strings.SplitSeq(string(s.admin("/metrics").body), "\n") {
		if kind, ok := strings.CutPrefix(line, "# TYPE cluster_health_"); ok {
			got = append(got, "metric cluster_health_"+kind)
		} else if strings.HasPrefix(line, "cluster_health_") && strings.Contains(line, "{") {
			got = append(got, "labels "+values.ReplaceAllString(line, ""))
		}
	}
	for _, c := range [][3]string{
		{"version", "", "always"}, {"--help", "", "always"}, {"other", "", "an unknown command"},
		{"", "REFRESH_SECS=0", "bad settings"}, {"", "LISTEN=" + s.adminAddress(), "a port in use"},
		{"init", "METRICS_URL=" + sharedStore().URL, "nothing found"}, {"init", "", "groups found"}, {"init", "METRICS_URL=", "bad settings"},
		{"check", "", "served"}, {"check", "METRICS_URL=" + unusedStore, "not served"}, {"check --offline", "REFRESH_SECS=0", "bad settings"},
		{"check --offline", "METRICS_URL=" + unusedStore, "good settings"},
		{"check", "NOTICES_FILE=absent", "bad notices"}, {"check --offline", "NOTICES_FILE=absent", "bad notices"},
		{"report", "", "a report"}, {"report --month 2020-01 --csv", "", "a report"}, {"report --json", "METRICS_URL=" + unusedStore, "no report"}, {"report --month 13", "", "no month"},
		{"show URL", "", "a snapshot"}, {"show --json URL", "", "a snapshot"}, {"show " + unusedStore, "", "no snapshot"}, {"show", "", "no URL"},
		{"nodes", "NODE_WATCHES=none", "fine"}, {"nodes", "NODE_LOST_AFTER_SECS=86400", "a warning"}, {"nodes --json", "", "critical"},
		{"nodes", "METRICS_URL=" + unusedStore, "unreachable"}, {"nodes", "NODE_POLL_SECS=0", "bad settings"},
	} {
		ran := run(t, settings(store.URL, append(env, c[1])...), serviceProgram, strings.Fields(strings.Replace(c[0], "URL", s.URL, 1))...)
		if got = append(got, fmt.Sprintf("exit [%s] %d for %s", c[0], ran.code, c[2])); c[0] == "nodes --json" {
			addFields("nodes --json", []byte(ran.stdout))
		}
	}

	got = append(got, "signal SIGHUP reloads with result "+s.reload().Result)
	expectContract(t, "", got)
}

func settingsInHelp(t testing.TB, program string) (lines []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`(?m)^  ([A-Z_]+( \(.*\))?)$`).FindAllStringSubmatch(run(t, nil, program, "--help").stdout, -1) {
		lines = append(lines, "setting "+match[1])
	}
	return lines
}

// expectContract compares what a program or the chart offers with its lines in the file. Those of the service have no prefix.
func expectContract(t testing.TB, prefix string, got []string) {
	t.Helper()
	var pinned []string
	prefixes := regexp.MustCompile("^(" + consolePrefix + "|" + chartPrefix + ")")
	for line := range strings.Lines(string(readFile(t, contractFile))) {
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
