package subscribers

import (
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// List gathers the subscribers of some files. Its zero value is empty.
type List struct {
	Subscribers []Subscriber
	// These count what was skipped.
	Quarantined, OtherKinds, Repeated int
	Faults                            []string // say where an entry could not be read

	places map[string]int // by address
}

// Entry is a subscriber as a file has it.
type Entry struct {
	Place         string // in its file
	Address       string
	Mode          string // Statuspage's kind of subscriber, or empty
	IsQuarantined bool
	Rows          []notices.Target
}

// Add takes in an entry, or counts why not. An address that comes twice gets all that either entry wants.
func (l *List) Add(entry Entry) {
	address, isAddress := ParseAddress(entry.Address)
	place, isRepeat := l.places[address]
	mode := strings.TrimSpace(entry.Mode)
	switch {
	case mode != "" && !strings.EqualFold(mode, "email"):
		l.OtherKinds++
	case entry.IsQuarantined:
		l.Quarantined++
	case !isAddress:
		l.fault(entry.Place, "it has no single, plain address; write one such as name@example.com")
	case isRepeat:
		l.Repeated++
		l.Subscribers[place].widen(entry.Rows)
	default:
		if l.places == nil {
			l.places = map[string]int{}
		}
		l.places[address] = len(l.Subscribers)
		l.Subscribers = append(l.Subscribers, Subscriber{Address: address, Rows: entry.Rows})
	}
}

func (l *List) fault(place, cause string) {
	l.Faults = append(l.Faults, place+": "+cause)
}

func (s *Subscriber) widen(rows []notices.Target) {
	if s.Rows == nil || rows == nil {
		s.Rows = nil
		return
	}
	for _, row := range rows {
		if !slices.Contains(s.Rows, row) {
			s.Rows = append(s.Rows, row)
		}
	}
}
