// Package nodes joins what Kubernetes says of nodes with their reports in the metrics store,
// and works out states, transitions and watches. It does no I/O and reads no clock.
package nodes

import (
	"cmp"
	"slices"
	"time"
)

// Lookback is how far back reports count, and how long a departed node is shown.
const Lookback = 24 * time.Hour

// Key identifies a node.
type Key struct {
	Cluster, Name string
}

// Compare orders by name, then cluster.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Name, other.Name), cmp.Compare(k.Cluster, other.Cluster))
}

// Path returns cluster/name, or the name alone if the node has no cluster.
func (k Key) Path() string {
	if k.Cluster == "" {
		return k.Name
	}
	return k.Cluster + "/" + k.Name
}

// State is how a node is doing.
type State string

// The states of a node. A node has the first one that applies, in this order.
const (
	Unknown  State = "unknown"
	Departed State = "departed"
	Lost     State = "lost"
	Offline  State = "offline"
	Cordoned State = "cordoned"
	Busy     State = "busy"
	Ready    State = "ready"
)

// States returns every state.
func States() []State {
	return []State{Lost, Offline, Unknown, Busy, Cordoned, Ready, Departed}
}

// Condition is one condition of a node. The zero value means that the node does not have it.
type Condition struct {
	Status string
	Since  time.Time
}

// IsTrue reports whether the condition holds.
func (c Condition) IsTrue() bool { return c.Status == "True" }

// IsUnknown reports whether Kubernetes has stopped hearing from the kubelet that sets the condition.
func (c Condition) IsUnknown() bool { return c.Status == "Unknown" }

func (c Condition) String() string {
	if c.IsTrue() || c.Status == "False" {
		return c.Status
	}
	return "Unknown"
}

// Conditions are the four conditions that the kubelet sets on its node.
type Conditions struct {
	Ready, MemoryPressure, DiskPressure, PIDPressure Condition
}

// Capacity is a node's resources. A field is nil if the node does not state it.
type Capacity struct {
	CPU                          *float64
	MemoryBytes, DiskBytes, Pods *int64
}

// GPU describes a node's graphics cards. A string is empty if the node does not state it.
type GPU struct {
	Count       int64 // of cards
	Allocatable int64 // the cards, or the slices of them, that pods can be given
	Model, Mode string
}

// Exists reports whether the node has graphics cards, even if none of them can be used.
func (g GPU) Exists() bool { return g.Count > 0 || g.Model != "" }

// Facts is what Kubernetes says of a node.
type Facts struct {
	Conditions
	Created       time.Time
	Heartbeat     time.Time // when its Lease was last renewed; zero if it has none
	Unschedulable bool
	Fenced        bool // it has the out-of-service taint
	Roles         []string
	Pool          string
	GPU           GPU
	Capacity      Capacity
	Labels        map[string]string // only the labels that the view shows
}

// Report is the latest sample of a node's pod count in the store. The zero value means that there is none.
type Report struct {
	At   time.Time
	Pods int64
}

// Node is one row of the view.
type Node struct {
	Key
	State            State
	Since            time.Time
	SinceIsFirstLook bool  // Since is when we first saw the node, so its state may be older
	LastKnown        State // the last state that was not Unknown
	Awaited          bool  // it is Unknown because its source may have just come back, and it has had no time to be heard from
	Facts
	Listed   bool      // the last successful read of its cluster listed it
	ListedAt time.Time // when Facts were read; zero if never
	// LeaseAhead is the last Heartbeat that lay in the future. It must not pass for a fresh one when its time comes.
	LeaseAhead time.Time
	// RenewedAfter is the poll after which its Lease last moved on. Heartbeat is by the node's own clock, which may be behind.
	RenewedAfter time.Time

	// ReportsRead means that Report and Stale are current. They are kept as they were while
	// the store fails, and while the node has had no time to report.
	ReportsRead   bool
	ReportsReadAt time.Time // when they were last current; zero if never
	Report        Report
	Stale         bool // there is no report within Rules.StaleAfter
	KnownStale    bool // Stale, as of the last poll that knew the state
}

