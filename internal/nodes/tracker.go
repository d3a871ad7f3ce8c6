package nodes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	maxEvents = 1000
	// catchUpPolls is how many polls a scraper that was dead is given to reach all of its nodes again.
	catchUpPolls = 3
)

// Tracker remembers nodes from poll to poll. It is not safe for concurrent use.
type Tracker struct {
	rules   Rules
	records map[Key]*record
	last    View
	catchUp int // how many of catchUpPolls are left
}

// record is what the tracker remembers about one node.
type record struct {
	Node
	known      State // the last state that was not Unknown
	knownSince time.Time
}

// NewTracker returns a Tracker that has seen no nodes yet.
func NewTracker(rules Rules) *Tracker {
	return &Tracker{rules: rules, records: map[Key]*record{}}
}

// pollResult is what one poll has read from the sources.
type pollResult struct {
	now      time.Time
	clusters []Listing
	reports  *Reports  // nil if there is no such source
	newest   time.Time // the time of the newest report; see reportedState
}

// isRead reports whether this poll could read the source that decides the states of a cluster's nodes.
// A node with no cluster could be in any of them, so for it every cluster must have been read.
func (p pollResult) isRead(cluster string) bool {
	if len(p.clusters) == 0 {
		return p.reports.State == OK
	}
	return !slices.ContainsFunc(p.clusters, func(l Listing) bool { return l.State != OK && (cluster == "" || cluster == l.Name) })
}

// Update takes the results of a poll, and returns the new view and the changes of state since the last.
// It needs at least one cluster, or reports.
func (t *Tracker) Update(now time.Time, clusters []Listing, reports *Reports) (View, []Event) {
	p := pollResult{now: now, clusters: clusters, reports: reports}
	view := View{At: now, Rules: t.rules}
	for _, cluster := range clusters {
		t.applyListing(cluster, now)
		view.Sources = append(view.Sources, cluster.Source)
	}
	if reports != nil {
		t.applyReports(&p)
		view.Sources = append(view.Sources, p.reports.Source)
	}
	for i := range view.Sources {
		if source := &view.Sources[i]; source.State == OK {
			source.LastOK = now
		} else {
			source.LastOK = t.last.Source(source.Kind, source.Name).LastOK
		}
	}

	var events []Event
	for _, key := range slices.SortedFunc(maps.Keys(t.records), Key.Compare) {
		r := t.records[key]
		if p.isRead(key.Cluster) && !r.Listed && now.Sub(r.ListedAt) >= Lookback && now.Sub(r.Report.At) >= Lookback {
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
			r.Listed, r.Conditions = false, Conditions{}
		}
	}
	for name, facts := range cluster.Nodes {
		r := t.record(Key{cluster.Name, name})
		r.Facts, r.Listed, r.ListedAt = facts, true, now
	}
}

func (t *Tracker) applyReports(p *pollResult) {
	reports := *p.reports
	p.reports = &reports
	assigned, warnings := t.assign(reports.ByNode, p.clusters)
	reports.Warnings = slices.Concat(reports.Warnings, warnings)
	for key, report := range assigned {
		t.record(key)
		if report.At.After(p.newest) {
			p.newest = report.At
		}
	}
	t.catchUp = max(t.catchUp-1, 0)
	answered := reports.State == OK
	switch {
	case len(p.clusters) > 0 || !answered:
	case len(assigned) == 0:
		reports.State, reports.Reason = Misconfigured, "no node has reported in 24 hours; check NODE_REPORT_METRIC, and the scraper"
	case len(t.records) == 1:
		p.newest = p.now // A lone node has no fleet to be measured against.
	case p.now.Sub(p.newest) >= t.rules.LostAfter:
		reports.State, t.catchUp = Unreachable, catchUpPolls+1
		reports.Reason = fmt.Sprintf("no node has reported since %s; check the scraper", p.newest.UTC().Format(time.RFC3339))
	}
	for key, r := range t.records {
		if r.ReportsRead = answered; answered {
			r.Report = assigned[key]
		}
		r.Stale = p.now.Sub(r.Report.At) > t.rules.StaleAfter
	}
}

// advance gives a record its new state, and returns the event if the state has changed.
// Unknown is skipped: a node that is ready, then unknown and then lost has one event, from ready to lost.
func (t *Tracker) advance(r *record, p pollResult) (event Event, isTransition bool) {
	var state State
	var began time.Time
	switch {
	case !p.isRead(r.Cluster):
		state = Unknown
	case len(p.clusters) == 0:
		if state, began = t.rules.reportedState(r.Node, p.newest); state == Lost && r.known != Lost && t.catchUp > 0 {
			state = Unknown // The scraper may not have reached it yet.
		}
	case r.Listed:
		state, began = t.rules.listedState(r.Node, p.now)
	default:
		state, began = Departed, r.Report.At
	}
	if state == Unknown {
		if r.State != Unknown {
			r.State, r.Since = Unknown, p.now
		}
		return Event{}, false
	}
	if state != r.known {
		hasJoined := r.State == "" && state != Departed && t.hasRead(r.Cluster)
		event, isTransition = Event{p.now, r.Key, r.known, state}, r.known != "" || hasJoined
		r.known, r.knownSince, r.SinceIsFirstLook = state, p.now, !isTransition && began.IsZero()
		if !isTransition {
			r.knownSince = cmp.Or(began, p.now) // This is our first look, so the state began earlier.
		}
	}
	r.State, r.Since = state, r.knownSince
	return event, isTransition
}

// hasRead is isRead for the earlier polls: it reports whether any of them could read that source.
func (t *Tracker) hasRead(cluster string) bool {
	return slices.ContainsFunc(t.last.Sources, func(s Source) bool {
		decides := s.Kind == KindKubernetes && s.Name == cluster || s.Kind == KindReports && len(t.last.Sources) == 1
		return decides && !s.LastOK.IsZero()
	})
}
