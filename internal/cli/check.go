package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// CheckOffline prints what is known about settings that have loaded, without asking the store.
func CheckOffline(cfg config.Config, out io.Writer) {
	printWarnings(out, "", cfg.Warnings)
	printNotices(out, cfg)
	fmt.Fprintf(out, "The settings load: %s, %s. The store was not asked.\n",
		format.PlainCount(len(cfg.Groups), "group"), format.PlainCount(len(cfg.Warnings), "warning"))
}

// Check runs the queries of one refresh, prints the result of each group, and reports whether /health would be served.
// Unlike a real refresh, it goes on after a group has failed.
func Check(ctx context.Context, cfg config.Config, out io.Writer) bool {
	store := promapi.NewConnector(cfg.Store)
	client, err := store.NewClient()
	if err != nil {
		printWarnings(out, "", cfg.Warnings)
		fmt.Fprintf(out, "fault: %v\n/health would answer 503.\n", err)
		return false
	}
	defer client.Close()
	checks := checkGroups(ctx, cfg, store, client)
	printWarnings(out, "", withTestedTries(cfg.Warnings, checks))
	printNotices(out, cfg)

	var rows, failed int
	warnings := len(cfg.Warnings)
	if warning := client.ClockWarning(); warning != "" {
		printWarnings(out, "", []string{warning})
		warnings++
	}
	for _, c := range checks {
		if c.err != nil {
			fmt.Fprintf(out, "%s: failed, %d ms\n", c.group.Label(), c.took.Milliseconds())
			printMessage(out, "  ", "fault: "+c.err.Error())
			c.printTry(out)
			failed++
			continue
		}
		fmt.Fprintf(out, "%s: %s, data on %d of %s, %d ms\n",
			c.group.Label(), format.PlainCount(c.rows, "row"), c.days, format.PlainCount(cfg.Days, "day"), c.took.Milliseconds())
		if c.onPage != "" {
			fmt.Fprintf(out, "  status page: %s\n", c.onPage)
		}
		printWarnings(out, "  ", c.warnings)
		c.printTry(out)
		rows += c.rows
		warnings += len(c.warnings)
	}
	if failed > 0 {
		fmt.Fprintf(out, "/health would answer 503: %d of %s failed.\n", failed, format.PlainCount(len(cfg.Groups), "group"))
		return false
	}
	fmt.Fprintf(out, "/health would be served: %s, %s.\n", format.PlainCount(rows, "row"), format.PlainCount(warnings, "warning"))
	return true
}

// withTestedTries returns the warnings about settings with each query to paste as the store has borne it out.
func withTestedTries(warnings []config.Warning, checks []*groupCheck) []config.Warning {
	tested := slices.Clone(warnings)
	for i, warning := range tested {
		if warning.Group > 0 {
			tested[i].Try = checks[warning.Group-1].try
		}
	}
	return tested
}
