package recipes

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
)

// Group is the forms of one header, which together make one query.
type Group struct {
	Header       string
	IsBackground bool
	Target       float64 // 0 for the default
	Rows         map[string]Row

	forms    []Form
	expected map[string]bool // the names that the labels of its metrics promise
}

// Row is what is known of one row of a Group.
type Row struct {
	IsCurrent bool    // it has a value for the last day
	Target    float64 // 0 if it has no objective
}

func newGroup(r Recipe) *Group {
	return &Group{
		Header:       r.Header,
		IsBackground: r.IsBackground,
		Target:       r.Target,
		Rows:         map[string]Row{},
		expected:     map[string]bool{},
	}
}

// Names returns the names of the rows, in order.
func (g *Group) Names() []string { return slices.Sorted(maps.Keys(g.Rows)) }

// expect takes note of the rows that a form should give, and reports whether the group lacks any of them.
func (g *Group) expect(form Form) (isNeeded bool) {
	for _, labels := range form.series {
		name := form.name(labels)
		_, has := g.Rows[name]
		g.expected[name] = true
		isNeeded = isNeeded || !has
	}
	return isNeeded
}

// with returns the group's query with some further forms.
func (g *Group) with(more ...Form) string {
	var parts []string
	for _, form := range slices.Concat(g.forms, more) {
		parts = append(parts, form.Query())
	}
	return strings.Join(parts, "\nor\n")
}

// add takes a form, if the group's query has given new rows with it, and no more than there is room for.
func (g *Group) add(form Form, past, present []promapi.Sample, objectives map[string]float64, room int) error {
	added := map[string]Row{}
	for i, s := range slices.Concat(past, present) {
		raw := strings.Join(slices.Collect(maps.Values(s.Labels)), "") // It has one label.
		name := publicName(raw)
		_, has := g.Rows[name]
		if !has {
			added[name] = Row{IsCurrent: i >= len(past), Target: objectives[name]}
			form.hasSecret = form.hasSecret || name != raw
		}
	}
	switch {
	case len(added) > room:
		return errors.New("the groups would have more rows than MAX_SERIES allows; narrow the recipe by hand, or raise MAX_SERIES")
	case len(g.with(form)) > query.MaxBytes:
		return errors.New("the group's query would be over the limit of 16 KiB; divide it into groups by hand")
	case len(added) > 0:
		g.forms = append(g.forms, form)
		maps.Copy(g.Rows, added)
	}
	return nil
}

// missing returns the names that were expected, and have no row.
func (g *Group) missing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.expected)), func(name string) bool {
		_, has := g.Rows[name]
		return has
	})
}

// withoutObjective returns the current rows of SLOs that have no target of their own.
func (g *Group) withoutObjective() []string {
	return slices.DeleteFunc(g.Names(), func(name string) bool {
		row := g.Rows[name]
		return g.forms[0].recipe.Objective == "" || !row.IsCurrent || row.Target > 0
	})
}
