package recipes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// httpStatus is a pattern for a status such as 503, or a class such as 5xx.
const httpStatus = "[1-5].."

var isHTTPStatus = regexp.MustCompile("^" + httpStatus + "$")

// fit returns a form for each way in which the series of one of the recipe's metrics are labelled, and the series that fit none.
func (r Recipe) fit(metric string, series []Labels) (forms []Form, unfit []Labels) {
	if r.Prober != "" {
		forms, unfit = r.fitProbes(metric, series)
	} else {
		forms, unfit = r.fitLabels(metric, series)
	}
	// A label such as cluster joins the names only where it tells series apart.
	apart := slices.DeleteFunc(slices.Clone(r.Apart), func(label string) bool {
		return !slices.ContainsFunc(series, func(labels Labels) bool { return labels[label] != series[0][label] })
	})
	for i := range forms {
		forms[i].apart = apart
	}
	if strings.HasSuffix(metric, "_bucket") {
		return byBucket(forms, unfit)
	}
	return forms, unfit
}

// fitLabels gives each series the best of each list of labels that it has.
// A scraper renames a series' own label to one such as exported_namespace, so the lists rank that first.
func (r Recipe) fitLabels(metric string, series []Labels) (forms []Form, unfit []Labels) {
	for _, labels := range series {
		f, ok := r.formOf(metric, labels)
		if !ok {
			unfit = append(unfit, labels)
			continue
		}
		i := slices.IndexFunc(forms, func(other Form) bool { return slices.Equal(f.labels, other.labels) && f.Outcome == other.Outcome })
		if i < 0 {
			i = len(forms)
			f.filters = append(f.filters, r.withoutBetter(f.labels, series)...)
			forms = append(forms, f)
		}
		forms[i].series = append(forms[i].series, labels)
	}
	slices.SortFunc(forms, func(a, b Form) int { return strings.Compare(a.Selector(), b.Selector()) }) // The store's order may vary.
	return forms, unfit
}

// formOf returns the form for one series, unless that lacks a label.
func (r Recipe) formOf(metric string, labels Labels) (_ Form, ok bool) {
	f := r.form(metric)
	for _, choices := range r.Labels {
		best := slices.IndexFunc(choices, func(label string) bool { return labels[label] != "" })
		if best < 0 {
			return f, false
		}
		f.labels = append(f.labels, choices[best])
	}
	if len(r.Outcomes) == 0 {
		return f, true
	}
	isKnown := r.Good != "" // The recipe knows its exporter's codes.
	best := slices.IndexFunc(r.Outcomes, func(label string) bool { return isKnown || isHTTPStatus.MatchString(labels[label]) })
	if best < 0 {
		return f, false
	}
	f.Outcome = r.Outcomes[best]
	return f, true
}

// withoutBetter returns the filters that leave out the series which have a better label than those chosen.
func (r Recipe) withoutBetter(chosen []string, series []Labels) (filters []string) {
	for i, choices := range r.Labels {
		for _, better := range choices[:slices.Index(choices, chosen[i])] {
			if len(values(series, better)) > 0 {
				filters = append(filters, better+`=""`)
			}
		}
	}
	return filters
}

// needs says what a series must have to fit the recipe.
func (r Recipe) needs() string {
	var needs []string
	for _, choices := range r.Labels {
		needs = append(needs, "the label "+strings.Join(choices, " or "))
	}
	if len(r.Outcomes) > 0 && r.Good == "" {
		needs = append(needs, "an HTTP status in "+strings.Join(r.Outcomes, " or "))
	}
	if strings.HasSuffix(r.Metrics[0], "_bucket") {
		needs = append(needs, fmt.Sprintf("a bucket of %v s or more", usualBucket))
	}
	return strings.Join(needs, ", and ")
}
