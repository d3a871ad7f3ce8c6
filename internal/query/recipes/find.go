package recipes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Finder fits the recipes to a store, one query at a time, to be light on it.
// It reads only the metrics of its recipes, so the size of the rest of the store does not matter. It is not safe for concurrent use.
type Finder struct {
	Client    *promapi.Client
	Now       time.Time
	Days      int // that the queries will be run for
	MaxSeries int // of all groups together

	Groups []*Group
	Notes  []string // on what it has seen and could not use

	probes []Labels // those that it has seen
}

// Find tries every recipe that has a header. It fails only if the store does not answer: a query that is refused costs its own recipe alone.
func (f *Finder) Find(ctx context.Context) error {
	err := f.ping(ctx)
	if err != nil {
		return err
	}
	var group *Group
	for _, r := range All() {
		if r.Header == "" {
			continue
		}
		if group == nil || group.Header != r.Header {
			group = newGroup(r)
			f.Groups = append(f.Groups, group)
		}
		for _, metric := range r.Metrics {
			err = f.addMetric(ctx, group, r, metric)
			if err != nil {
				return err
			}
		}
	}
	for _, group := range f.Groups {
		f.noteNames(group.Header+" has no row for these, as the query gives them no value", group.missing())
		f.noteNames(group.Header+" has the default target for these, as the store has no objective for them", group.withoutObjective())
	}
	f.Groups = slices.DeleteFunc(f.Groups, func(group *Group) bool { return len(group.Rows) == 0 })
	f.noteNames("Jobs has no row for these, as they have probes, whose up only says that the prober answered", values(f.probes, "job"))
	f.noteOtherCounters(ctx)
	return nil
}

func (f *Finder) ping(ctx context.Context) error {
	_, err := f.Client.FirstTime(ctx, f.present())
	return err
}

