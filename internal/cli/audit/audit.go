// Package audit finds the mistakes that only the store's data shows, for the check command.
//
// Its rules are like those of package lint, but are given a trial: a query with its days, and the status page's own minutes.
// To add one, write its function in a file of its own, list it below, and give it cases in a table of this package's tests.
package audit

import (
	"cmp"
	"context"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
)

type rule struct {
	name  string
	check func(context.Context, *trial) *lint.Finding // returns nil if it has nothing against the trial
}

// queryRules returns the rules against the query itself. No query is offered that breaks one.
// Their order matters only to offer, since one fix can bring a later mistake to light.
func queryRules() []rule {
	return []rule{
		// Whether it runs
		{"too-costly", tooCostly},
		{"several-labels", severalLabels},
		{"stray-samples", straySamples},
		{"equal-names", equalNames},
		// What its metrics mean
		{"state-series", stateSeries},
		{"gauge-as-info", gaugeAsInfo},
		{"not-a-share", notAShare},
		{"low-days", lowDays},
		// What an exporter does when a service is dead
		{"prober-up", proberUp},
		{"merged-probes", mergedProbes},
		{"probe-timeout", probeTimeout},
		{"grpc-status", grpcStatus},
		{"bucket-spelling", bucketSpelling},
		{"unread-slo", unreadSLO},
		{"all-failed", allFailed},
		{"silent-when-dead", silentWhenDead},
		// Whether its days agree with its minutes
		{"nan", nan},
		{"default-fill", defaultFill},
		{"day-without-value", dayWithoutValue},
		{"day-differs", dayDiffers},
	}
}

// groupRules returns the rules about a group's data and settings, which another query would not mend.
func groupRules() []rule {
	return []rule{
		{"empty-days", emptyDays},
		{"sparse-samples", sparseSamples},
		{"late-samples", lateSamples},
		{"slo-target", sloTarget},
	}
}

// Auditor is safe for concurrent use.
type Auditor struct {
	collect.Checker
	HasPage bool
}

// Subject is a group, with what its daily query has given.
type Subject struct {
	collect.Group
	Review *lint.Review // nil if the query may not be parsed
	Rows   []snapshot.Row
	Err    error
}

// Audit returns what each rule has against a group, and a query to paste against which neither they nor those of lint have anything.
func (a Auditor) Audit(ctx context.Context, s Subject) (findings []lint.Finding, try string) {
	review := *cmp.Or(s.Review, &lint.Review{Query: lint.Query{Expr: syntax.Build("0")}}) // In that, the rules find no metric.
	if promapi.IsUnavailable(s.Err) {
		return nil, review.Try
	}
	t := &trial{
		Auditor: a,
		Query:   review.Query,
		group:   s.Group,
		rows:    s.Rows,
		err:     s.Err,
	}
	findings = t.findings(ctx, queryRules())
	if s.Review != nil && len(findings)+len(review.Findings) > 0 {
		try = t.offer(ctx)
	}
	if s.Err == nil {
		findings = append(findings, t.findings(ctx, groupRules())...)
	}
	if t.minutes != nil && t.minutes.err != nil {
		findings = append(findings, lint.Finding{Rule: "unread-minutes", Message: "the days could not be compared with their minutes: " + t.minutes.err.Error()})
	}
	return findings, try
}

func (t *trial) findings(ctx context.Context, rules []rule) (all []lint.Finding) {
	for _, r := range rules {
		found := r.check(ctx, t)
		if found != nil {
			found.Rule = r.name
			all = append(all, *found)
		}
	}
	return all
}

// offer gives each rule one turn to fix the query, and returns the result if the store bears it out.
func (t *trial) offer(ctx context.Context) string {
	fixed := t.with(ctx, t.Expr)
	for _, r := range queryRules() {
		found := r.check(ctx, fixed)
		if found != nil && found.Fix != nil {
			fixed = t.with(ctx, found.Fix)
		}
	}
	// A store with no data has no say.
	losesRows := len(fixed.rows) == 0 && (len(t.rows) > 0 || t.hasSamples(ctx, t.selectors(), "1d", t.Grid.End()))
	if fixed == t || fixed.err != nil || losesRows || len(fixed.findings(ctx, queryRules())) > 0 {
		return ""
	}
	return fixed.ToPaste()
}
