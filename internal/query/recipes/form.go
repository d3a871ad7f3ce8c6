package recipes

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Labels is the labels of some series.
type Labels = map[string]string

// Form is a recipe that is fitted to one way of labelling its metric. Its exported parts are for the recipe's template.
type Form struct {
	Outcome string // the label that holds the HTTP status, if any

	recipe  Recipe
	metric  string
	filters []string
	labels  []string // those that name a row, which each series must have
	apart   []string // further ones, which come first in a name
	prober  string
	bucket  float64
	step    time.Duration
	series  []Labels // those that it was fitted to
	targets []Labels // the series of up of the targets that have had its metric
	// hasSecret means that a name holds a login or a token, which the query must remove.
	hasSecret bool
}

// Query returns the form's query, on several lines.
func (f Form) Query() string {
	var text strings.Builder
	err := template.Must(template.New("").Parse(f.recipe.Template)).Execute(&text, f)
	if err != nil {
		panic(err)
	}
	body := strings.TrimSpace(text.String())
	if f.recipe.IsSelfReported {
		body = AtMostUptime(body, f.naming(), f.up(), f.Window())
	}
	label := f.labels[0]
	naming := f.naming()
	if len(naming) > 1 {
		label = "name"
		body = fmt.Sprintf("avg by (name) (label_join(\n  %s,\n  \"name\", \"/\", \"%s\"\n))", indented(body), strings.Join(naming, `", "`))
	}
	if f.hasSecret {
		return query.WithoutSecrets(body, label)
	}
	return body
}

func indented(body string) string { return strings.ReplaceAll(body, "\n", "\n  ") }

// AnyOf returns a pattern for some values of a label.
func AnyOf(values []string) string {
	patterns := make([]string, len(values))
	for i, value := range values {
		patterns[i] = regexp.QuoteMeta(value)
	}
	return strings.Join(patterns, "|")
}

// values returns the values that a label has in some series, in order, and each once.
func values(series []Labels, label string) []string {
	seen := map[string]bool{}
	for _, labels := range series {
		seen[labels[label]] = true
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

// by returns a list of labels to group by, with each once.
func by(labels []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(labels))), ", ")
}

func (f Form) naming() []string { return slices.Concat(f.apart, f.labels) }

// name returns the name of the row that a series belongs to.
func (f Form) name(series Labels) string {
	var parts []string
	for _, label := range f.naming() {
		parts = append(parts, series[label])
	}
	return publicName(strings.Join(parts, "/"))
}

// publicName returns a row's name as it is served, once its query has stripped any secret.
func publicName(raw string) string { return safetext.MaskSecrets(safetext.StripSecrets(raw)) }

// By returns the labels to group by.
func (f Form) By() string { return strings.Join(f.naming(), ", ") }

// Selector returns the selector of the form's series, with any further filters.
func (f Form) Selector(more ...string) string { return f.Of(f.metric, more...) }

// Of is Selector for another metric with the same labels.
func (f Form) Of(metric string, more ...string) string {
	filters := slices.Clone(f.filters)
	for _, label := range f.labels {
		filters = append(filters, label+`!=""`)
	}
	if f.Outcome != "" && f.recipe.Good == "" {
		filters = append(filters, f.Outcome+`=~"`+httpStatus+`"`) // A series with none would pass for good.
	}
	return selector(metric, append(filters, more...))
}

// selector returns a selector for a metric, whose name may be a pattern.
func selector(metric string, filters []string) string {
	if strings.HasPrefix(metric, ".") {
		filters = slices.Insert(slices.Clone(filters), 0, fmt.Sprintf("__name__=~%q", metric))
		metric = ""
	}
	return metric + "{" + strings.Join(filters, ", ") + "}"
}

// Good returns the filter for the requests that went well.
func (f Form) Good() string { return cmp.Or(f.recipe.Good, f.Outcome+`!~"5.."`) }

// Step returns the step of a subquery.
func (f Form) Step() string { return format.Window(f.step) }

// Window returns the window inside a subquery, which is then its step too, so that it skips no sample.
func (f Form) Window() string { return format.Window(max(f.step, 5*time.Minute)) }
