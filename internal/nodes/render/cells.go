package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

func state(n nodes.Node, now time.Time) Cell {
	cell := Cell{
		Text:    string(n.State),
		Note:    "for " + format.Duration(int64(now.Sub(n.Since).Seconds())),
		Order:   new(rank(n)),
		IsState: true,
	}
	if n.SinceIsFirstLook && n.State != nodes.Unknown {
		cell.Note = "seen " + cell.Note
	}
	switch {
	case n.State == nodes.Unknown && n.IsInTrouble():
		cell.Note += ", " + describeTrouble(n)
	case n.IsSilent() && !n.ReportsRead:
		cell.Text += ", silent"
		cell.Note = "silent " + asOf(n.ReportsReadAt, now)
	case n.IsSilent():
		cell.Note = cell.Text + ", " + cell.Note
		cell.Text += ", silent"
	}
	return cell
}

func age(t, now time.Time) Cell {
	if t.IsZero() {
		return Cell{}
	}
	secs := max(now.Sub(t).Seconds(), 0)
	return Cell{Text: format.Duration(int64(secs)) + " ago", Order: &secs}
}

// asOf marks a fact that is kept from an earlier poll.
func asOf(t, now time.Time) string { return "as of " + age(t, now).Text }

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
		"MemoryPressure": n.MemoryPressure.IsTrue(),
		"DiskPressure":   n.DiskPressure.IsTrue(),
		"PIDPressure":    n.PIDPressure.IsTrue(),
		"Unschedulable":  n.Unschedulable,
		"Fenced":         n.Fenced,
	} {
		if holds {
			parts = append(parts, name)
		}
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, ", ")
}

// pods shows "?" for a node that has stopped reporting, since its pods may well be running.
func pods(n nodes.Node, now time.Time) (cell Cell) {
	if !n.ReportsReadAt.IsZero() {
		cell.Text = "?"
		if !n.Stale && n.LastKnown != nodes.Lost && n.LastKnown != nodes.Departed {
			cell.Text = fmt.Sprint(n.Report.Pods)
			cell.Order = new(float64(n.Report.Pods))
		}
	}
	if cell.Order != nil && !n.ReportsRead {
		cell.Note = asOf(n.ReportsReadAt, now)
	}
	if n.Capacity.Pods != nil {
		cell.Text = fmt.Sprintf("%s of %d", cmp.Or(cell.Text, "?"), *n.Capacity.Pods)
	}
	return cell
}

func gpu(n nodes.Node) Cell {
	if !n.GPU.Exists() {
		return Cell{}
	}
	cell := Cell{Text: cmp.Or(n.GPU.Model, "GPU"), Note: n.GPU.Mode, Order: new(float64(n.GPU.Count))}
	if n.GPU.Count > 0 {
		cell.Text = fmt.Sprintf("%d × %s", n.GPU.Count, cell.Text)
	}
	switch {
	case n.GPU.Allocatable == 0:
		cell.Note = "none available"
	case n.GPU.Allocatable < n.GPU.Count:
		cell.Note = fmt.Sprintf("only %d available", n.GPU.Allocatable)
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
