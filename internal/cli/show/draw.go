package show

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// IsTerminal reports whether out is a terminal that understands escape sequences.
func IsTerminal(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
}

// WantsColour reports whether out is a terminal whose user has not turned colour off.
func WantsColour(out *os.File) bool { return IsTerminal(out) && os.Getenv("NO_COLOR") == "" }

// Draw writes each row as a strip of days, its mean and its name.
// The name comes last, so that neither its length nor its script can break the columns.
func Draw(w io.Writer, snap snapshot.Snapshot, colour bool) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, period(snap))
	for _, group := range snap.Groups {
		fmt.Fprintf(out, "\n%s\n", safetext.Printable(group.Header))
		if len(group.Rows) == 0 {
			fmt.Fprintln(out, "  (no data)")
		}
		for _, row := range group.Rows {
			values := slices.Collect(row.Values.All())
			fmt.Fprintf(out, "  %s %9s  %s\n", strip(colour, values...), mean(values), safetext.Printable(row.Name))
		}
	}
	fmt.Fprintf(out, "\n%s 100%%  %s from 99%%  %s from 90%%  %s below 90%%  %s no data  %s outside 0 to 1\n",
		strip(colour, 1), strip(colour, 0.99), strip(colour, 0.9), strip(colour, 0), strip(colour, math.NaN()), strip(colour, 2))
	return out.Flush()
}

func period(snap snapshot.Snapshot) string {
	first := time.Unix(snap.Start, 0).UTC()
	for _, group := range snap.Groups {
		if len(group.Rows) > 0 {
			last := first.AddDate(0, 0, group.Rows[0].Values.Len()-1)
			return fmt.Sprintf("%s to %s (UTC), with the mean of the days that have data", first.Format(time.DateOnly), last.Format(time.DateOnly))
		}
	}
	return "No data since " + first.Format(time.DateOnly) + " (UTC)"
}

func strip(colour bool, values ...float64) string {
	var out strings.Builder
	for _, value := range values {
		glyph, ansi := symbol(value)
		if colour {
			glyph = "\x1b[" + ansi + "m" + glyph + "\x1b[0m"
		}
		out.WriteString(glyph)
	}
	return out.String()
}

// symbol returns the character and the colour code for a day's value.
// Each level has its own character, so colour is never needed to tell them apart.
func symbol(value float64) (glyph, ansi string) {
	const (
		faint   = "2"
		red     = "31"
		green   = "32"
		yellow  = "33"
		magenta = "35"
	)
	switch {
	case math.IsNaN(value):
		return "·", faint
	case series.OutOfRange(value):
		return "?", magenta
	case value >= 1-series.Epsilon:
		return "█", green
	case value >= 0.99-series.Epsilon:
		return "▆", yellow
	case value >= 0.9-series.Epsilon:
		return "▄", red
	default:
		return "▁", red
	}
}

// mean writes a row's mean as a percentage, rounded down so that only a perfect row reads 100%.
// A row with values outside 0 to 1 gets a plain number.
func mean(values []float64) string {
	sum := 0.0
	days := 0.0
	isRatio := true
	for _, value := range values {
		if !math.IsNaN(value) {
			sum += value
			days++
			isRatio = isRatio && !series.OutOfRange(value)
		}
	}
	switch {
	case days == 0:
		return "no data"
	case isRatio:
		return fmt.Sprintf("%.2f%%", format.Percent(sum/days))
	default:
		return fmt.Sprintf("%.6g", sum/days)
	}
}
