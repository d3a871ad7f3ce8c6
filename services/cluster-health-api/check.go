package healthapi

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/history"
)

// CheckOffline reports on settings that have loaded, without asking the store.
func CheckOffline(cfg config.Config, out io.Writer) {
	printWarnings(out, "", cfg.Warnings)
	fmt.Fprintf(out, "The settings load: %s, %s. The store was not asked.\n",
		count(len(cfg.Groups), "group"), count(len(cfg.Warnings), "warning"))
}

// Check runs one refresh, reports on each group, and tells whether /health would be served.
// Unlike a refresh that serves, it goes on after a group has failed.
func Check(ctx context.Context, cfg config.Config, out io.Writer) bool {
	printWarnings(out, "", cfg.Warnings)
	round, err := beginRound(cfg, time.Now())
	if err != nil {
		fmt.Fprintf(out, "fault: %v\n/health would answer 503.\n", err)
		return false
	}
	defer round.store.Close()

	rows, warnings, failed := 0, len(cfg.Warnings), 0
	for i, report := range checkGroups(ctx, round, cfg.Groups) {
		label, took := cfg.Groups[i].Label(i), report.took.Milliseconds()
		if report.err != nil {
			fmt.Fprintf(out, "%s: failed, %d ms\n  fault: %v\n", label, took, report.err)
			failed++
			continue
		}
		fmt.Fprintf(out, "%s: %s, data on %d of %s, %d ms\n", label, count(report.rows, "row"), report.days, count(cfg.Days, "day"), took)
		printWarnings(out, "  ", report.warnings)
		rows, warnings = rows+report.rows, warnings+len(report.warnings)
	}
	if failed > 0 {
		fmt.Fprintf(out, "/health would answer 503: %d of %s failed.\n", failed, count(len(cfg.Groups), "group"))
		return false
	}
	fmt.Fprintf(out, "/health would be served: %s, %s.\n", count(rows, "row"), count(warnings, "warning"))
	return true
}

type groupReport struct {
	rows, days int
	took       time.Duration
	warnings   []string
	err        error
}

func checkGroups(ctx context.Context, round *round, groups []config.Group) []groupReport {
	reports := make([]groupReport, len(groups))
	var queries errgroup.Group
	queries.SetLimit(parallelQueries)
	for i, group := range groups {
		queries.Go(func() error {
			began := time.Now()
			rows, storeWarnings, err := round.queryRows(ctx, group.Query)
			result := history.Group{Rows: rows}
			reports[i] = groupReport{len(rows), result.DaysWithData(), time.Since(began), result.Warnings(), err}
			for _, warning := range storeWarnings {
				reports[i].warnings = append(reports[i].warnings, "the store says: "+warning)
			}
			return nil
		})
	}
	_ = queries.Wait() // the errors are in the reports
	return reports
}

func printWarnings(out io.Writer, indent string, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(out, "%swarning: %s\n", indent, warning)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
