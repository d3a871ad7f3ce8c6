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

// Path is cluster/name, or the name alone for a node of no cluster.
func (k Key) Path() string {
	if k.Cluster == "" {
		return k.Name
	}
	return k.Cluster + "/" + k.Name
}

// State is the first that applies, in this order.
type State string

// The states of a node.
const (
	Unknown  State = "unknown"
	Departed State = "departed"
	Lost     State = "lost"
	Offline  State = "offline"
	Cordoned State = "cordoned"
	Busy     State = "busy"
	Ready    State = "ready"
)

// States lists them with the most urgent first.
func States() []State {
	return []State{Lost, Offline, Unknown, Busy, Cordoned, Ready, Departed}
}

// Condition is one condition of a node. The zero value is an absent one.
type Condition struct {
	Status string
	Since  time.Time
}

// IsTrue tells whether the condition holds.
func (c Condition) IsTrue() bool { return c.Status == "True" }

func (c Condition) String() string {
	if c.IsTrue() || c.Status == "False" {
		return c.Status
	}
	return "Unknown"
}

// Conditions are the four that the kubelet reports.
type Conditions struct {
	Ready, MemoryPressure, DiskPressure, PIDPressure Condition
}

// Capacity has nil for what a node does not state.
type Capacity struct {
	CPU                          *float64
	MemoryBytes, DiskBytes, Pods *int64
}

// GPU has empty strings for what a node does not state.
type GPU struct {
	Count       int64
	Model, Mode string
}

// Facts is what Kubernetes says of a node.
type Facts struct {
	Conditions
	Heartbeat     time.Time // of its Lease; zero without one
	Unschedulable bool
	Roles         []string
	Pool          string
	GPU           GPU
	Capacity      Capacity
	Labels        map[string]string // those that were asked for
}

// Report is the last sample of a node's pod count. The zero value is none.
type Report struct {
	At   time.Time
	Pods int64
}

// Node is one row of the view.
type Node struct {
	Key
	State            State
	Since            time.Time
	SinceIsFirstLook bool // the state may be older
	Facts
	Listed   bool      // Kubernetes listed it when it was last read
	ListedAt time.Time // when Facts were read; zero if never

	Asked  bool   // the store was asked for reports, and answered
	Report Report // the last that is known, also if it was not
	Stale  bool
}

// AlivePods is the last pod count, unless that is stale.
func (n Node) AlivePods() int64 {
	if !n.Asked || n.Stale {
		return 0
	}
	return n.Report.Pods
}

// IsAlive tells whether the node is known to be there.
func (n Node) IsAlive() bool {
	return n.State != Unknown && n.State != Departed && n.State != Lost
}

// IsSilent tells whether the node is alive, but its reports are stale.
func (n Node) IsSilent() bool { return n.IsAlive() && n.Asked && n.Stale }

// SourceState is how reading a source went.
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

// Source is a cluster, or the store's reports.
type Source struct {
	Kind, Name string
	State      SourceState
	Reason     string // with its remedy; empty if it is OK
	Warnings   []string
	LastOK     time.Time
}

// Listing is the result of reading a cluster.
type Listing struct {
	Source
	Nodes map[string]Facts // nil unless it is OK
}

// Reports is the result of asking the store. A series without the cluster's label has an empty one.
type Reports struct {
	Source
	ByNode map[Key]Report // nil unless it is OK
}

// Event is a transition. From is empty for a node that has just appeared.
type Event struct {
	At time.Time
	Key
	From, To State
}

// View is all that one poll found. It never changes once made.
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

// HasFailedSource reports whether any source could not be read.
func (v View) HasFailedSource() bool {
	return slices.ContainsFunc(v.Sources, func(s Source) bool { return s.State != OK })
}

// Rules is the operator's settings for judging nodes.
type Rules struct {
	StaleAfter, LostAfter time.Duration
	Watches               []Watch
	Expected              []Key // an empty cluster stands for any
}
