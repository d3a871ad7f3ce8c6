package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// OutOfService is the key of the taint that fences a node.
const OutOfService = "node.kubernetes.io/out-of-service"

// Labels names the operator's own labels of nodes.
type Labels struct {
	Columns []string // to show
	Pool    string   // names the pool, ahead of the clouds' labels; may be empty
}

// node and lease are the parts of those Kubernetes objects that we use.
// client-go's own types and clientset would more than double the size of the binary.
type node struct {
	Metadata struct {
		Name    string            `json:"name"`
		Created time.Time         `json:"creationTimestamp"`
		Labels  map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool    `json:"unschedulable"`
		Taints        []taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Capacity    map[string]string `json:"capacity"`
		Allocatable map[string]string `json:"allocatable"`
		Conditions  []struct {
			Type   string    `json:"type"`
			Status string    `json:"status"`
			Since  time.Time `json:"lastTransitionTime"`
		} `json:"conditions"`
	} `json:"status"`
}

type taint struct {
	Key string `json:"key"`
}

type lease struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		RenewTime time.Time `json:"renewTime"`
	} `json:"spec"`
}

// ParseFacts returns the facts of a Node in JSON. They lack its heartbeat, which is in its Lease.
func ParseFacts(text []byte, own Labels) (nodes.Facts, error) {
	var n node
	err := json.Unmarshal(text, &n)
	return n.facts(own), err
}

func (n node) facts(own Labels) nodes.Facts {
	labels := n.Metadata.Labels
	capacity := n.Status.Capacity
	facts := nodes.Facts{
		Conditions: nodes.Conditions{
			Ready:          n.condition("Ready"),
			MemoryPressure: n.condition("MemoryPressure"),
			DiskPressure:   n.condition("DiskPressure"),
			PIDPressure:    n.condition("PIDPressure"),
		},
		Created:       n.Metadata.Created,
		Unschedulable: n.Spec.Unschedulable,
		Fenced:        slices.Contains(n.Spec.Taints, taint{Key: OutOfService}),
		Roles:         roles(labels),
		Pool: cmp.Or(labels[own.Pool], labels["eks.amazonaws.com/nodegroup"], labels["cloud.google.com/gke-nodepool"],
			labels["kubernetes.azure.com/agentpool"], labels["karpenter.sh/nodepool"]),
		GPU: n.gpu(),
		Capacity: nodes.Capacity{
			MemoryBytes: quantity(capacity["memory"]),
			DiskBytes:   quantity(capacity["ephemeral-storage"]),
			Pods:        quantity(capacity["pods"]),
		},
	}
	if cpu, err := resource.ParseQuantity(capacity["cpu"]); err == nil {
		facts.Capacity.CPU = new(float64(cpu.MilliValue()) / 1000)
	}
	for _, name := range own.Columns {
		if value, ok := labels[name]; ok {
			if facts.Labels == nil {
				facts.Labels = map[string]string{}
			}
			facts.Labels[name] = value
		}
	}
	return facts
}

func (n node) condition(kind string) nodes.Condition {
	for _, c := range n.Status.Conditions {
		if c.Type == kind {
			return nodes.Condition{Status: c.Status, Since: c.Since}
		}
	}
	return nodes.Condition{}
}

func quantity(text string) *int64 {
	parsed, err := resource.ParseQuantity(text)
	if err != nil {
		return nil
	}
	return new(parsed.Value())
}

func roles(labels map[string]string) (all []string) {
	for name, value := range labels {
		if role, ok := strings.CutPrefix(name, "node-role.kubernetes.io/"); ok {
			all = append(all, role)
		} else if name == "kubernetes.io/role" && value != "" {
			all = append(all, value)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
