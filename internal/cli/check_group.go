package cli

import (
	"context"
	"fmt"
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
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
	"github.com/cluster-health/cluster-health/internal/query/lint"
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
	now := clock.Now()
	grid := snapshot.GridAt(now, cfg.Days)
	names := &diagnose.Names{Warn: warn}
	page := collect.Checker{
		Client:    client,
		Grid:      grid,
		Now:       now,
		MaxSeries: cfg.MaxSeries,
		OnName:    names.Check,
	}
	shared := checker{
		store:   store,
		core:    &health.Querier{Client: client, Grid: grid, MaxSeries: cfg.MaxSeries},
		auditor: audit.Auditor{Checker: page, HasPage: cfg.Page != nil},
		names:   names,
		notices: cfg.Notices,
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
	began := time.Now()
	result, err := shared.core.Query(ctx, c.group.ForCore())
	c.took = time.Since(began)
	findings, try := shared.auditor.Audit(ctx, audit.Subject{
		Group:  c.group.ForPage(),
		Review: c.group.Review,
		Rows:   result.Rows,
		Err:    err,
	})
	c.try = try
	if err != nil {
		err = diagnose.Failure(ctx, shared.store, shared.core.Grid, c.group.Query, err)
		if len(findings) > 0 {
			err = fmt.Errorf("%w; %s", err, findings[0])
		}
		return err
	}

	daily := snapshot.Group{Rows: result.Rows}
	c.rows = len(result.Served().Rows)
	c.days = daily.DaysWithData()
	shared.names.Check(c.group.GroupID, c.group.Query, result.Masked)
	for _, warning := range result.Warnings {
		c.warnings = append(c.warnings, "the store says: "+warning)
	}

	var onPage collect.Checked
	if shared.auditor.HasPage {
		onPage = shared.auditor.Check(ctx, c.group.ForPage(), daily)
	}
	names := onPage.Names
	for _, row := range result.Rows {
		names = append(names, row.Name)
	}
	c.onPage = onPage.Summary
	c.warnings = slices.Concat(c.warnings, unknownNames(c.group, shared.notices, names), onPage.Warnings)
	for _, finding := range findings {
		c.warnings = append(c.warnings, finding.String())
	}
	return nil
}

// hadWarnings reports whether the group's query drew a warning before the store was asked.
func (c *groupCheck) hadWarnings() bool {
	return c.group.Review != nil && len(c.group.Review.Findings) > 0
}

// printTry prints the query to paste below the group's last message, unless it stands below an earlier warning.
func (c *groupCheck) printTry(out io.Writer) {
	if c.try != "" && !c.hadWarnings() {
		printMessage(out, "    ", lint.TryPrefix+c.try)
	}
}
