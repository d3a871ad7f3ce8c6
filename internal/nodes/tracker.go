package nodes

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const maxEvents = 1000

// Tracker remembers nodes from poll to poll. It is not safe for concurrent use.
type Tracker struct {
	rules      Rules
	records    map[Key]*record
	last       View
	lastNewest map[string]time.Time // pollResult.newest, from the last time that the store answered
}

// record is what the tracker remembers about one node.
type record struct {
	Node
	knownSince time.Time // when LastKnown began

	heartbeatGrace, reportGrace grace
}

// NewTracker returns a Tracker that has seen no nodes yet.
func NewTracker(rules Rules) *Tracker {
	return &Tracker{rules: rules, records: map[Key]*record{}}
}

// pollResult is what one poll has read from the sources.
type pollResult struct {
	now      time.Time
	clusters []Listing
	sources  sources
	newest   map[string]time.Time // by cluster, the time that reportedState measures against
}

// Update takes the results of a poll, and returns the new view and the changes of state since the last.
// It needs at least one cluster, or reports.
func (t *Tracker) Update(now time.Time, clusters []Listing, reports *Reports) (View, []Event) {
	p := pollResult{now: now, clusters: clusters}
	for _, cluster := range clusters {
		t.applyListing(cluster, now)
		p.sources = append(p.sources, cluster.Source)
	}
	if reports != nil {
		t.applyReports(*reports, &p)
	}
	for i := range p.sources {
		if source := &p.sources[i]; source.State == OK {
			source.LastOK = now
		} else if source.LastOK.IsZero() {
			source.LastOK = t.last.Source(source.Kind, source.Name).LastOK
		}
	}

	view := View{At: now, Rules: t.rules, Sources: p.sources}
	var events []Event
	for _, key := range slices.SortedFunc(maps.Keys(t.records), Key.Compare) {
		r := t.records[key]
		isLongGone := !r.Listed && now.Sub(r.ListedAt) >= Lookback && now.Sub(r.Report.At) >= Lookback
		if isLongGone && p.sources.canJudge(key.Cluster) {
			delete(t.records, key)
			continue
		}
		if event, isTransition := t.advance(r, p); isTransition {
			events = append(events, event)
		}
		view.Nodes = append(view.Nodes, r.Node)
	}
	view.Firing = t.rules.firing(view.Nodes, t.last.Firing, p)
	view.Events = slices.Concat(events, t.last.Events)[:min(len(events)+len(t.last.Events), maxEvents)]
	t.last = view
	return view, events
}

func (t *Tracker) record(key Key) *record {
	if t.records[key] == nil {
		t.records[key] = &record{Node: Node{Key: key}}
	}
	return t.records[key]
}

func (t *Tracker) applyListing(cluster Listing, now time.Time) {
	if cluster.State != OK {
		return
	}
	for key, r := range t.records {
		if _, isListed := cluster.Nodes[key.Name]; key.Cluster == cluster.Name && !isListed {
			// The node has left. Keep its description, but not its conditions, which are no longer true.
			r.Listed = false
			r.Conditions = Conditions{}
		}
	}
	wasDown := !sources(t.last.Sources).canJudge(cluster.Name)
	isFirstLook := t.last.At.IsZero()
	wasReachable := isFirstLook && t.rules.hasBeenReachable(cluster, now)
	for name, facts := range cluster.Nodes {
		r := t.record(Key{cluster.Name, name})
		r.noteLease(facts.Heartbeat)
		r.Facts = facts
		r.Listed = true
		r.ListedAt = now
		if r.isLeaseAhead(now) {
			r.LeaseAhead = facts.Heartbeat
		}
		// A first look cannot tell whether an outage has just ended, so it takes that for granted unless the facts rule it out.
		isPlainlyDead := wasReachable && facts.isLongGivenUp(now)
		isInDoubt := isFirstLook && !isPlainlyDead && !t.rules.isHeard(facts, now)
		r.heartbeatGrace.advance(r.lastHeard(), wasDown || isInDoubt, t.last.At, now)
	}
}

// judge returns the state that the sources give a node, and when it began.
// hasGrace tells whether the source may have been down too recently for the node to be heard from.
func (t *Tracker) judge(r *record, p pollResult) (state State, began time.Time, hasGrace bool) {
	switch {
	case !p.sources.canJudge(r.Cluster):
		return Unknown, time.Time{}, false
	case len(p.clusters) == 0:
		state, began = t.rules.reportedState(r.Node, p.newest[r.Cluster])
		return state, began, r.reportGrace.lasts(t.rules.LostAfter)
	case r.Listed:
		state, began = t.rules.ListedState(r.Node, p.now)
		return state, began, r.heartbeatGrace.lasts(t.rules.timeToRenew(r.Ready))
	}
	return Departed, r.Report.At, false
}

// advance gives a record its new state, and returns the event if the state has changed.
// Unknown is skipped: a node that is ready, then unknown and then lost has one event, from ready to lost.
func (t *Tracker) advance(r *record, p pollResult) (event Event, isTransition bool) {
	state, began, hasGrace := t.judge(r, p)
	r.Awaited = hasGrace && r.OutageCouldExplain(state)
	if state == Unknown || r.Awaited {
		if r.State != Unknown {
			r.State = Unknown
			r.Since = p.now
		}
		return Event{}, false
	}
	if state != r.LastKnown {
		hasJoined := r.State == "" && state != Departed && sources(t.last.Sources).hasEverJudged(r.Cluster)
		event = Event{p.now, r.Key, r.LastKnown, state}
		isTransition = r.LastKnown != "" || hasJoined
		r.LastKnown = state
		r.knownSince = p.now
		r.SinceIsFirstLook = !isTransition && began.IsZero()
		if !isTransition {
			r.knownSince = cmp.Or(began, p.now) // This is our first look, so the state began earlier.
		}
		r.State = state
		t.awaitFirstReport(r, event, isTransition)
	}
	r.State = state
	r.Since = r.knownSince
	r.KnownStale = r.Stale
	return event, isTransition
}
