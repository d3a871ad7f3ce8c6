package recipes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A service that counts for itself counts nothing while it is dead. Only up tells of that time.

// AtMostUptime returns the lower of a share by some labels, and of the time in which a scrape reached one of the row's targets.
// The second part gets a label of its own, or the "or" would drop it.
func AtMostUptime(share string, labels []string, up, window string) string {
	return fmt.Sprintf(`min by (%s) (
  %s
  or label_replace(
    avg_over_time((max by (%[1]s) (avg_over_time(%[3]s[%[4]s])))[1d:%[4]s]),
    "source", "up", "", ""
  )
)`, strings.Join(labels, ", "), indented(share), up, window)
}

// TargetsQuery returns the query for the targets that have had a metric within some days.
// It keeps some labels, and those that tell a service's own targets from a sidecar, or from its copy in another place.
func TargetsQuery(selector string, days int, labels ...string) string {
	return fmt.Sprintf(`count by (%s) (last_over_time(up{job!=""}[%dd]) and on (job, instance) last_over_time(%s[%[2]dd]))`,
		by(slices.Concat(labels, []string{"cluster", "endpoint", "job", "namespace"})), days, selector)
}

// Up returns the selector of up for the rows that have some values in a label.
// It takes only the series that are like the rows' targets, in each label that all of those have.
func Up(label string, rows []string, targets []Labels) string {
	filters := []string{fmt.Sprintf("%s=~%q", label, AnyOf(rows))}
	targets = slices.DeleteFunc(slices.Clone(targets), func(target Labels) bool { return !slices.Contains(rows, target[label]) })
	if len(targets) == 0 {
		return selector("up", filters)
	}
	if len(values(targets, "endpoint")) == 0 { // A sidecar has one.
		filters = append(filters, `endpoint=""`)
	}
	for _, other := range slices.Sorted(maps.Keys(targets[0])) {
		own := values(targets, other)
		isShared := !slices.ContainsFunc(targets, func(target Labels) bool { return target[other] == "" })
		if isShared && other != label && !slices.Equal(own, rows) {
			filters = append(filters, fmt.Sprintf("%s=~%q", other, AnyOf(own)))
		}
	}
	return selector("up", filters)
}

func (f Form) up() string {
	rows := values(f.series, f.labels[0])
	if len(rows) == 0 {
		rows = f.recipe.Example
	}
	return Up(f.labels[0], rows, f.targets)
}

// namedAsTargets returns the recipe without the labels that a service has set itself, since up lacks them.
func (r Recipe) namedAsTargets(series, targets []Labels) Recipe {
	jobs := values(targets, "job")
	scraped := slices.DeleteFunc(slices.Clone(series), func(labels Labels) bool { return !slices.Contains(jobs, labels["job"]) })
	isOwn := func(label string) bool {
		ofTargets := values(targets, label)
		return slices.ContainsFunc(values(scraped, label), func(value string) bool { return !slices.Contains(ofTargets, value) })
	}
	r.Labels = [][]string{slices.DeleteFunc(slices.Clone(r.Labels[0]), isOwn)}
	r.Apart = slices.DeleteFunc(slices.Clone(r.Apart), isOwn)
	return r
}