// AlivePods returns the last pod count, or 0 if that is stale or unknown.
func (n Node) AlivePods() int64 {
	if !n.ReportsRead || n.Stale {
		return 0
	}
	return n.Report.Pods
}

// IsAlive reports whether the node is known to exist and is not lost.
func (n Node) IsAlive() bool {
	return n.State != Unknown && n.State != Departed && n.State != Lost
}

// IsSilent reports whether the node is alive, but its reports are stale.
func (n Node) IsSilent() bool { return n.IsAlive() && n.Stale }

// WasSilent reports whether the node is unknown, and was silent before.
func (n Node) WasSilent() bool {
	return n.State == Unknown && Node{State: n.LastKnown, Stale: n.KnownStale}.IsSilent()
}

// LacksGPUs reports whether the node has graphics cards, and pods can be given none of them.
func (n Node) LacksGPUs() bool { return n.Listed && n.GPU.Exists() && n.GPU.Allocatable == 0 }

// HasBadState reports whether the last known state is one to look at.
func (n Node) HasBadState() bool {
	return slices.Contains([]State{Lost, Offline, Busy, Cordoned}, n.LastKnown)
}

// IsInTrouble reports whether someone should look at the node. One that is unknown is judged by what was last known.
func (n Node) IsInTrouble() bool {
	return n.HasBadState() || n.IsSilent() || n.WasSilent() || n.LacksGPUs()
}

// SourceState says whether a source could be read.
type SourceState string

// The states of a source.
const (
	OK            SourceState = "ok"
	Misconfigured SourceState = "misconfigured"
	Unreachable   SourceState = "unreachable"
)

// The kinds of source.
const (
	KindKubernetes = "kubernetes"
	KindReports    = "reports"
)

// Source is a place that nodes are read from: a cluster, the reports in the store, or the reports of one cluster.
type Source struct {
	Kind, Name string
	Cluster    string // the cluster that it tells of; empty if it tells of all
	State      SourceState
	Reason     string // why it failed, and the remedy; empty if it is OK
	Warnings   []string
	LastOK     time.Time
}

// Listing is the result of reading a cluster.
type Listing struct {
	Source
	Nodes map[string]Facts // nil unless the source is OK
}

// Reports is the result of asking the store. If a series lacks the cluster label, its key has an empty cluster.
type Reports struct {
	Source
	ByNode map[Key]Report // nil unless the source is OK
}

// Event is a change of a node's state. From is empty for a node that has just appeared.
type Event struct {
	At time.Time
	Key
	From, To State
}

// View is everything that is known after one poll. It never changes.
type View struct {
	At      time.Time
	Rules   Rules
	Sources []Source
	Nodes   []Node   // by name, then cluster
	Firing  []Firing // by node, then watch
	Events  []Event  // newest first
}

// Source returns the source of that kind and name, or the zero Source if the view has none.
func (v View) Source(kind, name string) Source {
	for _, source := range v.Sources {
		if source.Kind == kind && source.Name == name {
			return source
		}
	}
	return Source{}
}

// Node returns the node with that key, if the view has it.
func (v View) Node(key Key) (Node, bool) {
	i, found := slices.BinarySearchFunc(v.Nodes, key, Node.Compare)
	if !found {
		return Node{}, false
	}
	return v.Nodes[i], true
}

// IsComplete reports whether every source could be read, and no node is awaited.
func (v View) IsComplete() bool {
	return !slices.ContainsFunc(v.Sources, func(s Source) bool { return s.State != OK }) &&
		!slices.ContainsFunc(v.Nodes, func(n Node) bool { return n.Awaited })
}

// Rules is the operator's settings for judging nodes.
type Rules struct {
	StaleAfter, LostAfter time.Duration
	Watches               []Watch
	Expected              []Key // the nodes that must be listed; an empty cluster matches any
}
