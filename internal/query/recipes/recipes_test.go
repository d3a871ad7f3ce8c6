package recipes

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/query/advice"
)

var update = flag.Bool("update", false, "write docs/recipes.md") //nolint:gochecknoglobals // A test's flag must be declared before it runs.

// TestTheDocsShowEveryRecipe holds the docs to recipes.yaml, from their first section on.
func TestTheDocsShowEveryRecipe(t *testing.T) {
	const path, first = "../../../docs/recipes.md", "## What `init` knows\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), first)
	want += first
	all := All()
	for i, r := range all {
		if r.Header == "" && all[i-1].Header != "" {
			want += "\n## Other queries\n"
		}
		want += fmt.Sprintf("\n### %s\n\n%s\n\n```promql\n%s\n```\n", r.Title, strings.ReplaceAll(r.About, ". ", ".\n"), r.Query())
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o600)
	} else if want != string(page) {
		t.Error("docs/recipes.md is out of date; run: go generate ./internal/query/recipes")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoRecipeDrawsAWarningInAnyForm(t *testing.T) {
	for _, r := range All() {
		forms := []Recipe{r}
		if r.Header != "" {
			forms = append(forms, r.withLabel(r.Apart), r.renamed(r.Labels[0], exported+r.Labels[0]), r.preferring(exported+r.Labels[0], r.Labels[0]), r.within(366, 100_000))
		}
		for _, form := range forms {
			if report, err := advice.Check(advice.Query{Text: form.Query(), NeedsShortening: true}); err != nil || len(report.Warnings) > 0 {
				t.Errorf("%s: %q, %v", form.Query(), report.Warnings, err)
			}
		}
	}
}

func TestTheStepGrowsWithTheDaysAndTheSeries(t *testing.T) {
	for _, c := range []struct {
		days, series int
		want         string
	}{{30, 800, "2m"}, {30, 2000, "5m"}, {90, 10, "5m"}, {366, 10, "30m"}, {30, 1e6, "60m"}} {
		if got := (Recipe{Body: "[1d:2m]"}).within(c.days, c.series).Body; got != "[1d:"+c.want+"]" {
			t.Errorf("%d days of %d series: got %s, want a step of %s", c.days, c.series, got, c.want)
		}
	}
}
