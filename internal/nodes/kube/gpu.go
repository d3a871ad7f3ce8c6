package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// IsGPUResource reports whether a resource of a node or a pod counts graphics cards, or slices of them.
func IsGPUResource(name string) bool { return isNVIDIA(name) || isOtherGPU(name) }

func isNVIDIA(resource string) bool { return resource == "nvidia.com/gpu" || isGPUSlice(resource) }

func isOtherGPU(resource string) bool {
	return slices.Contains([]string{"amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe"}, resource)
}

func isGPUSlice(resource string) bool {
	return resource == "nvidia.com/gpu.shared" || strings.HasPrefix(resource, "nvidia.com/mig-")
}

// gpu counts cards by NVIDIA's labels where it can. The capacity counts slices, and is 0 while the device plugin is dead.
func (n node) gpu() nodes.GPU {
	label := func(name string) string { return n.Metadata.Labels["nvidia.com/"+name] }
	cards, _ := strconv.ParseInt(label("gpu.count"), 10, 32)
	replicas, _ := strconv.ParseInt(label("gpu.replicas"), 10, 32)
	units := sum(n.Status.Capacity, isNVIDIA)
	cards = cmp.Or(max(cards, 0), units/max(replicas, 1))
	gpu := nodes.GPU{
		Count:       cards + sum(n.Status.Capacity, isOtherGPU),
		Allocatable: sum(n.Status.Allocatable, IsGPUResource),
		Model:       label("gpu.product"),
	}
	// mig.strategy is set on every node of a cluster, also on those whose cards are whole.
	hasOnlySlices := label("mig.strategy") == "mixed" && units == 0 && gpu.Exists()
	isMIG := strings.Contains(gpu.Model, "-MIG-") || hasOnlySlices
	sharing := label("gpu.sharing-strategy")
	switch {
	case sharing == "time-slicing", sharing == "mps", isMIG, units > cards, sum(n.Status.Capacity, isGPUSlice) > 0:
		gpu.Mode = "fractional"
	case sharing == "none":
		gpu.Mode = "exclusive"
	}
	return gpu
}

func sum(resources map[string]string, counts func(name string) bool) (total int64) {
	for name, text := range resources {
		if value := quantity(text); value != nil && counts(name) {
			total += *value
		}
	}
	return total
}
