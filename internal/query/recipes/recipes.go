// Package recipes holds right queries for the common sources of data, and finds those that a store has data for.
package recipes

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

//go:generate go test -run TestTheDocsShowEveryRecipe -update

//go:embed recipes.yaml
var source []byte

// Recipe is one query, with what it means. The head of recipes.yaml explains the fields.
type Recipe struct {
	Title, About, Header  string
	Labels                []string
	Selector, Good, Apart string
	Body                  string `yaml:"query"` // the query, before its labels are joined
}

// All returns every recipe.
func All() (all []Recipe) {
	if err := yaml.Unmarshal(source, &all); err != nil {
		panic(err)
	}
	for i, r := range all {
		if r.Good != "" {
			all[i].Body = fmt.Sprintf("(\n  sum by (%s) (increase(%s, %s}[1d]))\n  or 0 * sum by (%[1]s) (increase(%[2]s}[1d]))\n)\n/ sum by (%[1]s) (increase(%[2]s}[1d]))\n",
				strings.Join(r.Labels, ", "), strings.TrimSuffix(r.Selector, "}"), r.Good)
		}
	}
	return all
}

// Query returns the recipe's query, on several lines.
func (r Recipe) Query() string {
	body := strings.TrimSpace(r.Body)
	if len(r.Labels) < 2 {
		return body
	}
	quoted := make([]string, len(r.Labels))
	for i, label := range r.Labels {
		quoted[i] = strconv.Quote(label)
	}
	return fmt.Sprintf("avg by (name) (label_join(\n  %s,\n  \"name\", \"/\", %s\n))", indented(body), strings.Join(quoted, ", "))
}

// nameLabel returns the one label of the query's series.
func (r Recipe) nameLabel() string {
	if len(r.Labels) == 1 {
		return r.Labels[0]
	}
	return "name"
}

// withLabel returns the recipe with its rows kept apart by one more label.
func (r Recipe) withLabel(label string) Recipe {
	r.Body = strings.ReplaceAll(r.Body, " by (", " by ("+label+", ")
	r.Labels = slices.Concat([]string{label}, r.Labels)
	return r
}

// renamed returns the recipe for data in which one of its labels has another name.
func (r Recipe) renamed(from, to string) Recipe {
	r.Body = regexp.MustCompile(`\b`+from+`\b`).ReplaceAllString(r.Body, to)
	r.Labels = slices.Clone(r.Labels)
	r.Labels[slices.Index(r.Labels, from)] = to
	return r
}

// preferring returns the recipe for data in which only some series have a better label for one of its own.
func (r Recipe) preferring(better, label string) Recipe {
	r.Body = fmt.Sprintf("avg by (%s) (label_replace(\n  %s,\n  %q, \"$1\", %q, \"(.+)\"\n))",
		strings.Join(r.Labels, ", "), indented(r.withLabel(better).Body), label, better)
	return r
}

func indented(body string) string { return strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  ") }

// within returns the recipe with a step at which its subquery stays within the stores' default limits.
func (r Recipe) within(days, series int) Recipe {
	// VictoriaMetrics 1.79 takes 30,000 points for each series. Prometheus holds 50 million in all, and a query needs room for its results.
	const (
		mostForOne = 30_000
		mostForAll = 20_000_000
	)
	minutes := 0
	for _, minutes = range []int{2, 5, 15, 30, 60} {
		points := (days + 1) * 24 * 60 / minutes
		if points <= mostForOne && points*series <= mostForAll {
			break
		}
	}
	// A window inside the subquery grows with its step, so that it skips no sample.
	r.Body = strings.NewReplacer("2m]", fmt.Sprintf("%dm]", minutes), "5m]", fmt.Sprintf("%dm]", max(minutes, 5))).Replace(r.Body)
	return r
}
