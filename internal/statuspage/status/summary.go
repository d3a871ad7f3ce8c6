package status

import "github.com/cluster-health/cluster-health/internal/statuspage/timeline"

// Summary is the state and the availability of one row, or of many together.
type Summary struct {
	Counts   [Down + 1]int // of the rows that are not retired, by their Own state
	Shown    [Down + 1]int // the same, by the state that they read
	Incident State         // the worst of any row
	Retired  int
	// Silent is how many of the unknown rows were in an outage when last heard of.
	Silent      int
	Totals      timeline.Totals // of all rows, retired ones too
	LongestSecs int64           // the most time that any one row was observed

	// uncounted is how many rows have a fresh reading, whose state is not in Counts.
	uncounted int
	// emptyGroups is how many groups have no row but retired ones.
	emptyGroups int
}

// Summarize returns the Summary of some rows.
func Summarize(rows ...Row) (all Summary) {
	for _, row := range rows {
		one := Summary{Incident: row.Incident, Totals: row.Totals, LongestSecs: row.Totals.Measured}
		if row.Retired {
			one.Retired = 1
		} else {
			one.Counts[row.Own()] = 1
			one.Shown[row.Shown()] = 1
		}
		if row.Own() == Unknown && row.Since != 0 {
			one.Silent = 1
		}
		if row.InMaintenance && row.State != Unknown {
			one.uncounted = 1
		}
		all.Add(one)
	}
	return all
}

// Add includes the rows of another Summary.
func (s *Summary) Add(other Summary) {
	for state, count := range other.Counts {
		s.Counts[state] += count
		s.Shown[state] += other.Shown[state]
	}
	s.Incident = max(s.Incident, other.Incident)
	s.Retired += other.Retired
	s.Silent += other.Silent
	s.uncounted += other.uncounted
	s.emptyGroups += other.emptyGroups
	s.Totals.Add(other.Totals)
	s.LongestSecs = max(s.LongestSecs, other.LongestSecs)
}

// Measured returns the worst known state of the rows that count. Operational means known to be well:
// none of them has an open outage, and at least half are known.
func (s Summary) Measured() State {
	switch {
	case s.Counts[Down] > 0:
		return Down
	case s.Counts[Degraded] > 0:
		return Degraded
	case s.Silent == 0 && s.Known() >= max(s.Unknown(), 1):
		return Operational
	}
	return Unknown
}

// Unknown returns how many rows have no fresh reading. A group with no live row counts as one.
func (s Summary) Unknown() int { return s.Counts[Unknown] + s.emptyGroups }

// State is Measured, or Maintenance if some rows are in that and no others are in trouble. An incident can only make it worse.
func (s Summary) State() State {
	if s.Counts[Maintenance] > 0 && s.Troubled() == 0 {
		return max(Maintenance, s.Incident)
	}
	return max(s.Measured(), s.Incident)
}

// Known returns how many rows have a fresh reading.
func (s Summary) Known() int {
	return s.Counts[Operational] + s.Counts[Degraded] + s.Counts[Down] + s.uncounted
}

// Troubled returns how many rows have an open outage, and are not in maintenance.
func (s Summary) Troubled() int { return s.Counts[Down] + s.Counts[Degraded] + s.Silent }
