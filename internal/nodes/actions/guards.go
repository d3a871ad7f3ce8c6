package actions

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

// settleTime is how long a console neither fences nor deletes after its start. People start one when the API server
// has been down, and a kubelet that runs renews its Lease within 10 s of reaching that again.
const settleTime = 30 * time.Second

const justStarted = "just_started"

// guard returns an error unless the action may go ahead. It changes nothing.
func (s *Service) guard(ctx context.Context, t *target, req Request) error {
	// Check the rights first, or a drain could cordon the node and then fail.
	denied, err := t.deniedRights(ctx, req.Action)
	if err != nil {
		return err
	}
	if denied != nil {
		return newError(Denied, "forbidden", "the account may not %s; grant it that, or use another", strings.Join(denied, " or "))
	}
	if err := s.guardState(t, req.Action); err != nil {
		return err
	}
	running := s.memory.recall(t.Key).runningAction(t)
	if req.Action == Uncordon && req.SparesDrain && running != "" {
		return newError(Refused, "drain_running", "a %s has begun since you looked, and to uncordon would stop it; send the form again if you mean that", running)
	}
	if req.Action != Drain && req.Action != Terminate && req.Action != Delete {
		return nil
	}
	pods, err := t.podsToMove(ctx)
	if err != nil {
		return err
	}
	if req.Action != Delete {
		return guardPods(req, pods)
	}
	volumes, err := t.localVolumes(ctx)
	if err != nil {
		return err
	}
	return guardDelete(t, pods, volumes)
}

// guardState is the part of a guard that needs only the node.
func (s *Service) guardState(t *target, action Action) error {
	state := fmt.Sprintf("the node is %s", t.State)
	// A Lease has the node's own time, while the controller manager watches it by the cluster's.
	isDoubtful := t.State == nodes.Lost && t.Ready.IsTrue()
	if isDoubtful {
		state = "the node's Lease is old, but Kubernetes still calls it Ready, so it may run with a wrong clock"
	} else if t.State == nodes.Unknown {
		state = "the node may be alive, since this console has not seen its API server up for long enough"
	}
	wait := settleTime - time.Since(s.startedAt)
	seemsDown := t.isDown() || t.State == nodes.Unknown
	isFinal := action == Fence || action == Delete
	isSurelyLost := t.State == nodes.Lost && !isDoubtful
	label := s.opts.Labels.Pool
	switch {
	case isFinal && seemsDown && wait > 0:
		return newError(Refused, justStarted, "the console has only just started, and an outage of the API server makes running nodes look dead; "+
			"wait %.0f s before you fence or delete one", math.Ceil(wait.Seconds()))
	case action == Fence && !isSurelyLost:
		return newError(Refused, "node_not_lost", "%s, and to fence a machine that runs can corrupt data; drain it, or wait until it is lost", state)
	case action == Delete && (!t.isDown() || isDoubtful):
		return newError(Refused, "node_online", "%s; drain it and shut it down, then delete it", state)
	case action == Drain && s.memory.recall(t.Key).runningAction(t) == Terminate:
		return newError(Refused, "terminate_running", "the node's pods are being deleted; cancel that first")
	case action == Pool && label == "":
		return newError(Refused, "no_pool_label", "no label names the pool; set NODE_POOL_LABEL to one of your own")
	case action == Pool && isCloudLabel(label):
		return newError(Refused, "cloud_pool_label", "the label %s belongs to a cloud or to Kubernetes, and a change would not move the machine; set NODE_POOL_LABEL to one of your own", label)
	}
	return nil
}

// isCloudLabel reports whether a label is in the domain of a well-known cloud, an autoscaler or Kubernetes itself.
func isCloudLabel(label string) bool {
	domain, _, _ := strings.Cut(label, "/")
	if strings.HasSuffix(domain, "node-restriction.kubernetes.io") {
		return false // It is kept for the operator's own labels.
	}
	return slices.ContainsFunc([]string{
		"kubernetes.io", "k8s.io", "x-k8s.io", "karpenter.sh", "amazonaws.com", "k8s.aws", "eksctl.io", "google.com", "gke.io",
		"azure.com", "agentpool", "digitalocean.com", "linode.com", "oraclecloud.com", "scaleway.com",
		"gardener.cloud", "openshift.io", "alibabacloud.com", "vultr.com", "ibm.com", "exoscale.net", "ovh.net", "hetzner.cloud", "civo.com", "cattle.io",
	}, func(owner string) bool { return domain == owner || strings.HasSuffix(domain, "."+owner) })
}

// guardPods returns an error if a drain or a terminate would lose a pod that the request has not agreed to.
func guardPods(req Request, pods []corev1.Pod) error {
	var refused, unseen []string
	for _, pod := range pods {
		reason := refusal(pod)
		if reason != "" {
			refused = append(refused, fmt.Sprintf("%s (%s)", path(pod), reason))
		}
		isCutShort := req.Action == Terminate && !isEnding(pod)
		needsConsent := reason != "" || isCutShort
		if needsConsent && req.Pods != nil && !slices.Contains(req.Pods, string(pod.UID)) {
			unseen = append(unseen, path(pod))
		}
	}
	switch {
	case req.Action == Drain && !req.Force && refused != nil:
		return newError(Refused, "pods_refused", "a drain would lose %s; save what is needed, then drain with force", some(refused))
	case unseen != nil:
		return newError(Refused, "pods_changed", "the %s would also lose %s that you have not seen: %s; look at the node, and ask again",
			req.Action, format.Count(len(unseen), "pod"), some(unseen))
	}
	return nil
}

func guardDelete(t *target, pods []corev1.Pod, volumes volumes) error {
	if len(pods) > 0 {
		remedy := "drain it"
		if t.isMute() && !t.Fenced {
			remedy = "if its machine is off, fence it"
		}
		return newError(Refused, "node_busy", "the node still has %s: %s; %s, and wait until they are gone", format.Count(len(pods), "pod"), somePods(pods), remedy)
	}
	if names := volumes.names(); names != nil {
		return newError(Refused, "node_busy", "the node still has %s: %s; save the data or give it up, then delete each PersistentVolume and its claim",
			format.Count(len(names), "local volume"), some(names))
	}
	return nil
}

// somePods is some for pods. It names the finalizers that keep one from going.
func somePods(pods []corev1.Pod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = path(pod)
		if pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0 {
			names[i] += " (held by the finalizer " + some(pod.Finalizers) + ")"
		}
	}
	return some(names)
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
