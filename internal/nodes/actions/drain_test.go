package actions

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func (c *cluster) answerEvictions(answer func(pod string) error) {
	c.change(func() { c.onEviction = answer })
}

func noRoom(string) error { return apierrors.NewTooManyRequests("no room in the budget", 0) }

func TestADrainWaitsForABudgetAndSkipsWhatBelongsToTheNode(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1")
		c.addPod("web", "n1", ofWeb)
		c.addPod("other", "n2", ofWeb)
		c.addPod("kruise", "n1", "apps.kruise.io/v1alpha1 DaemonSet agent")
		c.addPod("static", "n1", "", func(p *corev1.Pod) { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} })
		c.expect(c.look("n1").Pods[1].Reason, "its DaemonSet would put it back")
		c.answerEvictions(noRoom)
		c.expect(c.act(Request{Node: "n1", Action: Drain}), "started: cordoned, with 1 pod to move")
		c.expectText(c.progress("n1"), "started: waiting for default/web", "no room")
		c.answerEvictions(nil)
		c.expect(c.progress("n1"), "done: 1 pod left the node, which stays cordoned")
		c.expect(c.pods(), "kruise@n1 other@n2 static@n1")
	})
}

func TestAnEvictionSparesANewPodOfTheSameName(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1")
		c.addPod("db-0", "n1", ofDB)
		c.answerEvictions(func(string) error {
			c.removePod("db-0")
			c.addPod("db-0", "n2", ofDB)
			return nil
		})
		c.act(Request{Node: "n1", Action: Drain})
		c.expectText(c.progress("n1"), "done: ")
		c.expect(c.pods(), "db-0@n2")
	})
}

func TestConsentCoversOnlyThePinnedPods(t *testing.T) {
	for _, action := range []Action{Drain, Terminate} {
		inCluster(t, func(c *cluster) {
			c.addReadyNodes("n1")
			req := Request{Node: "n1", Action: action, Force: true, Pods: []string{}}
			seen := c.addPod("seen", "n1", "")
			c.expectText(c.act(req), "pods_changed", "1 pod that you have not seen: default/seen")
			req.Pods = []string{seen}
			late := []string{c.addPod("late-1", "n1", ""), c.addPod("late-2", "n1", "")}
			c.expectText(c.act(req), "pods_changed", "2 pods that you have not seen")
			c.expect(c.writes(), "0")

			req.Pods = append(req.Pods, late...)
			c.addPod("finished", "n1", "", func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded })
			c.expectText(c.act(req), "started: ")
			c.addPod("later", "n1", "")
			c.expectText(c.progress("n1"), "failed: ", "not seen: default/later")
			c.expect(c.pods(), "later@n1")

			req.Pods = nil
			c.act(req)
			c.expectText(c.progress("n1"), "done: ")
			c.expect(c.pods(), "")
		})
	}
}

func TestAPodThatADrainWouldEvictAnywayNeedsConsentOnlyForTerminate(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1")
		pinned := []string{c.addPod("bare", "n1", "")}
		c.addPod("web", "n1", ofWeb)
		c.expectText(c.act(Request{Node: "n1", Action: Terminate, Pods: pinned}), "pods_changed", "default/web")
		c.expectText(c.act(Request{Node: "n1", Action: Drain, Pods: pinned}), "pods_refused")
		c.expectText(c.act(Request{Node: "n1", Action: Drain, Force: true, Pods: pinned}), "started: ")
		c.expect(c.pods(), "")
	})
}

func TestWhatEndsADrain(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1")
		c.addPod("web", "n1", ofWeb)
		c.answerEvictions(noRoom)
		drain := Request{Node: "n1", Action: Drain}

		c.act(drain)
		c.expectText(c.act(drain), "under way already")
		c.expectText(c.act(Request{Node: "n1", Action: Uncordon, SparesDrain: true}), "drain_running")
		c.expectText(c.progress("n1"), "started: ")
		c.expectText(c.act(Request{Node: "n1", Action: Uncordon}), "done: ")
		c.expectText(c.progress("n1"), "cancelled: ", "uncordoned")

		c.act(drain)
		c.act(Request{Node: "n1", Action: Cancel})
		c.expectText(c.progress("n1"), "cancelled: ")
		c.expect(c.look("n1").Schedulable, "false")

		c.act(drain)
		c.addPod("bare", "n1", "")
		c.expectText(c.progress("n1"), "failed: ", "would lose default/bare")
		c.removePod("bare")

		c.answerEvictions(func(string) error { return apierrors.NewServiceUnavailable("etcd is away") })
		c.act(drain)
		c.expectText(c.progress("n1"), "started: ", "etcd is away")
		c.answerEvictions(func(pod string) error {
			return apierrors.NewForbidden(corev1.Resource("pods"), pod, errors.New("a policy keeps it"))
		})
		c.expectText(c.progress("n1"), "failed: ", "a policy keeps it")
		c.expect(c.pods(), "web@n1")
	})
}
