package snapshot

import (
	"slices"
)

// RowsByDay returns how many rows have data on each day, or nothing for a group with no row.
func (g Group) RowsByDay() []int {
	if len(g.Rows) == 0 {
		return nil
	}
	counts := make([]int, g.Rows[0].Values.Len())
	for _, row := range g.Rows {
		for day := range row.Values.WithData() {
			counts[day]++
		}
	}
	return counts
}

// DaysWithData returns the number of days on which any row has data.
func (g Group) DaysWithData() int {
	return len(slices.DeleteFunc(g.RowsByDay(), func(rows int) bool { return rows == 0 }))
}
