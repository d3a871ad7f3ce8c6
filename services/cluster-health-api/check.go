package healthapi

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/panics"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage"
)

// CheckOffline prints what is known about settings that have loaded, without asking the store.
func CheckOffline(cfg config.Config, out io.Writer) {
	printWarnings(out, "", cfg.Warnings)
	fmt.Fprintf(out, "The settings load: %s, %s. The store was not asked.\n",
		format.PlainCount(len(cfg.Groups), "group"), format.PlainCount(len(cfg.Warnings), "warning"))
}

// Check runs the queries of one refresh, prints the result of each group, and reports whether /health would be served.
// Unlike a real refresh, it goes on after a group has failed.
func Check(ctx context.Context, cfg config.Config, out io.Writer) bool {
	printWarnings(out, "", cfg.Warnings)
	client, err := promapi.NewConnector(cfg.Store).NewClient()
	if err != nil {
		fmt.Fprintf(out, "fault: %v\n/health would answer 503.\n", err)
		return false
	}
	defer client.Close()
	checks := checkGroups(ctx, cfg, client)

	rows, warnings, failed := 0, len(cfg.Warnings), 0
	if warning := client.ClockWarning(); warning != "" {
		printWarnings(out, "", []string{warning})
		warnings++
	}
	for _, c := range checks {
		if c.err != nil {
			fmt.Fprintf(out, "%s: failed, %d ms\n  fault: %v\n", c.group.Label(), c.took.Milliseconds(), c.err)
			failed++
			continue
		}
		fmt.Fprintf(out, "%s: %s, data on %d of %s, %d ms\n",
			c.group.Label(), format.PlainCount(c.rows, "row"), c.days, format.PlainCount(cfg.Days, "day"), c.took.Milliseconds())
		if c.onPage != "" {
			fmt.Fprintf(out, "  status page: %s\n", c.onPage)
		}
		printWarnings(out, "  ", c.warnings)
		rows, warnings = rows+c.rows, warnings+len(c.warnings)
	}
	if failed > 0 {
		fmt.Fprintf(out, "/health would answer 503: %d of %s failed.\n", failed, format.PlainCount(len(cfg.Groups), "group"))
		return false
	}
	fmt.Fprintf(out, "/health would be served: %s, %s.\n", format.PlainCount(rows, "row"), format.PlainCount(warnings, "warning"))
	return true
}

// groupCheck is what trying one group's queries has shown.
type groupCheck struct {
	group      config.Group
	rows, days int
	took       time.Duration
	onPage     string // what the status page would show; empty if it is off
	warnings   []string
	err        error
}

// checkGroups tries every group, a few at a time.
func checkGroups(ctx context.Context, cfg config.Config, client *promapi.Client) []*groupCheck {
	checks := convertAll(cfg.Groups, func(group config.Group) *groupCheck { return &groupCheck{group: group} })
	names := &nameChecker{groups: cfg.Groups, warn: func(group history.GroupID, warning string) {
		c := checks[group.Position-1] // This is called on the group's own goroutine.
		c.warnings = append(c.warnings, warning)
	}}
	grid := history.GridAt(time.Now(), cfg.Days)
	core := &health.Querier{Client: client, Grid: grid, MaxSeries: cfg.MaxSeries, OnName: names.check}
	var page *statuspage.Checker
	if cfg.Page != nil {
		page = &statuspage.Checker{Client: client, Grid: grid, MaxSeries: cfg.MaxSeries, OnName: names.check}
	}

	var running errgroup.Group
	running.SetLimit(promapi.ParallelQueries)
	for _, c := range checks {
		running.Go(func() error {
			c.err = panics.Catch(func() error { return c.run(ctx, core, page) })
			return nil
		})
	}
	_ = running.Wait() // each error is in its check
	return checks
}

// run tries the group's daily query, and then the status page's queries, unless page is nil.
func (c *groupCheck) run(ctx context.Context, core *health.Querier, page *statuspage.Checker) error {
	began := time.Now()
	rows, storeWarnings, err := core.Rows(ctx, coreGroup(c.group))
	c.took = time.Since(began)
	if err != nil {
		return err
	}
	daily := history.Group{Rows: rows}
	c.rows, c.days, c.warnings = len(rows), daily.DaysWithData(), append(c.warnings, daily.Warnings()...)
	for _, warning := range storeWarnings {
		c.warnings = append(c.warnings, "the store says: "+warning)
	}
	if page != nil {
		onPage, warnings := page.Check(ctx, pageGroup(c.group), daily)
		c.onPage, c.warnings = onPage, append(c.warnings, warnings...)
	}
	return nil
}

func printWarnings(out io.Writer, indent string, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(out, "%swarning: %s\n", indent, warning)
	}
}
