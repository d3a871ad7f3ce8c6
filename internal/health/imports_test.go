package health

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The core must build, and be understood, without the status page, the nodes and the rules for queries.
func TestTheCoreStandsAlone(t *testing.T) {
	allowed := []string{"health", "health/snapshot", "promapi", "promapi/series", "safetext", "secretfile", "web", "web/retryafter"}

	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var ours []string
	for path := range strings.FieldsSeq(string(output)) {
		if name, isOurs := strings.CutPrefix(path, "github.com/cluster-health/cluster-health/"); isOurs {
			ours = append(ours, strings.TrimPrefix(name, "internal/"))
		}
		if path == "html/template" || strings.HasPrefix(path, "k8s.io/") || strings.HasSuffix(path, "/metricsql") {
			t.Errorf("the core imports %s, which only an extra needs", path)
		}
	}
	slices.Sort(ours)
	if !slices.Equal(ours, allowed) {
		t.Errorf("of our packages, the core builds on %v; want only %v", ours, allowed)
	}
}
