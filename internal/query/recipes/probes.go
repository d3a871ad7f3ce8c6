package recipes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	alloyJobs      = "integrations/blackbox/"
	usualProbeJobs = ".*(blackbox|probe).*"
)

var (
	isUsualProbeJob = regexp.MustCompile(usualProbeJobs)
	// howAndWhence is what the name of a job may say of a probe, other than its site.
	howAndWhence  = regexp.MustCompile(`icmp|tcp|dns|https?|(?:\b|_)(?:eu|us|ap|europe|asia|east|west|north|south|central)(?:-?\d+)?\b|\W`)
	siteAddress   = regexp.MustCompile(`://|^www\.|:(?:80|443)$`)
	proberAddress = regexp.MustCompile(`:9115$|:12345$|blackbox|alloy|prober`) // the ports are the exporter's and Alloy's
)

// siteLabel returns the label that tells the sites of some probes apart, as against their probers. The probes must be of one setup.
func siteLabel(probes []Labels) string {
	allMatch := func(label string, pattern *regexp.Regexp) bool {
		return !slices.ContainsFunc(probes, func(probe Labels) bool { return !pattern.MatchString(probe[label]) })
	}
	count := func(key func(Labels) string) int {
		keys := map[string]bool{}
		for _, probe := range probes {
			keys[key(probe)] = true
		}
		return len(keys)
	}
	instances := len(values(probes, "instance"))
	pairs := count(func(probe Labels) string { return probe["instance"] + " " + probe["target"] })
	jobs := count(func(probe Labels) string { return howAndWhence.ReplaceAllString(probe["job"], "") })
	areProbers := allMatch("instance", proberAddress)
	switch {
	case allMatch("instance", siteAddress):
		return "instance"
	case strings.HasPrefix(probes[0]["job"], alloyJobs):
		return "job"
	case probes[0]["target"] != "" && (areProbers || pairs > instances || allMatch("target", siteAddress)):
		return "target"
	case jobs > 1 && (areProbers || instances == 1): // Were these jobs probers after all, a row for each would hide no outage.
		return "job"
	}
	return "instance"
}

// Setup is the probes that are scraped in one way.
type Setup struct {
	Site string // the label that tells the sites apart

	probes  []Labels
	filters []string
}

// Setups divides probes by the way in which they are scraped, since one store may have several.
func Setups(probes []Labels) (setups []Setup) {
	var others []string // filters that leave out the setups so far
	take := func(is, isNot string, has func(Labels) bool) {
		own := slices.DeleteFunc(slices.Clone(probes), func(probe Labels) bool { return !has(probe) })
		if len(own) > 0 {
			setups = append(setups, Setup{Site: siteLabel(own), probes: own, filters: append(slices.Clone(others), is)})
			others = append(others, isNot)
			probes = slices.DeleteFunc(slices.Clone(probes), has)
		}
	}
	take(`job=~"`+alloyJobs+`.+"`, `job!~"`+alloyJobs+`.+"`, func(probe Labels) bool { return strings.HasPrefix(probe["job"], alloyJobs) })
	take(`target!=""`, `target=""`, func(probe Labels) bool { return probe["target"] != "" })
	take(`instance=~".+:9115"`, `instance!~".+:9115"`, func(probe Labels) bool { return strings.HasSuffix(probe["instance"], ":9115") })
	take(`instance!=""`, "", func(probe Labels) bool { return probe["instance"] != "" })
	return setups
}

// prober returns the label that tells the probers apart.
func (s Setup) prober() string {
	if s.Site == "instance" {
		return "job"
	}
	return "instance"
}

// Timeouts returns the query for those of some probes that outlast their scrape while their prober lives.
func (s Setup) Timeouts(selector string) string { return timeouts(selector, s.probes, s.prober()) }

// timeouts takes a prober for alive if a probe of it has answered for two minutes, and a probe for hanging if it has not in that time.
// A prober that dies or comes back does so for one site after another, and that must not count.
func timeouts(selector string, probes []Labels, prober string) string {
	unusual := slices.DeleteFunc(values(probes, "job"), isUsualProbeJob.MatchString)
	jobs := strings.TrimSuffix(usualProbeJobs+"|"+AnyOf(unusual), "|") // They spare the store from reading all of up.
	return fmt.Sprintf(`last_over_time(%s[1d])
and %s == 0 unless max_over_time(%[2]s[2m]) == 1
and on (%[3]s) (
  (%[1]s unless min_over_time(%[2]s[2m]) == 0)
  or count by (%[3]s) (%[2]s) == 1
  and on () (%[1]s unless min_over_time(%[2]s[2m]) == 0)
)`, selector, fmt.Sprintf("up{job=~%q}", jobs), prober)
}

func (r Recipe) fitProbes(metric string, series []Labels) (forms []Form, unfit []Labels) {
	for _, setup := range Setups(series) {
		f := r.form(metric)
		f.labels = []string{setup.Site}
		f.prober = setup.prober()
		f.filters = slices.DeleteFunc(setup.filters, func(filter string) bool { return filter == setup.Site+`!=""` })
		f.series = setup.probes
		forms = append(forms, f)
	}
	hasSite := func(probe Labels) bool { return len(Setups([]Labels{probe})) > 0 }
	return forms, slices.DeleteFunc(slices.Clone(series), hasSite)
}

// withoutJobsOf returns a recipe for up that leaves out the jobs of some probes. Their up is 1 for a dead site, since the prober has answered.
func (r Recipe) withoutJobsOf(probes []Labels) Recipe {
	isAlloys := func(job string) bool { return strings.HasPrefix(job, alloyJobs) } // There is one for each site, and the recipe has a pattern for them.
	jobs := slices.DeleteFunc(values(probes, "job"), isAlloys)
	if len(jobs) > 0 {
		r.Filters = append(slices.Clone(r.Filters), fmt.Sprintf("job!~%q", AnyOf(jobs)))
	}
	return r
}

// Scrape returns the labels that tell one job's scrape of a site.
func (f Form) Scrape() string { return by(append(f.naming(), "instance", "job")) }

// Timeouts is Setup.Timeouts for the form's probes, indented for its place in the recipe.
func (f Form) Timeouts() string {
	// A region has its own prober, and a module has not.
	places := slices.DeleteFunc(slices.Clone(f.apart), func(label string) bool { return slices.Contains(f.recipe.Apart, label) })
	text := timeouts(f.Selector(), f.series, by(append(places, f.prober)))
	return strings.ReplaceAll(text, "\n", "\n      ")
}
