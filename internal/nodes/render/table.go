package render

import (
	"cmp"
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
	isEmpty := func(c column) bool {
		return !slices.ContainsFunc(view.Nodes, func(n nodes.Node) bool { return c.cell(n).Text != "" })
	}
	optional := slices.DeleteFunc(optionalColumns(view.At, labels), isEmpty)
	columns := slices.Concat(fixedColumns(view.At), optional)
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

// rank is lowest for the most urgent node. Within a state, one with more trouble than the state tells comes first.
func rank(n nodes.Node) float64 {
	place := float64(slices.Index(urgency(), shownState(n)))
	wasInTrouble := n.State == nodes.Unknown && n.IsInTrouble()
	if n.IsSilent() || n.LacksGPUs() || wasInTrouble {
		return place - 0.5
	}
	return place
}

// Tags returns the words that find the row only as whole words, separated by spaces.
func (r Row) Tags() string {
	n := r.Node
	tags := []string{string(n.State), "cluster:" + n.Cluster, "pool:" + n.Pool}
	for _, tag := range []struct {
		word  string
		holds bool
	}{{"trouble", n.IsInTrouble()}, {"gpu", n.GPU.Exists()}, {"silent", n.IsSilent()}, {"cordoned", n.Listed && n.Unschedulable}} {
		if tag.holds {
			tags = append(tags, tag.word)
		}
	}
	return strings.ToLower(strings.Join(tags, " "))
}

// fixedColumns returns the columns that every table has.
func fixedColumns(now time.Time) []column {
	return []column{
		{"Node", func(n nodes.Node) Cell { return Cell{Text: n.Name, IsName: true} }},
		{"State", func(n nodes.Node) Cell { return state(n, now) }},
	}
}

// optionalColumns returns the columns that are shown only if some node has a value for them.
func optionalColumns(now time.Time, labels []string) []column {
	columns := []column{
		{"Cluster", func(n nodes.Node) Cell { return Cell{Text: n.Cluster} }},
		{"Conditions", func(n nodes.Node) Cell {
			cell := Cell{Text: conditions(n)}
			if n.Listed && n.ListedAt.Before(now) {
				cell.Note = asOf(n.ListedAt, now)
			}
			return cell
		}},
		{"Heartbeat", func(n nodes.Node) Cell { return age(n.Heartbeat, now) }},
		{"Last report", func(n nodes.Node) Cell {
			if n.ReportsRead && n.Report.At.IsZero() {
				return Cell{Text: "none in 24 h", Order: new(nodes.Lookback.Seconds())}
			}
			return age(n.Report.At, now)
		}},
		{"Pods", func(n nodes.Node) Cell { return pods(n, now) }},
		{"Pool, roles", func(n nodes.Node) Cell {
			if n.Pool == "" {
				return Cell{Text: strings.Join(n.Roles, ", ")}
			}
			return Cell{Text: n.Pool, Note: strings.Join(n.Roles, ", ")}
		}},
		{"Capacity", capacity},
		{"GPU", gpu},
	}
	for _, label := range labels {
		columns = append(columns, column{label, func(n nodes.Node) Cell { return Cell{Text: n.Labels[label]} }})
	}
	return columns
}
