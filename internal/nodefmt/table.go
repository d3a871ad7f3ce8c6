package nodefmt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

// Table is the nodes as rows of text, with those in trouble first.
type Table struct {
	Headings []string
	Rows     []Row
}

// Row is a node and its cells, one under each heading.
type Row struct {
	Node  nodes.Node
	Cells []Cell
}

// Cell is one field of the table.
type Cell struct {
	Text, Note      string   // the note is shown smaller than the text
	Order           *float64 // the number to sort by, or nil to sort by the text
	IsName, IsState bool     // the page makes these two cells stand out
}

type column struct {
	heading string
	cell    func(n nodes.Node) Cell
}

// NewTable lays out a view, with one more column for each of the given node labels.
// It leaves out the columns that are empty for every node. Ages count up to the time of the poll.
func NewTable(view nodes.View, labels []string) Table {
	columns := slices.Concat(fixedColumns(view.At), slices.DeleteFunc(optionalColumns(view.At, labels), func(c column) bool {
		return !slices.ContainsFunc(view.Nodes, func(n nodes.Node) bool { return c.cell(n).Text != "" })
	}))
	var table Table
	for _, c := range columns {
		table.Headings = append(table.Headings, c.heading)
	}
	for _, n := range slices.SortedStableFunc(slices.Values(view.Nodes), mostUrgentFirst) {
		row := Row{Node: n}
		for _, c := range columns {
			row.Cells = append(row.Cells, c.cell(n))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func mostUrgentFirst(a, b nodes.Node) int {
	if order := cmp.Compare(rank(a), rank(b)); order != 0 {
		return order
	}
	return format.CompareNames(a.Name, b.Name)
}

// rank is lowest for the most urgent node. A silent node comes before the others in its state.
func rank(n nodes.Node) float64 {
	place := float64(slices.Index(nodes.States(), n.State))
	if n.IsSilent() {
		return place - 0.5
	}
	return place
}

// fixedColumns returns the columns that every table has.
func fixedColumns(now time.Time) []column {
	return []column{
		{"Node", func(n nodes.Node) Cell { return Cell{Text: n.Name, IsName: true} }},
		{"State", func(n nodes.Node) Cell {
			cell := Cell{Text: string(n.State), Note: "for " + format.Duration(int64(now.Sub(n.Since).Seconds())), Order: new(rank(n)), IsState: true}
			if n.SinceIsFirstLook {
				cell.Note = "seen " + cell.Note
			}
			if n.IsSilent() {
				cell.Text, cell.Note = cell.Text+", silent", cell.Text+", "+cell.Note
			}
			return cell
		}},
	}
}

// optionalColumns returns the columns that are shown only if some node has a value for them.
func optionalColumns(now time.Time, labels []string) []column {
	age := func(t time.Time) Cell {
		if t.IsZero() {
			return Cell{}
		}
		secs := max(now.Sub(t).Seconds(), 0)
		return Cell{Text: format.Duration(int64(secs)) + " ago", Order: &secs}
	}
	columns := []column{
		{"Cluster", func(n nodes.Node) Cell { return Cell{Text: n.Cluster} }},
		{"Conditions", func(n nodes.Node) Cell {
			cell := Cell{Text: conditions(n)}
			if n.State == nodes.Unknown && n.Listed {
				cell.Note = "as of " + age(n.ListedAt).Text
			}
			return cell
		}},
		{"Heartbeat", func(n nodes.Node) Cell { return age(n.Heartbeat) }},
		{"Last report", func(n nodes.Node) Cell {
			if n.ReportsRead && n.Report.At.IsZero() {
				return Cell{Text: "none in 24 h", Order: new(nodes.Lookback.Seconds())}
			}
			return age(n.Report.At)
		}},
		{"Pods", pods},
		{"Pool, roles", func(n nodes.Node) Cell {
			if n.Pool == "" {
				return Cell{Text: strings.Join(n.Roles, ", ")}
			}
			return Cell{Text: n.Pool, Note: strings.Join(n.Roles, ", ")}
		}},
		{"Capacity", capacity},
		{"GPU", func(n nodes.Node) Cell {
			if n.GPU.Count == 0 {
				return Cell{}
			}
			return Cell{Text: fmt.Sprintf("%d × %s", n.GPU.Count, cmp.Or(n.GPU.Model, "GPU")), Note: n.GPU.Mode, Order: new(float64(n.GPU.Count))}
		}},
	}
	for _, label := range labels {
		columns = append(columns, column{label, func(n nodes.Node) Cell { return Cell{Text: n.Labels[label]} }})
	}
	return columns
}

// conditions lists the Ready condition, followed by any others that mean trouble.
func conditions(n nodes.Node) string {
	if !n.Listed {
		return ""
	}
	parts := []string{"Ready"}
	if !n.Ready.IsTrue() {
		parts[0] += "=" + n.Ready.String()
	}
	for name, holds := range map[string]bool{
		"MemoryPressure": n.MemoryPressure.IsTrue(), "DiskPressure": n.DiskPressure.IsTrue(), "PIDPressure": n.PIDPressure.IsTrue(), "Unschedulable": n.Unschedulable,
	} {
		if holds {
			parts = append(parts, name)
		}
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, ", ")
}

func pods(n nodes.Node) (cell Cell) {
	if n.ReportsRead {
		cell = Cell{Text: fmt.Sprint(n.AlivePods()), Order: new(float64(n.AlivePods()))}
	}
	if n.Capacity.Pods != nil {
		cell.Text = fmt.Sprintf("%s of %d", cmp.Or(cell.Text, "?"), *n.Capacity.Pods)
	}
	return cell
}

func capacity(n nodes.Node) Cell {
	var parts []string
	if n.Capacity.CPU != nil {
		parts = append(parts, fmt.Sprintf("%g CPU", *n.Capacity.CPU))
	}
	if n.Capacity.MemoryBytes != nil {
		parts = append(parts, gibibytes(*n.Capacity.MemoryBytes))
	}
	cell := Cell{Text: strings.Join(parts, ", "), Order: n.Capacity.CPU}
	if n.Capacity.DiskBytes != nil {
		cell.Note = gibibytes(*n.Capacity.DiskBytes) + " disk"
	}
	return cell
}

func gibibytes(bytes int64) string {
	if bytes < 10<<30 {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.0f GiB", float64(bytes)/(1<<30))
}
