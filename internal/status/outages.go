package status

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/timeline"
)

const (
	// MaxOutages is the length at which a list of outages is cut.
	MaxOutages = 1000
	// fairShare is how many of a row's newest outages get a place in a list before any row gets more.
	fairShare = 5
)

// Outage is an outage of one row.
type Outage struct {
	timeline.Outage
	Group, Name string
	// State is the row's while the outage is open. If that is Unknown, the row has been silent since the outage's end.
	State   State
	IsRough bool // its times are right only to a window
	// BeganEarlier means that it may have begun before its start, which is the start of the history or of what has been fetched.
	BeganEarlier bool
	// IsStartUnknown means that the time before it has not been fetched, so its start and its id may change.
	IsStartUnknown bool
	IsStartComing  bool // that time is being fetched, with no failure so far

	newer int // how many outages its row has had since
}

// IsSilent reports whether the outage is open, but its row has no fresh reading.
func (o Outage) IsSilent() bool { return o.Open && o.State == Unknown }

// Outages is a list of outages, newest first.
type Outages struct {
	List       []Outage
	Cut        bool // some that have ended were left out
	Incomplete bool // some of the past has not been fetched
}

// Limit cuts the list to about n outages. It keeps every open one, and leaves half of the places to the others however many
// those are. Rows share these places, so that one which flaps does not push out its neighbours' history.
func (o Outages) Limit(n int) Outages {
	open := 0
	for _, outage := range o.List {
		if outage.Open {
			open++
		}
	}
	if n = max(n, open+n/2); len(o.List) <= n {
		return o
	}
	rank := func(outage Outage) int {
		if outage.Open {
			return 0
		}
		return max(outage.newer+1, fairShare)
	}
	places := make([]int, len(o.List))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(rank(o.List[a]), rank(o.List[b])) })
	slices.Sort(places[:n])
	kept := make([]Outage, n)
	for i, place := range places[:n] {
		kept[i] = o.List[place]
	}
	return Outages{List: kept, Cut: true, Incomplete: o.Incomplete}
}

// mergeOutages joins the lists of several groups. Equal starts keep the order of the groups.
func mergeOutages(groups []Group) (all Outages) {
	for _, group := range groups {
		all.List = append(all.List, group.Outages.List...)
		all.Cut, all.Incomplete = all.Cut || group.Outages.Cut, all.Incomplete || group.Outages.Incomplete
	}
	slices.SortStableFunc(all.List, func(a, b Outage) int { return cmp.Compare(b.From, a.From) })
	return all.Limit(MaxOutages)
}

func newestFirst(a, b Outage) int {
	return cmp.Or(cmp.Compare(b.From, a.From), cmp.Compare(a.Name, b.Name))
}