// addMetric adds the rows that one metric of a recipe gives, and that the group still lacks.
func (f *Finder) addMetric(ctx context.Context, group *Group, r Recipe, metric string) error {
	if metric == "up" {
		r = r.withoutJobsOf(f.probes)
	}
	series, count, err := f.look(ctx, r, metric)
	if err != nil {
		return f.leaveOut(ctx, r, err)
	}
	if r.Prober != "" {
		f.probes = series
	}
	var targets []Labels
	if r.IsSelfReported && len(series) > 0 { // Its subquery reads up, so those are the series to count.
		targets, count, err = f.ask(ctx, TargetsQuery(selector(metric, r.Filters), f.lookback(r), r.Labels[0]...))
		if err != nil {
			return f.leaveOut(ctx, r, err)
		}
		r = r.namedAsTargets(series, targets)
	}
	forms, unfit := r.fit(metric, series)
	if len(unfit) > 0 {
		f.note("Left out some series of %s%s: they need %s.", metric, ofJobs(unfit), r.needs())
	}
	for _, form := range forms {
		form.targets = targets
		if !group.expect(form) {
			continue
		}
		err = f.addForm(ctx, group, form, count)
		if err != nil {
			err = f.leaveOut(ctx, r, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveOut notes why a recipe has failed. It returns an error if the store has stopped answering, since the file would then lack much.
func (f *Finder) leaveOut(ctx context.Context, r Recipe, cause error) error {
	f.note("Left out the recipe %q: %v", r.Title, cause)
	return f.ping(ctx)
}

// lookback returns over how many days a recipe's series are sought. One that lists its rows must know of a service that has long been dead.
func (f *Finder) lookback(r Recipe) int {
	if r.IsSelfReported {
		return f.Days + 1
	}
	return 2
}

// look returns each set of the labels that matter to a recipe, and how many series have them.
func (f *Finder) look(ctx context.Context, r Recipe, metric string) (all []Labels, count int, err error) {
	labels := slices.Concat(slices.Concat(r.Labels...), r.Outcomes, r.Apart, []string{"job", "le"})
	if r.Prober != "" {
		labels = append(labels, "target")
	}
	if strings.HasPrefix(metric, ".") { // Prometheus refuses a function of series that differ only in their names.
		named := selector(metric, append(slices.Clone(r.Filters), r.Labels[0][0]+`!=""`))
		return f.ask(ctx, fmt.Sprintf("max_over_time((count by (%s) (%s))[%dd:5m])", by(labels), named, f.lookback(r)))
	}
	return f.ask(ctx, fmt.Sprintf("count by (%s) (last_over_time(%s[%dd]))", by(labels), selector(metric, r.Filters), f.lookback(r)))
}

// ask runs a query that counts series, and returns the labels of its results, and their sum.
func (f *Finder) ask(ctx context.Context, text string) (all []Labels, count int, err error) {
	found, err := f.Client.Latest(ctx, text, f.present(), mostSeries)
	for _, s := range found {
		all = append(all, s.Labels)
		count += int(s.Value)
	}
	return all, count, err
}

// mostSeries bounds the memory for one reply.
const mostSeries = 1_000_000

// present is the range of one moment, just after now. With a step of under a minute, VictoriaMetrics would hide the last 30 s.
func (f *Finder) present() series.Range {
	at := f.Now.Truncate(time.Minute).Add(time.Minute).Unix()
	return series.Range{Start: at, End: at, Step: 60}
}

// addForm adds a form of some number of series to the group.
func (f *Finder) addForm(ctx context.Context, group *Group, form Form, count int) error {
	if safetext.HasSecret(form.Query()) {
		return errors.New("its query would list a label that seems to hold a password or token; write it by hand, or drop that from the label")
	}
	form, past, err := f.runHistory(ctx, group, form, stepsFor(f.Days, count))
	if err != nil {
		return err
	}
	present, err := f.Client.Latest(ctx, group.with(form), f.present(), mostSeries)
	if err != nil {
		return err
	}
	objectives, err := f.objectives(ctx, form)
	if err != nil {
		return err
	}
	room := f.MaxSeries
	for _, other := range f.Groups {
		room -= len(other.Rows)
	}
	return group.add(form, past, present, objectives, room)
}

// runHistory returns the form with a step at which the store runs the group's query for all days, and the result.
func (f *Finder) runHistory(ctx context.Context, group *Group, form Form, steps []time.Duration) (_ Form, past []promapi.Sample, err error) {
	refused := ""
	for i, step := range steps {
		form.step = step
		text := group.with(form)
		if text == refused { // The step makes no difference.
			continue
		}
		past, err = f.Client.Latest(ctx, text, snapshot.GridAt(f.Now, f.Days).Range(), mostSeries)
		if err != nil {
			refused = text
			continue
		}
		if refused != "" { // It is near a limit, which other queries share, and which more series would pass.
			form.step = steps[min(i+1, len(steps)-1)]
		}
		break
	}
	return form, past, err
}

// stepsFor returns the steps at which a subquery stays within the stores' default limits, once the store has all of its days.
func stepsFor(days, series int) []time.Duration {
	const (
		mostForOne = 30_000     // VictoriaMetrics 1.79 takes no more for each series, and 1.151 takes 100,000.
		mostForAll = 10_000_000 // Prometheus holds 50 million, and a query may hold each point four times.
	)
	steps := Steps()
	for len(steps) > 1 {
		points := int(time.Duration(days+1) * snapshot.Day / steps[0])
		if points <= mostForOne && points*series <= mostForAll {
			break
		}
		steps = steps[1:]
	}
	return steps
}

// objectives returns the target of each of a form's rows that has its own.
func (f *Finder) objectives(ctx context.Context, form Form) (map[string]float64, error) {
	if form.recipe.Objective == "" {
		return nil, nil
	}
	found, err := f.Client.Latest(ctx, form.recipe.ObjectiveQuery(form.naming()), f.present(), mostSeries)
	targets := map[string]float64{}
	for _, s := range found {
		targets[form.name(s.Labels)] = Target(s.Value)
	}
	return targets, err
}

// ObjectiveQuery returns the query for the objectives of the recipe's SLOs, by some labels.
func (r Recipe) ObjectiveQuery(labels []string) string {
	return fmt.Sprintf("max by (%s) (last_over_time(%s[1h]) > 0 <= 1)", strings.Join(labels, ", "), r.Objective)
}

// Target returns an objective as its author wrote it. Sloth records 99.9% as 0.9990000000000001.
func Target(objective float64) float64 { return math.Round(objective*1e9) / 1e9 }
