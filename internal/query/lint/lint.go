// Package lint finds the mistakes that the text of a query shows.
//
// Each rule has a name, knows one kind of mistake, and sees the query as the operator wrote it.
// To add one, write its function in a file of its own, list it in rules, and give it cases in the table of rules_test.go.
package lint

import (
	"fmt"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Query is a group's daily query, with what the rules must know of its group.
type Query struct {
	Expr   syntax.Expr
	Header string // names the row of a query that has no label
	// NeedsShortening means that the status page takes the group's states and outages from this query.
	NeedsShortening bool
}

// Finding is what a rule has against a query.
type Finding struct {
	Rule    string
	Message string
	Fix     syntax.Expr // the query without this mistake, or nil if none follows from it
}

func (f Finding) String() string { return f.Message + " [" + f.Rule + "]" }

type rule struct {
	name  string
	check func(Query) *Finding // returns nil if it has nothing against the query
}

// rules returns every rule. Their order matters only to Fixed, since one fix can bring a later mistake to light.
func rules() []rule {
	return []rule{
		// What the query reads
		{"long-average", longAverage},
		{"alerts-alone", alertsAlone},
		{"percentage", percentage},
		{"vector-fallback", vectorFallback},
		{"raw-counters", rawCounters},
		{"counted-series", countedSeries},
		{"ratio-of-series", ratioOfSeries},
		// For which time
		{"not-a-day", notADay},
		{"other-day", otherDay},
		{"best-of-day", bestOfDay},
		{"daily-rate", dailyRate},
		{"ratio-of-averages", ratioOfAverages},
		{"fixed-divisor", fixedDivisor},
		// What it makes of that
		{"padded-divisor", paddedDivisor},
		{"series-filter", seriesFilter},
		{"value-filter", valueFilter},
		{"errors-over-good", errorsOverGood},
		{"share-of-errors", shareOfErrors},
		{"missing-errors", missingErrors},
		{"history-alone", historyAlone},
		// How it names its rows
		{"info-moment", infoMoment},
		{"grafana-variable", grafanaVariable},
		{"one-label", oneLabel},
	}
}

// Findings returns what each rule has against the query.
func (q Query) Findings() []Finding { return q.findings(rules()) }

func (q Query) findings(rules []rule) (all []Finding) {
	for _, r := range rules {
		found := r.check(q)
		if found != nil {
			found.Rule = r.name
			all = append(all, *found)
		}
	}
	return all
}

// Fixed returns the query after each rule has had one turn to fix it.
func (q Query) Fixed() Query {
	for _, r := range rules() {
		found := r.check(q)
		if found == nil || found.Fix == nil {
			continue
		}
		if len(syntax.Print(found.Fix)) > query.MaxBytes {
			break
		}
		q.Expr = found.Fix
	}
	return q
}

// ToPaste returns the query on one line, or "" if it would draw a finding, would be refused, or holds a secret.
func (q Query) ToPaste() string {
	text := syntax.Print(q.Expr)
	if len(text) > query.MaxBytes || safetext.HasSecret(text) || len(q.Findings()) > 0 {
		return ""
	}
	_, err := query.Parse(text)
	if err != nil {
		return ""
	}
	return safetext.Printable(text)
}

// Replacing returns a finding if replace has replaced any node that gives the query its value.
func (q Query) Replacing(message string, replace func(syntax.Expr, syntax.Place) syntax.Expr) *Finding {
	fix := syntax.Replace(q.Expr, replace)
	if fix == nil {
		return nil
	}
	return &Finding{Message: message, Fix: fix}
}

// SeeRecipe is the remedy for a mistake from which no single fix follows.
func SeeRecipe(title string) string {
	return fmt.Sprintf("use the recipe %q in docs/recipes.md", title)
}
