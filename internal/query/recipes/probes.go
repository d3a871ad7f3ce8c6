package recipes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	alloyJobs      = "integrations/blackbox/"
	usualProbeJobs = ".*(blackbox|probe).*"
)

var (
	isUsualProbeJob = regexp.MustCompile(usualProbeJobs)
	protocol        = regexp.MustCompile(`icmp|tcp|dns|http`)
	urlScheme       = regexp.MustCompile(`://`)
	proberAddress   = regexp.MustCompile(`:9115$|:12345$|blackbox|alloy|prober`) // the ports are the exporter's and Alloy's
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
	jobs := count(func(probe Labels) string { return protocol.ReplaceAllString(probe["job"], "") })
	areProbers := allMatch("instance", proberAddress)
	switch {
	case allMatch("instance", urlScheme):
		return "instance"
	case strings.HasPrefix(probes[0]["job"], alloyJobs):
		return "job"
	case probes[0]["target"] != "" && (areProbers || pairs > instances || allMatch("target", urlScheme)):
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
	take(`instance!=""`, "", func(probe Labels) bool { return probe["instance"] != "" })
	return setups
}

// Prober returns the label that tells the probers apart.
func (s Setup) Prober() string {
	if s.Site == "instance" {
		return "job"
	}
	return "instance"
}

// Jobs returns a pattern for the jobs of the probes. It spares the store from reading all of up.
func (s Setup) Jobs() string {
	unusual := slices.DeleteFunc(values(s.probes, "job"), isUsualProbeJob.MatchString)
	return strings.TrimSuffix(usualProbeJobs+"|"+AnyOf(unusual), "|")
}

func (r Recipe) fitProbes(metric string, series []Labels) (forms []Form, unfit []Labels) {
	for _, setup := range Setups(series) {
		f := r.form(metric)
		f.labels = []string{setup.Site}
		f.prober = setup.Prober()
		f.filters = slices.DeleteFunc(setup.filters, func(filter string) bool { return filter == setup.Site+`!=""` })
		f.series = setup.probes
		forms = append(forms, f)
	}
	hasSite := func(probe Labels) bool { return len(Setups([]Labels{probe})) > 0 }
	return forms, slices.DeleteFunc(slices.Clone(series), hasSite)
}

// Scrape returns the labels that tell one job's scrape of a site.
func (f Form) Scrape() string {
	labels := slices.Concat(f.naming(), []string{"instance", "job"})
	slices.Sort(labels)
	return strings.Join(slices.Compact(labels), ", ")
}

// Probers returns the labels that all probes of one prober share.
func (f Form) Probers() string { return strings.Join(append(slices.Clone(f.apart), f.prober), ", ") }

// ProbeJobs returns the pattern for the jobs of the probes, in quotes.
func (f Form) ProbeJobs() string { return strconv.Quote(Setup{probes: f.series}.Jobs()) }
