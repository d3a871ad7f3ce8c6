package notices

import (
	"errors"
	"time"
)

// Spec is a schedule in plain values, in which it can be kept.
type Spec struct {
	Times
	Except   []int64 // as in Schedule
	Announce *int64  // nil for the default
	Past     Past
}

// Times is what says when the periods of a schedule are.
type Times struct {
	Start, End ClockTime
	Repeat     string
}

// ClockTime is a LocalTime in plain values.
type ClockTime struct {
	Clock  int64  // as if the zone were UTC
	Zone   string // its name, or empty if it has only an offset
	Offset int64  // of a zone with no name
}

// Spec returns the schedule in plain values.
func (s *Schedule) Spec() Spec {
	spec := Spec{
		Times:  Times{Start: s.start.plain(), End: s.end.plain(), Repeat: s.repeat},
		Except: s.except,
		Past:   s.past,
	}
	if s.announce != defaultAnnounce {
		spec.Announce = new(s.announce)
	}
	return spec
}

// Schedule returns the schedule that the spec was made of.
func (spec Spec) Schedule() (*Schedule, error) {
	start, startErr := spec.Start.local()
	end, endErr := spec.End.local()
	err := errors.Join(startErr, endErr)
	if err != nil {
		return nil, err
	}
	s := &Schedule{start: start, end: end, announce: defaultAnnounce}
	if spec.Repeat != "" {
		s, err = s.Repeating(spec.Repeat)
		if err != nil {
			return nil, err
		}
	}
	s.except = spec.Except
	s.past = spec.Past
	if spec.Announce != nil {
		s.announce = *spec.Announce
	}
	return s, nil
}

func (t LocalTime) plain() ClockTime {
	plain := ClockTime{Clock: t.clock, Zone: t.zone.String()}
	if plain.Zone == "" {
		plain.Offset = t.offsetAt(t.clock)
	}
	return plain
}

func (t ClockTime) local() (LocalTime, error) {
	if t.Zone == "" {
		return LocalTime{t.Clock, time.FixedZone("", int(t.Offset))}, nil
	}
	zone, err := time.LoadLocation(t.Zone)
	return LocalTime{t.Clock, zone}, err
}
