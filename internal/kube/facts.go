package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// node and lease are the parts of those Kubernetes objects that we use.
// client-go's own types and clientset would more than double the size of the binary.
type node struct {
	Metadata struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool `json:"unschedulable"`
	} `json:"spec"`
	Status struct {
		Capacity   map[string]string `json:"capacity"`
		Conditions []struct {
			Type   string    `json:"type"`
			Status string    `json:"status"`
			Since  time.Time `json:"lastTransitionTime"`
		} `json:"conditions"`
	} `json:"status"`
}

type lease struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		RenewTime time.Time `json:"renewTime"`
	} `json:"spec"`
}

func (n node) facts(wantedLabels []string) nodes.Facts {
	labels := n.Metadata.Labels
	facts := nodes.Facts{
		Conditions: nodes.Conditions{
			Ready: n.condition("Ready"), MemoryPressure: n.condition("MemoryPressure"),
			DiskPressure: n.condition("DiskPressure"), PIDPressure: n.condition("PIDPressure"),
		},
		Unschedulable: n.Spec.Unschedulable,
		Roles:         roles(labels),
		Pool: cmp.Or(labels["eks.amazonaws.com/nodegroup"], labels["cloud.google.com/gke-nodepool"],
			labels["kubernetes.azure.com/agentpool"], labels["karpenter.sh/nodepool"]),
		GPU:      n.gpu(),
		Capacity: nodes.Capacity{MemoryBytes: n.capacity("memory"), DiskBytes: n.capacity("ephemeral-storage"), Pods: n.capacity("pods")},
	}
	if cpu, err := resource.ParseQuantity(n.Status.Capacity["cpu"]); err == nil {
		facts.Capacity.CPU = new(float64(cpu.MilliValue()) / 1000)
	}
	for _, name := range wantedLabels {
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

func (n node) capacity(name string) *int64 {
	quantity, err := resource.ParseQuantity(n.Status.Capacity[name])
	if err != nil {
		return nil
	}
	return new(quantity.Value())
}

func (n node) gpu() nodes.GPU {
	gpu := nodes.GPU{Model: n.Metadata.Labels["nvidia.com/gpu.product"]}
	for _, name := range []string{"nvidia.com/gpu", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe"} {
		if count := n.capacity(name); count != nil {
			gpu.Count += *count
		}
	}
	switch n.Metadata.Labels["nvidia.com/gpu.sharing-strategy"] {
	case "none":
		gpu.Mode = "exclusive"
	case "time-slicing", "mps":
		gpu.Mode = "fractional"
	}
	return gpu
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
