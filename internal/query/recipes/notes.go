package recipes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// note tells the operator of something, once.
func (f *Finder) note(form string, args ...any) {
	note := fmt.Sprintf(form, args...)
	if !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

func (f *Finder) noteNames(text string, names []string) {
	if len(names) > 0 {
		f.note("%s: %s", text, SomeOf(names))
	}
}

var requestCounter = regexp.MustCompile(`(?:requests?|responses?|handled)_total$`)

// noteOtherCounters names the metrics that seem to count requests, and that no recipe reads.
func (f *Finder) noteOtherCounters(ctx context.Context) {
	const mostNames = 100_000
	now := f.Now.Unix()
	names, _ := f.Client.MetricNames(ctx, now-snapshot.DaySecs, now, mostNames) // Some stores list none.
	var known []string
	for _, r := range All() {
		known = append(known, r.Metrics...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !requestCounter.MatchString(name) || slices.Contains(known, name) })
	f.noteNames(`No recipe reads these counters, but "Requests" in docs/recipes.md may fit them`, names)
}

func ofJobs(series []Labels) string {
	jobs := values(series, "job")
	if len(jobs) == 0 {
		return ""
	}
	return ", in the jobs " + SomeOf(jobs)
}

// SomeOf returns the first of some names, for a message.
func SomeOf(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, safetext.Quote(safetext.MaskSecrets(name)))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(", and %d more", len(names)-most)
	}
	return list
}
