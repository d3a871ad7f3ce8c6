package actions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// recoveries returns "pod=state>replacement" for the affected pods of some nodes.
func (c *cluster) recoveries(names ...string) string {
	var parts []string
	for _, name := range names {
		for _, pod := range c.look(name).Recovery.Pods {
			part := fmt.Sprint(pod.Name, "=", pod.State)
			if pod.Replacement != nil {
				part += ">" + *pod.Replacement
			}
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

func (c *cluster) drain(node string) {
	time.Sleep(time.Minute)
	c.act(Request{Node: node, Action: Drain})
	c.expectText(c.progress(node), "done: ")
}

func pending(p *corev1.Pod) { p.Status = corev1.PodStatus{Phase: corev1.PodPending} }

func TestTheRecoveryOfALostNode(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addLostNode("n1")
		c.addVolume("data", "n1")
		c.addPod("bare", "n1", "")
		c.addPod("db-0", "n1", ofDB)
		c.addPod("web-a", "n1", ofWeb)
		c.addPod("sibling", "n2", ofWeb)
		c.addPod("cache", "n1", "apps/v1 ReplicaSet cache", func(p *corev1.Pod) {
			claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
			p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		})
		time.Sleep(time.Minute)
		const stuck = "cache=stranded db-0=stranded bare=unmanaged "
		c.expect(c.recoveries("n1"), stuck+"web-a=waiting")
		for _, request := range c.client.Actions() {
			if request.Matches("list", "pods") && request.GetNamespace() != "" {
				c.t.Error("a replacement is looked for while no pod has left")
			}
		}
		c.removePod("web-a")
		c.expect(c.recoveries("n1"), stuck+"web-a=waiting")
		c.addPod("web-b", "", ofWeb, pending)
		c.expect(c.recoveries("n1"), stuck+"web-a=queued>web-b")

		c.removePod("web-b")
		c.addPod("web-b", "n2", ofWeb)
		c.removePod("db-0")
		c.addPod("db-0", "n2", ofDB)
		c.expect(c.recoveries("n1"), "cache=stranded bare=unmanaged db-0=ready>db-0 web-a=ready>web-b")
	})
}

func TestOneReplacementCountsForOnePod(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1", "n2")
		c.addPod("a", "n1", ofWeb)
		c.addPod("b", "n2", ofWeb)
		c.drain("n1")
		c.drain("n2")
		c.addPod("c", "n3", ofWeb)
		c.expect(c.recoveries("n1", "n2"), "a=waiting b=ready>c")
		time.Sleep(time.Second)
		c.addPod("d", "", ofWeb, pending)
		c.expect(c.recoveries("n1", "n2"), "a=ready>c b=queued>d")
	})
}

func TestAPodThatMovesTwiceHasRecovered(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addReadyNodes("n1", "n2")
		c.addPod("a", "n1", ofWeb)
		c.drain("n1")
		c.addPod("b", "n2", ofWeb)
		c.drain("n2")
		c.addPod("c", "n3", ofWeb)
		c.expect(c.recoveries("n1", "n2"), "a=ready>c b=ready>c")
	})
}
