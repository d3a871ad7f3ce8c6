package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/status"
)

// Table is the nodes as text, with those in trouble first.
type Table struct {
	Headings []string
	Rows     []TableRow
}

// TableRow has a cell for each heading. The first is the node's name, and the second its state.
type TableRow struct {
	Cluster string
	Tone    status.State
	Cells   []Cell
}

// Cell is text, a smaller note, and the number by which it sorts if not by its text.
type Cell struct {
	Text, Note string
	Order      *float64
}

type column struct {
	heading string
	cell    func(n nodes.Node) Cell
}

// NodeTable leaves out the columns that are empty for every node. Ages are as of the poll.
func NodeTable(view nodes.View, labels []string) Table {
	all := slices.Clone(view.Nodes)
	slices.SortStableFunc(all, func(a, b nodes.Node) int {
		if order := cmp.Compare(urgency(a), urgency(b)); order != 0 {
			return order
		}
		return compareNaturally(a.Name, b.Name)
	})
	table := Table{Rows: make([]TableRow, len(all))}
	for i, n := range all {
		table.Rows[i] = TableRow{Cluster: n.Cluster, Tone: nodeTone(n)}
	}
	for place, c := range nodeColumns(view.At, labels) {
		if place < 2 || slices.ContainsFunc(all, func(n nodes.Node) bool { return c.cell(n).Text != "" }) {
			table.Headings = append(table.Headings, c.heading)
			for i, n := range all {
				table.Rows[i].Cells = append(table.Rows[i].Cells, c.cell(n))
			}
		}
	}
	return table
}

// urgency is lower for more. A silent node comes before others of its state.
func urgency(n nodes.Node) float64 {
	rank := float64(slices.Index(nodes.States(), n.State))
	if n.IsSilent() {
		return rank - 0.5
	}
	return rank
}

func nodeColumns(now time.Time, labels []string) []column {
	age := func(t time.Time) Cell {
		if t.IsZero() {
			return Cell{}
		}
		secs := max(now.Sub(t).Seconds(), 0)
		return Cell{Text: length(int64(secs)) + " ago", Order: &secs}
	}
	columns := []column{
		{"Node", func(n nodes.Node) Cell { return Cell{Text: n.Name} }},
		{"State", func(n nodes.Node) Cell {
			cell := Cell{string(n.State), "for " + length(int64(now.Sub(n.Since).Seconds())), new(urgency(n))}
			if n.SinceIsFirstLook {
				cell.Note = "seen " + cell.Note
			}
			if n.IsSilent() {
				cell.Text, cell.Note = cell.Text+", silent", cell.Text+", "+cell.Note
			}
			return cell
		}},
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
			if n.Asked && n.Report.At.IsZero() {
				return Cell{Text: "none in 24 h", Order: new(nodes.Memory.Seconds())}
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
			return Cell{fmt.Sprintf("%d × %s", n.GPU.Count, cmp.Or(n.GPU.Model, "GPU")), n.GPU.Mode, new(float64(n.GPU.Count))}
		}},
	}
	for _, label := range labels {
		columns = append(columns, column{label, func(n nodes.Node) Cell { return Cell{Text: n.Labels[label]} }})
	}
	return columns
}

// conditions names Ready's, and of the others only what is wrong.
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
	if n.Asked {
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
