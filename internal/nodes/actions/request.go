package actions

import (
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// MaxReason is the most characters in a reason. With the outcome, it must fit into the message of an Event.
const MaxReason = 300

// Action is something that can be done to a node.
type Action string

// The actions.
const (
	Cordon    Action = "cordon"
	Uncordon  Action = "uncordon"
	Drain     Action = "drain"
	Cancel    Action = "cancel" // stops a drain, or a terminate
	Terminate Action = "terminate"
	Fence     Action = "fence"
	Unfence   Action = "unfence"
	Delete    Action = "delete"
	Pool      Action = "pool"
)

// Actions returns every action, the mildest first.
func Actions() []Action {
	return []Action{Cancel, Cordon, Uncordon, Drain, Pool, Unfence, Fence, Terminate, Delete}
}

// NeedsConfirm reports whether the action can lose data, so that a request must repeat the node's name.
func (a Action) NeedsConfirm() bool { return a == Terminate || a == Fence || a == Delete }

// Request asks for an action.
type Request struct {
	Cluster string `json:"cluster"` // may be empty if there is only one
	Node    string `json:"node"`
	UID     string `json:"uid"` // if set, the action is refused for any other node of that name
	Action  Action `json:"action"`
	Confirm string `json:"confirm"`
	Reason  string `json:"reason"`
	Pool    string `json:"pool"`
	Force   bool   `json:"force"` // lets a drain evict the pods that it would refuse
	// Pods, unless it is nil, has the UIDs of the only pods that a terminate may delete, or a forced drain may lose.
	Pods []string `json:"pods"`
	// SparesDrain refuses an uncordon that would stop a drain or a terminate. It is for a form that told of none.
	SparesDrain bool `json:"-"`
}

func (r Request) validate() error {
	switch {
	case !slices.Contains(Actions(), r.Action):
		return newError(Invalid, "bad_request", "%s is not an action; choose from %v", safetext.Quote(string(r.Action)), Actions())
	case r.Action.NeedsConfirm() && r.Confirm != r.Node:
		return newError(Invalid, "confirm_required", "%s can lose data; to confirm it, give the node's name, %s, as confirm", r.Action, safetext.Quote(r.Node))
	case utf8.RuneCountInString(r.Reason) > MaxReason:
		return newError(Invalid, "bad_request", "the reason is over %d characters; shorten it", MaxReason)
	case r.Action == Pool && (r.Pool == "" || content.IsLabelValue(r.Pool) != nil):
		return newError(Invalid, "bad_request", "%s is not the name of a pool; give up to 63 letters and digits, with any of - _ . between them", safetext.Quote(r.Pool))
	}
	return nil
}

// key checks the names of a cluster and a node.
func (s *Service) key(cluster, node string) (nodes.Key, error) {
	if cluster == "" && len(s.opts.Contexts) == 1 {
		for cluster = range s.opts.Contexts {
			break
		}
	}
	key := nodes.Key{Cluster: cluster, Name: node}
	switch {
	case cluster == "" || node == "":
		return key, newError(Invalid, "bad_request", "no node is named; give both cluster and node, as /node/status has them")
	case s.opts.Contexts[cluster] == "":
		return key, newError(NotFound, "cluster_not_found", "there is no cluster %s; give a name from NODE_CLUSTERS", safetext.Quote(cluster))
	}
	return key, nil
}
