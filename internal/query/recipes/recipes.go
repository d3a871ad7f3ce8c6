// Package recipes holds right queries for the common sources of data, and fits them to what a store has.
package recipes

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

//go:generate go test -run TestTheDocsShowEveryRecipe -update

//go:embed recipes.yaml
var source []byte

// Recipe is one kind of query, with what it means. The head of recipes.yaml explains the fields.
type Recipe struct {
	Title          string
	About          string
	Template       string `yaml:"query"`
	Metrics        []string
	Filters        []string
	Labels         [][]string
	Outcomes       []string
	Good           string
	Prober         string
	Example        []string
	IsSelfReported bool `yaml:"selfReported"`

	Header       string
	IsBackground bool `yaml:"background"`
	Target       float64
	Objective    string
	Apart        []string
}

// All returns every recipe.
func All() (all []Recipe) {
	err := yaml.Unmarshal(source, &all)
	if err != nil {
		panic(err)
	}
	return all
}

// Named returns the recipe with a title. It panics if there is none.
func Named(title string) Recipe {
	all := All()
	return all[slices.IndexFunc(all, func(r Recipe) bool { return r.Title == title })]
}

// Query returns the recipe's query as the docs show it.
func (r Recipe) Query() string {
	if len(r.Metrics) == 0 {
		return strings.TrimSpace(r.Template)
	}
	return r.usualForm().Query()
}

// usualForm returns the form for data that has the recipe's first metric and labels, as no scraper has renamed them.
func (r Recipe) usualForm() Form {
	f := r.form(r.Metrics[0])
	for _, choices := range r.Labels {
		own := slices.IndexFunc(choices, func(label string) bool { return !strings.HasPrefix(label, "exported_") })
		f.labels = append(f.labels, choices[own])
	}
	if len(r.Outcomes) > 0 {
		f.Outcome = r.Outcomes[0]
	}
	return f
}

func (r Recipe) form(metric string) Form {
	return Form{
		recipe:  r,
		metric:  metric,
		filters: slices.Clone(r.Filters),
		prober:  r.Prober,
		bucket:  usualBucket,
		step:    Steps()[0],
	}
}

// Steps returns the steps that a subquery may take, from the most exact to the cheapest.
// A day's value is right to one step at each edge of an outage, but a short step makes many points.
func Steps() []time.Duration {
	return []time.Duration{2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}
}
