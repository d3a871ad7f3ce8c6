package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/cli/show"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

const reportUsage = `write it as in:
  cluster-health-api report [--month 2026-11 | --quarter 2026-Q4 | --year 2026 | --from 2026-11-15 --to 2026-12-14] [--timezone Asia/Tokyo]
                            [--group HEADER]... [--row NAME]... [--target 99.9%] [--csv | --json | --html]`

func report(args []string) int {
	flags, err := readReportFlags(args)
	if err != nil {
		return fail(exitBadInput, fmt.Errorf("%w; %s", err, reportUsage))
	}
	contract, err := flags.contract(clock.Now())
	if err != nil {
		return fail(exitBadInput, err)
	}
	environ := os.Environ()
	if flags.isHTML { // It has the name, the look and the language of the page, whether or not that is on.
		environ = append(environ, "STATUS_PAGE=true")
	}
	cfg, err := config.LoadForReport(environ)
	if err != nil {
		return fail(exitBadInput, err)
	}
	figures, err := cli.Report(context.Background(), cfg, contract, flags.groups, os.Stderr, show.IsTerminal(os.Stderr))
	if err == nil {
		err = flags.write(os.Stdout, figures, cfg.Page)
	}
	if errors.Is(err, cli.ErrNoMatch) {
		return fail(exitBadInput, err)
	}
	return finish(err)
}

// reportFlags is the arguments as they were typed.
type reportFlags struct {
	month, quarter, year, from, to string
	zone, target                   string
	groups, rows                   []string
	isCSV, isJSON, isHTML          bool
}

func readReportFlags(args []string) (f reportFlags, err error) {
	flags := newFlags()
	// An unset variable in a script must not give a report on something else.
	for name, value := range map[string]*string{
		"month":    &f.month,
		"quarter":  &f.quarter,
		"year":     &f.year,
		"from":     &f.from,
		"to":       &f.to,
		"timezone": &f.zone,
		"target":   &f.target,
	} {
		once(flags, name, func(text string) error {
			if text == "" {
				return errors.New("it is empty")
			}
			*value = text
			return nil
		})
	}
	flags.Func("group", "", func(text string) error {
		f.groups = append(f.groups, text)
		return nil
	})
	flags.Func("row", "", func(text string) error {
		f.rows = append(f.rows, safetext.MaskSecrets(text))
		return nil
	})
	flags.BoolVar(&f.isCSV, "csv", false, "")
	flags.BoolVar(&f.isJSON, "json", false, "")
	flags.BoolVar(&f.isHTML, "html", false, "")
	err = flags.Parse(args)
	switch {
	case err != nil:
		return f, errors.New(safetext.Excerpt(err.Error()))
	case flags.NArg() > 0:
		return f, errors.New("each value needs a flag before it, and quotes if it has spaces")
	case countTrue(f.month != "", f.quarter != "", f.year != "", f.from+f.to != "") > 1:
		return f, errors.New("a report has one period")
	case countTrue(f.isCSV, f.isJSON, f.isHTML) > 1:
		return f, errors.New("a report has one format")
	}
	return f, nil
}

func countTrue(all ...bool) (count int) {
	for _, isTrue := range all {
		if isTrue {
			count++
		}
	}
	return count
}

func (f reportFlags) contract(now time.Time) (sla.Contract, error) {
	zone, err := time.LoadLocation(cmp.Or(f.zone, "UTC"))
	if err != nil || zone == time.Local { // A reader of the report could not tell which that was.
		return sla.Contract{}, fmt.Errorf("--timezone: %s is not a zone of the IANA database; write one such as Asia/Tokyo", safetext.Quote(f.zone))
	}
	name, term, err := f.term(zone, now)
	switch {
	case err != nil:
		return sla.Contract{}, fmt.Errorf("%s: %w", name, err)
	case term.From > now.Unix():
		return sla.Contract{}, fmt.Errorf("%s: %s has not begun; ask for an earlier one", name, term)
	}
	target, err := parseTarget(f.target)
	return sla.Contract{Term: term, Rows: f.rows, Target: target}, err
}

// term also returns the flag that has given it.
func (f reportFlags) term(zone *time.Location, now time.Time) (name string, term sla.Term, err error) {
	switch {
	case f.quarter != "":
		term, err = sla.ParseQuarter(f.quarter, zone)
		return "--quarter", term, err
	case f.year != "":
		term, err = sla.ParseYear(f.year, zone)
		return "--year", term, err
	case f.from+f.to != "":
		term, err = sla.ParseDays(f.from, f.to, zone)
		return "--from and --to", term, err
	case f.month != "":
		term, err = sla.ParseMonth(f.month, zone)
	default:
		term, err = sla.LastMonth(now, zone)
	}
	return "--month", term, err
}

// parseTarget reads a percentage, as contracts have it, or a share, as the groups do. It returns 0 for no text.
func parseTarget(text string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	number, isPercentage := strings.CutSuffix(text, "%")
	target, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err == nil && (isPercentage || target > 1) {
		target, err = strconv.ParseFloat(strings.TrimSpace(number)+"e-2", 64) // Dividing would make 99.9 into 0.9990000000000001.
	}
	isShare := target > 0 && target <= 1
	if err != nil || !isShare {
		return 0, fmt.Errorf("--target: %s is not a target; write one such as 99.9%% or 0.999", safetext.Quote(text))
	}
	return target, nil
}

func (f reportFlags) write(w io.Writer, report sla.Report, page *config.Page) error {
	switch {
	case f.isCSV:
		return report.WriteCSV(w)
	case f.isJSON:
		return report.WriteJSON(w)
	case f.isHTML:
		return cli.WriteReportHTML(w, report, page)
	}
	return report.WriteTable(w)
}
