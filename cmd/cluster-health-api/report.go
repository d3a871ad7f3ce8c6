package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/cli/show"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

func report(args []string) int {
	month, write, err := readReportFlags(args, sla.MonthOf(clock.Now().Unix()))
	if err != nil {
		return fail(exitBadInput, err)
	}
	cfg, err := config.LoadForReport(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	figures, err := cli.Report(context.Background(), cfg, month, os.Stderr, show.IsTerminal(os.Stderr))
	if err == nil {
		err = write(figures, os.Stdout)
	}
	if err != nil {
		return fail(exitFailure, err)
	}
	return exitOK
}

func readReportFlags(args []string, thisMonth sla.Month) (month sla.Month, write func(sla.Report, io.Writer) error, err error) {
	flags := flag.NewFlagSet("report", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	text := flags.String("month", thisMonth.Previous().String(), "")
	asCSV := flags.Bool("csv", false, "")
	asJSON := flags.Bool("json", false, "")
	err = flags.Parse(args)
	hasTwoFormats := *asCSV && *asJSON
	if err != nil || flags.NArg() > 0 || hasTwoFormats {
		return month, nil, errors.New("report takes a month and one format, as in: cluster-health-api report [--month 2026-11] [--csv | --json]")
	}
	month, err = sla.ParseMonth(*text)
	switch {
	case err != nil:
		return month, nil, fmt.Errorf("--month: %w", err)
	case month.From > thisMonth.From:
		return month, nil, fmt.Errorf("--month: %s has not begun; ask for %s or an earlier one", month, thisMonth)
	case *asCSV:
		return month, sla.Report.WriteCSV, nil
	case *asJSON:
		return month, sla.Report.WriteJSON, nil
	}
	return month, sla.Report.WriteTable, nil
}
