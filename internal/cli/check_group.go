package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/cli/audit"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// groupCheck is what trying one group's queries has shown.
type groupCheck struct {
	group    config.Group
	rows     int
	days     int
	took     time.Duration
	onPage   string // what the status page would show; empty if it is off
	warnings []string
	try      string // a query to paste, as the store has borne it out
	err      error
}

// checker holds what the checks of all groups share.
type checker struct {
	store   promapi.Connector
	core    *health.Querier
	auditor audit.Auditor
	page    *collect.Checker // nil if the status page is off
	names   *diagnose.Names
	notices []notices.Notice
}

// checkGroups tries every group, a few at a time.
func checkGroups(ctx context.Context, cfg config.Config, store promapi.Connector, client *promapi.Client) (checks []*groupCheck) {
	for _, group := range cfg.Groups {
		checks = append(checks, &groupCheck{group: group})
	}
	warn := func(group snapshot.GroupID, warning string) {
		c := checks[group.Position-1] // This is called on the group's own goroutine.
		c.warnings = append(c.warnings, warning)
	}
	grid := snapshot.GridAt(clock.Now(), cfg.Days)
	shared := checker{
		store:   store,
		core:    &health.Querier{Client: client, Grid: grid, MaxSeries: cfg.MaxSeries},
		auditor: audit.Auditor{Client: client, Grid: grid, MaxSeries: cfg.MaxSeries},
		names:   &diagnose.Names{Warn: warn},
		notices: cfg.Notices,
	}
	if cfg.Page != nil {
		shared.page = &collect.Checker{
			Client:    client,
			Grid:      grid,
			MaxSeries: cfg.MaxSeries,
			OnName:    shared.names.Check,
		}
	}

	var running errgroup.Group
	running.SetLimit(promapi.ParallelQueries)
	for _, c := range checks {
		running.Go(func() error {
			c.err = panics.Catch(func() error { return c.run(ctx, shared) })
			return nil
		})
	}
	_ = running.Wait() // each error is in its check
	return checks
}

// run tries the group's daily query and audits it, and then tries the status page's queries.
func (c *groupCheck) run(ctx context.Context, shared checker) error {
	var subject *advice.Query // nil if the query may not be parsed
	if c.group.Review != nil {
		subject = new(c.group.Subject(shared.page != nil))
		c.try = c.group.Review.Try
	}

	began := time.Now()
	result, err := shared.core.Query(ctx, c.group.ForCore())
	c.took = time.Since(began)
	if err != nil {
		isMendable := errors.Is(err, snapshot.ErrNoLabel) || errors.Is(err, snapshot.ErrManyLabels) || audit.IsOverLimit(err)
		if subject != nil && isMendable {
			_, c.try = shared.auditor.Try(ctx, *subject, nil)
		}
		return diagnose.Failure(ctx, shared.store, shared.core.Grid, c.group.Query, err)
	}

	daily := snapshot.Group{Rows: result.Rows}
	c.rows = len(result.Served().Rows)
	c.days = daily.DaysWithData()
	shared.names.Check(c.group.GroupID, c.group.Query, result.Masked)
	c.warnings = append(c.warnings, shared.auditor.Warnings(ctx, subject, result.Rows)...)
	for _, warning := range result.Warnings {
		c.warnings = append(c.warnings, "the store says: "+warning)
	}

	var onPage collect.Checked
	if shared.page != nil {
		onPage = shared.page.Check(ctx, c.group.ForPage(), daily)
	}
	names := onPage.Names
	for _, row := range result.Rows {
		names = append(names, row.Name)
	}
	c.onPage = onPage.Summary
	c.warnings = slices.Concat(c.warnings, unknownNames(c.group, shared.notices, names), onPage.Warnings)

	if subject != nil {
		c.audit(ctx, shared.auditor, *subject, result.Rows)
	}
	return nil
}

// audit holds the group's days against its outages. If its query has drawn a warning already, it audits the one on offer instead.
func (c *groupCheck) audit(ctx context.Context, auditor audit.Auditor, subject advice.Query, rows []snapshot.Row) {
	review := auditor.Audit
	if c.hadWarnings() {
		review = auditor.Try
	}
	warning, try := review(ctx, subject, rows)
	if warning != "" {
		c.warnings = append(c.warnings, warning)
	}
	// Only a store with no data has no say.
	isBorneOut := try != "" || len(rows) > 0
	if isBorneOut || c.try != "" && auditor.HasData(ctx, subject) {
		c.try = try
	}
}

// hadWarnings reports whether the group's query drew a warning before the store was asked.
func (c *groupCheck) hadWarnings() bool {
	return c.group.Review != nil && len(c.group.Review.Warnings) > 0
}

// printTry prints the query to paste below the group's last message, unless it stands below an earlier warning.
func (c *groupCheck) printTry(out io.Writer) {
	if c.try != "" && !c.hadWarnings() {
		printMessage(out, "    ", advice.TryPrefix+c.try)
	}
}
