package actions

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// component is the console's name in the cluster's audit log, and in its Events.
const component = "node-console"

// target is a node as its cluster had it a moment ago, with the client that read it.
type target struct {
	nodes.Node
	object *corev1.Node
	client kubernetes.Interface
}

// read asks the cluster for a node and its Lease, and judges it as the node view would. With a uid, it refuses any other node
// of that name. It loads the credentials anew, so that they can rotate during a long drain.
func (s *Service) read(ctx context.Context, key nodes.Key, uid types.UID) (*target, error) {
	client, err := s.connect(s.opts.Contexts[key.Cluster])
	if err != nil {
		return nil, newError(Broken, "cluster_error", "%s", err)
	}
	// These are lists of one, since the node view has the right to list already.
	found, err := client.CoreV1().Nodes().List(ctx, withField("metadata.name", key.Name))
	switch {
	case err != nil:
		return nil, err
	case len(found.Items) == 0:
		return nil, newError(NotFound, "node_not_found", "cluster %s has no node %s; check the name", key.Cluster, safetext.Quote(key.Name))
	case uid != "" && found.Items[0].UID != uid:
		return nil, newError(Refused, "node_replaced", "the node has been replaced by a new one of the same name; look at that one first")
	}
	t := &target{object: &found.Items[0], client: client}
	t.Node, _ = s.opts.View().Node(key)
	text, _ := json.Marshal(t.object) // It has just been decoded.
	t.Facts, err = kube.ParseFacts(text, s.opts.Labels)
	if err != nil {
		return nil, err
	}
	leases, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(ctx, withField("metadata.name", key.Name))
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if len(leases.Items) > 0 && leases.Items[0].Spec.RenewTime != nil {
		t.Heartbeat = leases.Items[0].Spec.RenewTime.Time
	}
	t.Key = key
	t.Listed = true
	t.ListedAt = time.Now()
	// Only the polls can tell that the node has had time to answer, since its API server may just have been down.
	isPolled := t.State != "" && t.State != nodes.Unknown
	t.State, _ = s.opts.Rules.ListedState(t.Node, t.ListedAt)
	if !isPolled && t.OutageCouldExplain(t.State) {
		t.State = nodes.Unknown
	}
	t.LastKnown = t.State
	return t, nil
}

func connect(contextName string) (kubernetes.Interface, error) {
	connection, err := kube.Connect(contextName, component)
	if err != nil {
		return nil, err
	}
	connection.Config.QPS = 50
	connection.Config.Burst = 200 // The default is 5 a second, and a full node's page can take over a hundred.
	return kubernetes.NewForConfigAndClient(connection.Config, connection.HTTP)
}

func withField(name, value string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(name, value).String()}
}

// isDown reports whether the node is offline or lost.
func (t *target) isDown() bool { return t.State == nodes.Offline || t.State == nodes.Lost }

// isMute reports whether the kubelet has stopped answering, so that it cannot confirm that a pod has ended.
func (t *target) isMute() bool { return t.State == nodes.Lost || t.Ready.IsUnknown() }

// isFullyFenced reports whether the node has the out-of-service taint with the effect that evicts. With another, its pods stay.
func (t *target) isFullyFenced() bool {
	return slices.ContainsFunc(t.object.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == kube.OutOfService && taint.Effect == corev1.TaintEffectNoExecute
	})
}

// members is a part of a JSON merge patch.
type members = map[string]any

// patch changes the node's spec or labels. It fails with a conflict if the node has changed
// since it was read, so that the guards hold, and so that it cannot hit a new node of the same name.
func (t *target) patch(ctx context.Context, spec, labels members) error {
	metadata := members{"uid": t.object.UID, "resourceVersion": t.object.ResourceVersion}
	patch := members{"metadata": metadata}
	if spec != nil {
		patch["spec"] = spec
	}
	if labels != nil {
		metadata["labels"] = labels
	}
	text, _ := json.Marshal(patch) // It holds only plain values.
	_, err := t.client.CoreV1().Nodes().Patch(ctx, t.Name, types.MergePatchType, text, metav1.PatchOptions{})
	return err
}
