package timeline

import "time"

// Totals says what became of a period, in seconds. Measured, Excluded and Unknown add up to its length.
type Totals struct {
	Measured int64 // the time with data, outside Excluded
	Excluded int64 // the time that does not count, such as maintenance
	Unknown  int64 // no data, or not yet come

	Lost    float64 // the part of Measured that was not available
	Idle    int64   // the part of Measured with no requests
	Excused float64 // the part of Excluded that was not available
}

// Totals returns what became of a period, of which some parts do not count. Every figure of availability comes from here.
func (t Timeline) Totals(p Period, excluded Periods) (totals Totals) {
	var lost, excused int64
	for s := range t.Spans(p) {
		excludedSecs := excluded.SecsWithin(s.Period)
		secs := s.Secs() - excludedSecs
		totals.Measured += secs
		lost += int64(s.Loss) * secs
		excused += int64(s.Loss) * excludedSecs
		if s.Kind == Idle {
			totals.Idle += secs
		}
	}
	totals.Lost = time.Duration(lost).Seconds()
	totals.Excused = time.Duration(excused).Seconds()
	totals.Excluded = excluded.SecsWithin(p)
	totals.Unknown = max(p.Secs(), 0) - totals.Measured - totals.Excluded
	return totals
}

// Add includes the totals of another period, or of another row.
func (t *Totals) Add(other Totals) {
	t.Measured += other.Measured
	t.Excluded += other.Excluded
	t.Unknown += other.Unknown
	t.Lost += other.Lost
	t.Idle += other.Idle
	t.Excused += other.Excused
}

// Availability returns the share of the measured time that was not lost, or NaN if none was measured.
func (t Totals) Availability() float64 { return 1 - t.Lost/float64(t.Measured) }
