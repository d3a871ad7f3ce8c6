package status

import (
	"math"

	"github.com/cluster-health/cluster-health/internal/timeline"
)

// Availability is a mean of shares, each weighted by the time in which there was data.
type Availability struct {
	ObservedSecs int64
	lostSecs     float64
}

// Include adds a value that stands for some seconds. A value that is no share is left out.
func (a *Availability) Include(value float64, secs int64) {
	if share := timeline.Share(value); !math.IsNaN(share) {
		a.ObservedSecs, a.lostSecs = a.ObservedSecs+secs, a.lostSecs+(1-share)*float64(secs)
	}
}

// Value returns the mean, from 0 to 1, or NaN if no time was observed.
func (a Availability) Value() float64 { return max(1-a.lostSecs/float64(a.ObservedSecs), 0) }

// Summary is the state and the availability of one row, or of many together.
type Summary struct {
	Counts  [Down + 1]int // of the rows that are not retired, by state
	Retired int
	// Silent is how many of the unknown rows were in an outage when last heard of.
	Silent int
	// EmptyGroups is how many groups have no row but retired ones.
	EmptyGroups  int
	Availability Availability // of all rows, retired ones too
	LongestSecs  int64        // the most time that any one row was observed
}

// Summarize returns the Summary of some rows.
func Summarize(rows ...Row) (all Summary) {
	for _, row := range rows {
		one := Summary{Availability: row.Availability, LongestSecs: row.Availability.ObservedSecs}
		if row.Retired {
			one.Retired = 1
		} else {
			one.Counts[row.State] = 1
		}
		if row.State == Unknown && row.Since != 0 {
			one.Silent = 1
		}
		all.Add(one)
	}
	return all
}

// Add includes the rows of another Summary.
func (s *Summary) Add(other Summary) {
	for state, count := range other.Counts {
		s.Counts[state] += count
	}
	s.Retired, s.Silent, s.EmptyGroups = s.Retired+other.Retired, s.Silent+other.Silent, s.EmptyGroups+other.EmptyGroups
	s.Availability.ObservedSecs += other.Availability.ObservedSecs
	s.Availability.lostSecs += other.Availability.lostSecs
	s.LongestSecs = max(s.LongestSecs, other.LongestSecs)
}

// State returns the worst known state. While any outage is open, that is never Operational.
func (s Summary) State() State {
	switch {
	case s.Counts[Down] > 0:
		return Down
	case s.Counts[Degraded] > 0:
		return Degraded
	case s.Counts[Operational] > 0 && s.Silent == 0:
		return Operational
	}
	return Unknown
}

// Troubled returns how many rows have an open outage.
func (s Summary) Troubled() int { return s.Counts[Down] + s.Counts[Degraded] + s.Silent }

// SummaryByName returns a Summary for each row name. Rows that share a name are summarized together.
func (g Group) SummaryByName() map[string]Summary {
	summaries := make(map[string]Summary, len(g.Rows))
	for _, row := range g.Rows {
		summary := summaries[row.Name]
		summary.Add(Summarize(row))
		summaries[row.Name] = summary
	}
	return summaries
}
