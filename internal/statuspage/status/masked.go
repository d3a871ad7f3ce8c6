package status

import (
	"math"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// mergeMasked returns the rows with one for each masked name, which has the lowest value of each day.
// It also returns, by name, the days on which several had a value.
func mergeMasked(rows []snapshot.Row) (merged []snapshot.Row, sharedDays map[string][]int) {
	if !slices.ContainsFunc(rows, func(row snapshot.Row) bool { return safetext.IsMasked(row.Name) }) {
		return rows, nil
	}
	sharedDays = map[string][]int{}
	places := map[string]int{}
	for _, row := range rows {
		i, isSeen := places[row.Name]
		if !isSeen {
			if safetext.IsMasked(row.Name) {
				places[row.Name] = len(merged)
			}
			merged = append(merged, row)
			continue
		}
		days := slices.Collect(merged[i].Values.All())
		for day, value := range row.Values.WithData() {
			if !math.IsNaN(days[day]) {
				sharedDays[row.Name] = append(sharedDays[row.Name], day)
			}
			days[day] = series.Lower(days[day], value)
		}
		merged[i].Values = snapshot.ValuesOf(days...)
	}
	return merged, sharedDays
}
