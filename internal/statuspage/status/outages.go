package status

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// maxOutages is the length at which a list of outages is cut.
	maxOutages = 1000
	// fairShare is how many of a row's newest outages get a place in a list before any row gets more.
	fairShare = 5
	// maxGathered is the length from which a row adds only its fair share to a list, so that a fleet that flaps takes little memory.
	maxGathered = 20 * maxOutages
	// maxListed is the most rows of a mass failure that are told one by one.
	maxListed = 100
)

// Outage is an outage of one row, or an announcement of many.
type Outage struct {
	timeline.Outage
	Group, Name string
	GroupTitle  string
	Title       string       // of the row
	Mass        *MassFailure // nil but in an announcement of many rows, which has no name or title
	Planned     float64      // the seconds of its downtime that lie in maintenance
	// IsExcused keeps it out of the overall state, the feed and the incidents. Its group is in the
	// background, or it lies within maintenance, or its time outside that is under the group's MinOutage.
	IsExcused bool
	// State is the row's while the outage is open. If that is Unknown, the row has been silent since the outage's end.
	State   State
	IsRough bool // its times are right only to a window
	// BeganEarlier means that it may have begun before its start, which is the start of the history or of what has been fetched.
	BeganEarlier bool
	// FellSilent means that no fresh reading followed its last bad one, so nobody knows how long it lasted.
	FellSilent bool
	CountsFrom int64 // when it had lasted for MinOutage outside maintenance

	// These are set in an announcement.
	isFlapping bool  // it stands for outages that follow one another closely
	IsEarly    bool  // the next reading may show it to be a part of a mass failure
	OverAt     int64 // since when its end is certain, or 0

	// isDeclared means that nothing measured it. Its notice tells of it, so the feed and the incidents need not.
	isDeclared bool
	// isStartUnknown means that the time before it has not been fetched, so its start and its id may change.
	isStartUnknown bool
	isStartComing  bool  // that time is being fetched, with no failure so far
	window         int64 // the start of the window that holds its first bad reading, which gives it its id
	lastBad        int64 // the time of its last bad reading, which gives its end an id
	goneAt         int64 // when its row retired with no recovery, or 0
	newer          int   // how many outages its row has had since
}

// MassFailure is the rows of a group that have failed together.
type MassFailure struct {
	Names []string
	gone  int // how many have retired with no recovery
	// Starts and Ends are the ids that they would have singly, unless they are too many.
	Starts, Ends []ids.ID
}

// IsSilent reports whether the outage is open, but its row has no fresh reading.
func (o Outage) IsSilent() bool { return o.Open && o.State == Unknown }

// IsNews reports whether the outage belongs in the feed and among the incidents.
func (o Outage) IsNews() bool { return !o.IsExcused && !o.isDeclared }

// IsPlanned reports whether all of the outage's downtime lies in maintenance.
func (o Outage) IsPlanned() bool { return o.Planned == o.Downtime }

// IsMajor reports whether the row is down now, or for an outage that has ended, was down on average.
func (o Outage) IsMajor() bool {
	if o.Open {
		return o.State == Down
	}
	return o.Downtime > (1-downBelow)*float64(o.Secs())
}

// Impact returns the outage's, as an incident would have it.
func (o Outage) Impact() notices.Impact {
	if o.IsMajor() {
		return notices.Major
	}
	return notices.Minor
}

// Targets returns the outage's rows, or its group if they are too many to list.
func (o Outage) Targets() (targets []notices.Target) {
	if o.Mass == nil || len(o.Mass.Names) > maxListed {
		return []notices.Target{{Group: o.Group, Name: o.Name}}
	}
	for _, name := range o.Mass.Names {
		targets = append(targets, notices.Target{Group: o.Group, Name: name})
	}
	return targets
}

// Outages is a list of outages, newest first.
type Outages struct {
	List       []Outage
	Cut        bool // some that have ended were left out
	Incomplete bool // some of the past has not been fetched
}

// add appends the outages of one row, newest first.
func (o *Outages) add(ofRow []Outage) {
	room := min(max(maxGathered-len(o.List), fairShare), maxOutages)
	o.Cut = o.Cut || len(ofRow) > room
	o.List = append(o.List, ofRow[:min(len(ofRow), room)]...)
}

// Limit returns a copy of the list, cut to about n outages. It keeps every open one, and leaves half of the places to the others however many
// those are. Rows share these places, so that one which flaps does not push out its neighbours' history.
func (o Outages) Limit(n int) Outages {
	open := 0
	for _, outage := range o.List {
		if outage.Open {
			open++
		}
	}
	n = max(n, open+n/2)
	if len(o.List) <= n {
		o.List = slices.Clone(o.List)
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

// mergeOutages joins a list of each group. Equal starts keep the order of the groups.
func mergeOutages(groups []Group, of func(Group) Outages) (all Outages) {
	for _, group := range groups {
		list := of(group)
		all.List = append(all.List, list.List...)
		all.Cut = all.Cut || list.Cut
		all.Incomplete = all.Incomplete || list.Incomplete
	}
	slices.SortStableFunc(all.List, func(a, b Outage) int { return cmp.Compare(b.From, a.From) })
	return all.Limit(maxOutages)
}

func newestFirst(a, b Outage) int {
	return cmp.Or(cmp.Compare(b.From, a.From), cmp.Compare(a.Name, b.Name))
}
