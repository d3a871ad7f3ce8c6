package kube

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

func TestGPUsAreCountedAsCards(t *testing.T) {
	members := func(pairs string) string {
		var all []string
		for pair := range strings.FieldsSeq(pairs) {
			name, value, _ := strings.Cut(pair, "=")
			if !strings.Contains(name, "/") {
				name = "nvidia.com/" + name
			}
			all = append(all, fmt.Sprintf("%q: %q", name, value))
		}
		return strings.Join(all, ",")
	}
	for _, c := range []struct {
		labels, capacity string
		want             nodes.GPU
	}{
		{"mig.strategy=mixed", "gpu=0", nodes.GPU{}},
		{"", "amd.com/gpu=4", nodes.GPU{Count: 4, Allocatable: 4}},
		{"gpu.count=1", "gpu=1 gpu.intel.com/i915=1", nodes.GPU{Count: 2, Allocatable: 2}},
		{"gpu.product=A100", "gpu=0", nodes.GPU{Model: "A100"}},
		{"gpu.product=A100 gpu.count=8 gpu.sharing-strategy=none", "gpu=0", nodes.GPU{Count: 8, Model: "A100", Mode: "exclusive"}},
		{"gpu.count=8 mig.strategy=single gpu.sharing-strategy=none", "gpu=8", nodes.GPU{Count: 8, Allocatable: 8, Mode: "exclusive"}},
		{"gpu.count=8 mig.strategy=mixed gpu.sharing-strategy=none", "gpu=8", nodes.GPU{Count: 8, Allocatable: 8, Mode: "exclusive"}},
		{"gpu.count=1", "gpu=10", nodes.GPU{Count: 1, Allocatable: 10, Mode: "fractional"}},
		{"gpu.replicas=10", "gpu=20", nodes.GPU{Count: 2, Allocatable: 20, Mode: "fractional"}},
		{"gpu.count=2", "gpu=0 gpu.shared=8", nodes.GPU{Count: 2, Allocatable: 8, Mode: "fractional"}},
		{"gpu.count=2 mig.strategy=mixed gpu.sharing-strategy=none", "gpu=0 mig-1g.5gb=7 mig-3g.20gb=2", nodes.GPU{Count: 2, Allocatable: 9, Mode: "fractional"}},
		{"gpu.count=2 mig.strategy=mixed", "gpu=0", nodes.GPU{Count: 2, Mode: "fractional"}},
		{"gpu.count=7 gpu.product=A100-MIG-1g.5gb mig.strategy=single", "gpu=7", nodes.GPU{Count: 7, Allocatable: 7, Model: "A100-MIG-1g.5gb", Mode: "fractional"}},
		{"gpu.count=many gpu.replicas=0", "gpu=2", nodes.GPU{Count: 2, Allocatable: 2}},
	} {
		text := fmt.Sprintf(`{"metadata": {"labels": {%s}}, "status": {"capacity": {%[2]s}, "allocatable": {%[2]s}}}`, members(c.labels), members(c.capacity))
		if got, err := ParseFacts([]byte(text), Labels{}); err != nil || got.GPU != c.want {
			t.Errorf("%s with %s: got %+v, %v; want %+v", c.labels, c.capacity, got.GPU, err, c.want)
		}
	}
}
