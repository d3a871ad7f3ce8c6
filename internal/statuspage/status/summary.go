package status

import "slices"

// Summary is the state and the availability of one row, or of many together.
type Summary struct {
	Counts  [Down + 1]int // of the rows that are not retired, by the state that they read
	Retired int
	// Silent is how many of the unknown rows were in an outage when last heard of.
	Silent int
	// Uncounted is how many rows have a fresh reading, whose state is not in Counts.
	Uncounted int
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
			one.Counts[row.Shown()] = 1
		}
		if row.Shown() == Unknown && row.Since != 0 {
			one.Silent = 1
		}
		if row.InMaintenance && row.State != Unknown {
			one.Uncounted = 1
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
	s.Retired += other.Retired
	s.Silent += other.Silent
	s.Uncounted += other.Uncounted
	s.EmptyGroups += other.EmptyGroups
	s.Availability.Add(other.Availability)
	s.LongestSecs = max(s.LongestSecs, other.LongestSecs)
}

// Measured returns the worst known state of the rows that count. While any of those has an open outage, that is never Operational.
func (s Summary) Measured() State {
	switch {
	case s.Counts[Down] > 0:
		return Down
	case s.Counts[Degraded] > 0:
		return Degraded
	case s.Known() > 0 && s.Silent == 0:
		return Operational
	}
	return Unknown
}

// State is Measured, or Maintenance if some rows are in that and no others are in trouble.
func (s Summary) State() State {
	if s.Counts[Maintenance] > 0 && s.Troubled() == 0 {
		return Maintenance
	}
	return s.Measured()
}

// Known returns how many rows have a fresh reading.
func (s Summary) Known() int {
	return s.Counts[Operational] + s.Counts[Degraded] + s.Counts[Down] + s.Uncounted
}

// Troubled returns how many rows have an open outage, and are not in maintenance.
func (s Summary) Troubled() int { return s.Counts[Down] + s.Counts[Degraded] + s.Silent }

// DailyMeans returns the mean of some rows on each day, with today last, and the same for the days with downtime in maintenance.
func DailyMeans(rows []Row) (values []float64, planned []PlannedDay) {
	today := rows[0].Values.Len()
	means := make([]Availability, today+1)
	rests := make([]Availability, today+1)
	downtimes := make([]float64, today+1)
	for _, row := range rows {
		include := func(day int, value float64) {
			means[day].Include(value, 1)
			if i := slices.IndexFunc(row.Planned, func(p PlannedDay) bool { return p.Day == day }); i >= 0 {
				value = row.Planned[i].Rest
				downtimes[day] += row.Planned[i].Downtime
			}
			rests[day].Include(value, 1)
		}
		for day, value := range row.Values.WithData() {
			include(day, value)
		}
		include(today, row.Today)
	}
	for day, mean := range means {
		values = append(values, mean.Value())
		if downtimes[day] > 0 {
			planned = append(planned, PlannedDay{
				Day:      day,
				Downtime: downtimes[day] / float64(mean.ObservedSecs),
				Rest:     rests[day].Value(),
			})
		}
	}
	return values, planned
}
