package collect

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// These bound the store's memory for one query. Points that are sent cost more than those that are only counted.
const (
	maxPointsSent    = 1_000_000
	maxPointsCounted = 10_000_000
	maxRowsInBatch   = 500 // whose minutes of a day are within maxPointsSent
)

// batch is some rows that are asked for together.
type batch struct {
	names  []string   // in order
	filter query.Rows // may select others too
	cost   int        // how many rows the store works out for it
	fleet  int        // how many rows there are
}

func (b batch) has(name string) bool {
	_, found := slices.BinarySearch(b.names, name)
	return found
}

// batches divides some rows of a fleet among queries. Where a filter spares the store the other rows, a batch is small enough
// to be read for a whole day at once. Otherwise there is one batch, and the time must be divided.
func (t *Tracker) batches(names []string, fleet int) (all []batch) {
	label := t.label.get()
	if len(names) > 0 && (fleet <= maxRowsInBatch && 2*len(names) > fleet || !t.source().CanNarrow(label)) {
		return []batch{{
			names:  names,
			filter: t.label.selecting(names, fleet),
			cost:   max(fleet, len(names)),
			fleet:  fleet,
		}}
	}
	for some := range slices.Chunk(names, maxRowsInBatch) {
		all = append(all, batch{
			names:  some,
			filter: query.Rows{Label: label, Names: some},
			cost:   len(some),
			fleet:  fleet,
		})
	}
	return all
}

// split cuts a range so that a query for some rows has few enough points.
func split(r series.Range, rows int) (ranges []series.Range) {
	length := int64(min(max(maxPointsSent/rows, 1), status.MaxPointsPerSeries)) * r.Step
	for start := r.Start; start <= r.End; start += length {
		ranges = append(ranges, series.Range{Start: start, End: min(start+length-r.Step, r.End), Step: r.Step})
	}
	return ranges
}

// parts cuts a period so that the readings of some rows have few enough points, with their margins.
// No part is shorter than its margins, or they would be most of the work.
func parts(p timeline.Period, rules timeline.Rules, rows int) (all []timeline.Period) {
	step := rules.Step()
	margins := 2 * (rules.LongestInterval()/step + 1)
	length := max(int64(min(maxPointsSent/rows, status.MaxPointsPerSeries))-margins, margins) * step
	for from := p.From; from < p.To; from += length {
		all = append(all, timeline.Period{From: from, To: min(from+length, p.To)})
	}
	return all
}
