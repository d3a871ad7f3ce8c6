package healthapi

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/status"
)

// CheckOffline reports on settings that have loaded, without asking the store.
func CheckOffline(cfg config.Config, out io.Writer) {
	printWarnings(out, "", cfg.Warnings)
	fmt.Fprintf(out, "The settings load: %s, %s. The store was not asked.\n",
		format.PlainCount(len(cfg.Groups), "group"), format.PlainCount(len(cfg.Warnings), "warning"))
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
	for i, report := range checkGroups(ctx, round, cfg) {
		label, took := cfg.Groups[i].Label(i), report.took.Milliseconds()
		if report.err != nil {
			fmt.Fprintf(out, "%s: failed, %d ms\n  fault: %v\n", label, took, report.err)
			failed++
			continue
		}
		fmt.Fprintf(out, "%s: %s, data on %d of %s, %d ms\n", label, format.PlainCount(report.rows, "row"), report.days, format.PlainCount(cfg.Days, "day"), took)
		if report.onPage != "" {
			fmt.Fprintf(out, "  status page: %s\n", report.onPage)
		}
		printWarnings(out, "  ", report.warnings)
		rows, warnings = rows+report.rows, warnings+len(report.warnings)
	}
	if failed > 0 {
		fmt.Fprintf(out, "/health would answer 503: %d of %s failed.\n", failed, format.PlainCount(len(cfg.Groups), "group"))
		return false
	}
	fmt.Fprintf(out, "/health would be served: %s, %s.\n", format.PlainCount(rows, "row"), format.PlainCount(warnings, "warning"))
	return true
}

type groupReport struct {
	rows, days int
	took       time.Duration
	onPage     string
	warnings   []string
	err        error
}

func checkGroups(ctx context.Context, round *round, cfg config.Config) []groupReport {
	reports := make([]groupReport, len(cfg.Groups))
	for i, err := range forEach(len(reports), func(i int) error {
		began := time.Now()
		rows, storeWarnings, err := round.queryRows(ctx, cfg.Groups[i].Query)
		result := history.Group{Rows: rows}
		report := &reports[i]
		*report = groupReport{rows: len(rows), days: result.DaysWithData(), took: time.Since(began), warnings: result.Warnings()}
		for _, warning := range storeWarnings {
			report.warnings = append(report.warnings, "the store says: "+warning)
		}
		if err == nil && cfg.Page != nil {
			report.checkPage(ctx, round, cfg.Groups[i].Query, cfg.Page.Groups[i], result)
		}
		return err
	}) {
		reports[i].err = err
	}
	return reports
}

// checkPage tries the status page's queries. A failure is only a warning, since /health does not depend on them.
func (r *groupReport) checkPage(ctx context.Context, round *round, text string, group config.PageGroup, past history.Group) {
	describe := func(part string, readings []status.Reading, err error) string {
		if err != nil {
			r.warnings = append(r.warnings, fmt.Sprintf("the status page's query for %s fails: %v", part, err))
			return part + " is unknown"
		}
		return fmt.Sprintf("%s for %s", format.PlainCount(len(readings), "value"), part)
	}
	if group.Current == "" {
		r.onPage = "history alone"
		return
	}
	r.onPage = "today is unknown"
	if group.HasToday {
		today, err := round.readToday(ctx, text, round.grid)
		r.onPage = describe("today", today, err)
	}
	now := time.Now()
	current, err := round.readNow(ctx, group, now)
	r.onPage += ", " + describe("now", current, err)
	if err != nil || len(current)+len(past.Rows) == 0 {
		return
	}
	r.warnings = append(r.warnings, status.CurrentWarnings(past, current)...)

	gaps, err := status.FindGaps(past, round.grid, now, group.Window, round.fetcher(ctx, group.Current))
	if err != nil {
		describe("outages", nil, err)
	} else if gaps != "" {
		r.warnings = append(r.warnings, gaps)
	}
}

func printWarnings(out io.Writer, indent string, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(out, "%swarning: %s\n", indent, warning)
	}
}
