//go:build system

package nodes

import (
	"fmt"
	"os"

	"github.com/cluster-health/cluster-health/e2e"
)

func powerOff(c *e2e.LiveCluster, node string) { _ = c.Kubelets[node].Stop(os.Kill) }

// workload returns a Deployment, a StatefulSet or a DaemonSet. It takes further members of its spec, and those of its pods' spec.
func workload(kind, name, spec, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}, %[3]s}}`, kind, name, spec, podSpec)
}

func budget(name, app string, minAvailable int) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {minAvailable: %d, selector: {matchLabels: {app: %s}}}}`, name, minAvailable, app)
}

// volume returns a PersistentVolume from a source, for the nodes with a label.
func volume(name, source, label, value string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], %s,
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}`, name, source, label, value)
}
