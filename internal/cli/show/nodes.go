package show

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/render"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Verdict sums up a view of the nodes, as a monitoring plugin does.
type Verdict int

// The verdicts, whose values are their exit codes.
const (
	VerdictOK Verdict = iota
	VerdictWarning
	VerdictCritical
	VerdictUnknown
)

func (v Verdict) String() string {
	return [...]string{
		VerdictOK:       "OK",
		VerdictWarning:  "WARNING",
		VerdictCritical: "CRITICAL",
		VerdictUnknown:  "UNKNOWN",
	}[v]
}

// VerdictOf returns the verdict on a view. If several apply, it returns the one with the highest exit code.
func VerdictOf(view nodes.View) Verdict {
	switch {
	case !view.IsComplete():
		return VerdictUnknown
	case slices.ContainsFunc(view.Firing, func(f nodes.Firing) bool { return f.Watch.IsCritical() }):
		return VerdictCritical
	case len(view.Firing) > 0:
		return VerdictWarning
	}
	return VerdictOK
}

// Nodes writes the verdict on the first line, as a plugin does, then the table and the watches that fire.
func Nodes(w io.Writer, view nodes.View, labels []string) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = safetext.Printable(cell)
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	counts := render.Counts(view)
	if counts == nil {
		counts = []string{"no node is known"}
	}
	line(VerdictOf(view).String() + ": " + strings.Join(counts, ", "))
	for _, notice := range render.Notices(view) {
		line(notice.String())
	}
	table := render.NewTable(view, labels)
	if len(table.Rows) > 0 {
		line()
		line(table.Headings...)
		for _, row := range table.Rows {
			texts := make([]string, len(row.Cells))
			for i, cell := range row.Cells {
				texts[i] = cell.Text
				if cell.Note != "" {
					texts[i] += " (" + cell.Note + ")"
				}
			}
			line(texts...)
		}
	}
	if len(view.Firing) > 0 {
		line()
	}
	for _, f := range view.Firing {
		subject := f.Path()
		if f.Name == "" {
			subject = "every node"
		}
		line(f.Watch.Severity(), string(f.Watch), subject)
	}
	return out.Flush()
}

// NodesJSON writes the view on one line.
func NodesJSON(w io.Writer, view nodes.View) error {
	text, err := render.StatusWithWatchesJSON(view)
	if err == nil {
		_, err = fmt.Fprintln(w, safetext.Printable(string(text)))
	}
	return err
}
