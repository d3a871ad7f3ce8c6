package sla

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// WriteJSON writes the report as {month, complete, rows, corrections}, on one line.
func (r Report) WriteJSON(w io.Writer) error {
	// A terminal would obey some characters that JSON leaves as they are.
	printable := json.MarshalFunc(func(text string) ([]byte, error) {
		quoted, err := json.Marshal(text, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
		return []byte(safetext.Printable(string(quoted))), err
	})
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.PreserveRawStrings(true)), struct {
		Month       string       `json:"month"`
		Complete    bool         `json:"complete"`
		Rows        []Row        `json:"rows"`
		Corrections []Correction `json:"corrections,omitzero"`
	}{r.Term.String(), r.IsComplete(), r.Rows, r.Corrections}, json.WithMarshalers(printable))
}

// WriteCSV writes the report for a spreadsheet. Each line has the term and whether it is complete, so that files can be joined.
func (r Report) WriteCSV(w io.Writer) error {
	_, err := io.WriteString(w, "\ufeff") // Without it, Excel does not read the file as UTF-8.
	out := csv.NewWriter(w)
	out.UseCRLF = true
	_ = out.Write(strings.Fields(`group name title target availability rawAvailability observedSecs downtimeSecs plannedSecs outages
		budgetSecs budgetLeftSecs met month complete unknownSecs declaredSecs disregardedSecs notices`)) // Error reports any failure.
	isComplete := r.IsComplete()
	share := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	for _, row := range r.Rows {
		_ = out.Write([]string{
			format.Cell(row.Group),
			format.Cell(row.Name),
			format.Cell(row.Title),
			share(row.Target),
			cell(row.Availability, share, ""),
			cell(row.RawAvailability, share, ""),
			whole(row.ObservedSecs),
			cell(row.DowntimeSecs, whole, ""),
			cell(row.PlannedSecs, whole, ""),
			cell(row.Outages, whole, ""),
			whole(row.BudgetSecs),
			cell(row.BudgetLeftSecs, whole, ""),
			cell(row.Met, strconv.FormatBool, ""),
			r.Term.String(),
			strconv.FormatBool(isComplete),
			whole(row.UnknownSecs),
			whole(row.DeclaredSecs),
			whole(row.DisregardedSecs),
			format.Cell(strings.Join(row.Notices, " ")),
		})
	}
	out.Flush()
	return errors.Join(err, out.Error())
}

// WriteTable writes the report for a terminal. The name comes last, so that neither its length nor its script can break the columns.
func (r Report) WriteTable(w io.Writer) error {
	buffer := bufio.NewWriter(w)
	out := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s (%s)\n", r.Term.Name(locale.English()), r.Term.Zone)
	caveat := r.Caveat(locale.English())
	if caveat != "" {
		fmt.Fprintf(out, "Not complete: %s. The figures are for the time with data.\n", caveat)
	}
	words := [...]string{NoData: "-", Undecided: "unknown", OnTrack: "on track", Met: "yes", Missed: "NO"}
	for i, row := range r.Rows {
		if i == 0 || row.Group != r.Rows[i-1].Group {
			fmt.Fprintf(out, "\n%s\n", safetext.Printable(cmp.Or(row.GroupTitle, "Availability")))
			fmt.Fprintln(out, "  MET\tAVAILABILITY\tTARGET\tBUDGET LEFT\tDOWNTIME\tPLANNED\tOUTAGES\tOBSERVED\tNO DATA\tROW")
		}
		fmt.Fprintln(out, "  "+strings.Join([]string{
			words[row.Verdict(r.IsRunning)],
			row.Percent(),
			format.Target(row.Target),
			cell(row.BudgetLeftSecs, length, "-"),
			cell(row.DowntimeSecs, length, "-"),
			cell(row.PlannedSecs, length, "-"),
			cell(row.Outages, whole, "-"),
			length(row.ObservedSecs),
			length(row.NoDataSecs),
			safetext.Printable(row.Title),
		}, "\t"))
	}
	counts := r.Verdicts()
	fmt.Fprintf(out, "\n%s: %d met the target, %d missed it, ", format.PlainCount(len(r.Rows), "row"), counts[Met], counts[Missed])
	if r.IsRunning {
		fmt.Fprintf(out, "%d on track, ", counts[OnTrack])
	}
	if counts[Undecided] > 0 {
		fmt.Fprintf(out, "%d unknown since the time with no data could decide it, ", counts[Undecided])
	}
	fmt.Fprintf(out, "%d with no data.\n", counts[NoData])
	r.writeCorrections(out)
	return errors.Join(out.Flush(), buffer.Flush())
}

func (r Report) writeCorrections(out io.Writer) {
	const maxNamed = 10
	if r.Corrections != nil {
		fmt.Fprintln(out, "\nNotices have corrected these figures:")
	}
	for _, c := range r.Corrections {
		var titles []string
		for _, row := range r.Rows {
			if slices.Contains(row.Notices, c.Notice) {
				titles = append(titles, row.Title)
			}
		}
		rows := strings.Join(titles, ", ")
		if len(titles) > maxNamed {
			rows = format.PlainCount(len(titles), "row")
		}
		end := cell(c.End, strings.Clone, "now")
		fmt.Fprintln(out, safetext.Printable(fmt.Sprintf("  %s from %s to %s, for %s: %s (notice %s)", c.Label, c.Start, end, rows, c.Title, c.Notice)))
	}
}

// Percent returns the availability as a percentage, with as many decimals as it takes to compare it with the target.
func (r Row) Percent() string {
	return cell(r.Availability, func(share float64) string { return format.Against(share, r.Target) }, "no data")
}

// cell writes a value that may be missing.
func cell[T any](value *T, write func(T) string, missing string) string {
	if value == nil {
		return missing
	}
	return write(*value)
}

func whole(n int64) string { return strconv.FormatInt(n, 10) }

func length(secs int64) string {
	switch {
	case secs == 0:
		return "0"
	case secs < 0:
		return "-" + format.Duration(-secs)
	}
	return format.Duration(secs)
}
