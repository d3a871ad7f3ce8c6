package recipes

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/query/lint"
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

func TestNoRecipeDrawsAFindingInAnyForm(t *testing.T) {
	for _, r := range All() {
		texts := []string{r.Query()}
		if r.Header != "" {
			form := r.usualForm()
			form.apart = append([]string{"region"}, r.Apart...)
			form.step = time.Hour
			form.hasSecret = true
			texts = append(texts, form.Query(), r.Query()+" or "+r.Query())
		}
		for _, text := range texts {
			review, err := lint.Check(text, "", true)
			if err != nil || len(review.Findings) > 0 {
				t.Errorf("%s: %v, %v", text, review.Findings, err)
			}
		}
	}
}

func TestTheStepGrowsWithTheDaysAndTheSeries(t *testing.T) {
	for _, c := range []struct{ days, series, minutes int }{{30, 400, 2}, {30, 800, 5}, {90, 10, 5}, {366, 10, 30}, {30, 1e6, 60}} {
		got := stepsFor(c.days, c.series)[0]
		if got != time.Duration(c.minutes)*time.Minute {
			t.Errorf("%d days of %d series: got %s, want %d minutes", c.days, c.series, got, c.minutes)
		}
	}
}

// labelled reads series that are written as "a=1 b=2, a=3".
func labelled(text string) (all []Labels) {
	for series := range strings.SplitSeq(text, ",") {
		labels := Labels{}
		for label := range strings.FieldsSeq(series) {
			name, value, _ := strings.Cut(label, "=")
			labels[name] = value
		}
		all = append(all, labels)
	}
	return all
}

func TestASiteIsToldFromItsProber(t *testing.T) {
	for probes, want := range map[string]string{
		"job=blackbox instance=https://a, job=blackbox instance=https://b":                              "instance",
		"job=eu instance=https://a, job=us instance=https://a":                                          "instance",
		"job=eu instance=a, job=us instance=a, job=ap instance=a, job=eu instance=b":                    "instance",
		"job=blackbox-http instance=a, job=blackbox-icmp instance=a":                                    "instance",
		"job=chart instance=https://a target=a, job=chart instance=https://b target=b":                  "instance",
		"job=ping instance=a target=prod, job=ping instance=b target=prod":                              "instance",
		"job=blackbox-eu instance=a, job=blackbox-us-east-1 instance=a":                                 "instance",
		"job=paris instance=shop.example:443, job=tokyo instance=shop.example:443":                      "instance",
		"job=site-1 instance=host, job=site-2 instance=host":                                            "job",
		"job=shop instance=localhost:9115, job=api instance=localhost:9115, job=ping instance=10.0.0.5": "job instance",
		"job=integrations/blackbox/shop instance=host":                                                  "job",
		"job=shop instance=host, job=api instance=host":                                                 "job",
		"job=shop instance=a:9115, job=api instance=a:9115, job=shop instance=b:9115":                   "job",
		"job=web instance=host target=shop, job=web instance=host target=api":                           "target",
		"job=web instance=a target=https://shop, job=web instance=b target=https://shop":                "target",
		"job=integrations/blackbox/a instance=host, job=web instance=a:9115 target=b, instance=tcp://c": "job target instance",
	} {
		var sites []string
		for _, setup := range Setups(labelled(probes)) {
			sites = append(sites, setup.Site)
		}
		if strings.Join(sites, " ") != want {
			t.Errorf("%s: got %v, want %s", probes, sites, want)
		}
	}
}

func TestEachSeriesFitsOneForm(t *testing.T) {
	for _, c := range []struct {
		title, series, want string
		unfit               int
	}{
		{"Traefik", "service=traefik exported_service=a, service=b", `m{exported_service!=""} m{exported_service="", service!=""}`, 0},
		{"Requests", "job=a status=2xx, job=b service=b code=200", `m{service!="", code=~"[1-5].."} m{service="", job!="", status=~"[1-5].."}`, 0},
		{"Requests", "job=a status=ok, job=b, code=200", "", 3},
	} {
		forms, unfit := Named(c.title).fit("m", labelled(c.series))
		var selectors []string
		for _, form := range forms {
			selectors = append(selectors, form.Selector())
		}
		if strings.Join(selectors, " ") != c.want || len(unfit) != c.unfit {
			t.Errorf("%s: got %v, and %v fit none", c.series, selectors, unfit)
		}
	}
}

func TestAHistogramIsReadAtHalfASecondOrItsNextBucket(t *testing.T) {
	forms, unfit := Named("Fast requests").fit("m_bucket", labelled("job=a le=0.5, job=a le=1, job=b le=0.3, job=b le=1.0, job=b le=10, job=c le=0.1, job=c le=+Inf"))
	if len(forms) != 2 || forms[0].Bucket() != `le="0.5"` || forms[1].Bucket() != `le=~"1([.]0)?"` || len(unfit) != 2 {
		t.Errorf("got %+v, and %v fit none", forms, unfit)
	}
}

func TestTitles(t *testing.T) {
	want := map[string]string{
		"https://www.shop.example/":             "shop.example",
		"https://api.example/healthz?full=1":    "api.example",
		"https://docs.example/guide/":           "docs.example/guide",
		"https://status.example":                "status.example",
		"https://up":                            "up",
		"https://pay.example/live":              "pay.example/live",
		"https://pay.example/ready":             "pay.example/ready",
		"http_2xx/https://mail.example/-/ready": "http_2xx/mail.example",
		"integrations/blackbox/shop":            "shop",
		"/front-end":                            "front-end",
	}
	plain := []string{"db.example:5432", "shop/status", "http://both.example", "https://both.example"}
	diff := cmp.Diff(want, titles(append(plain, slices.Collect(maps.Keys(want))...)))
	if diff != "" {
		t.Error(diff)
	}
}

func TestUpTakesOnlyWhatIsLikeTheRowsTargets(t *testing.T) {
	for targets, want := range map[string]string{
		"service=other job=other":                       `up{service=~"a\\.b"}`,
		"service=a.b job=a.b":                           `up{service=~"a\\.b", endpoint=""}`,
		"service=a.b job=pods endpoint=web namespace=x": `up{service=~"a\\.b", endpoint=~"web", job=~"pods", namespace=~"x"}`,
	} {
		got := Up("service", []string{"a.b"}, labelled(targets))
		if got != want {
			t.Errorf("%s: got %s, want %s", targets, got, want)
		}
	}
}
