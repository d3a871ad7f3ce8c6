package actions

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

func TestEachGuardRefusesAndChangesNothing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		time.Sleep(settleTime)
		c.addReadyNodes("up")
		c.addNode("sick", corev1.ConditionFalse, 0, nodes.Offline)
		c.addNode("back", corev1.ConditionTrue, 0, nodes.Lost)
		c.addNode("late-clock", corev1.ConditionTrue, time.Hour, nodes.Lost)
		c.addNode("awaited", corev1.ConditionUnknown, time.Hour, nodes.Unknown)
		c.addNode("not-polled", corev1.ConditionUnknown, time.Hour, "")
		c.addNode("short-outage", corev1.ConditionUnknown, time.Minute, "")
		c.addLostNode("with-pod")
		c.addLostNode("with-disk")
		c.addPod("bare", "up", "")
		c.addPod("scratch", "up", ofWeb, func(p *corev1.Pod) {
			p.Spec.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		})
		c.addPod("orphan", "up", "apps/v1 DaemonSet gone")
		c.addPod("left", "with-pod", ofWeb)
		c.addVolume("disk", "with-disk")

		for _, refusal := range [][4]string{
			{"up", "drain", "pods_refused", "default/bare (no controller"},
			{"up", "drain", "pods_refused", "default/scratch (it has local data"},
			{"up", "drain", "pods_refused", "default/orphan (its DaemonSet is gone"},
			{"up", "fence", "node_not_lost", "is ready"},
			{"up", "delete", "node_online", "is ready"},
			{"sick", "fence", "node_not_lost", "is offline"},
			{"back", "fence", "node_not_lost", "is ready"},
			{"back", "delete", "node_online", "is ready"},
			{"late-clock", "fence", "node_not_lost", "wrong clock"},
			{"late-clock", "delete", "node_online", "wrong clock"},
			{"awaited", "fence", "node_not_lost", "may be alive"},
			{"awaited", "delete", "node_online", "may be alive"},
			{"not-polled", "fence", "node_not_lost", "may be alive"},
			{"short-outage", "delete", "node_online", "may be alive"},
			{"with-pod", "delete", "node_busy", "1 pod: default/left"},
			{"with-disk", "delete", "node_busy", "1 local volume: disk"},
			{"typo", "delete", "node_not_found", "check the name"},
		} {
			c.expectText(c.act(Request{Node: refusal[0], Action: Action(refusal[1])}), refusal[2]+": ", refusal[3])
		}
		c.expectText(c.act(Request{Node: "up", Action: Cordon, UID: "an-earlier-node"}), "node_replaced")
		c.change(func() { c.denied = "create pods/eviction" })
		c.expectText(c.act(Request{Node: "with-pod", Action: Drain}), "forbidden", "create pods/eviction")
		c.expect(c.look("not-polled").State, "unknown")
		c.expect(c.writes(), "0")
	})
}

func (c *cluster) addVolume(name, node string) {
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	c.must(c.client.Tracker().Add(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef: &corev1.ObjectReference{Namespace: "default", Name: name},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}))
}

func TestAConsoleThatHasJustStartedNeitherFencesNorDeletes(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.addLostNode("n1")
		c.expectText(c.act(Request{Node: "n1", Action: Fence}), "just_started", "wait 30 s")
		time.Sleep(29500 * time.Millisecond)
		c.expectText(c.act(Request{Node: "n1", Action: Delete}), "just_started", "wait 1 s")
		c.expect(c.look("n1").Actions, "[cordon drain pool terminate]")
		c.expectText(strings.Join(c.look("n1").Warnings, ""), "wait 1 s")
		c.expect(c.writes(), "0")

		time.Sleep(500 * time.Millisecond)
		c.expect(c.look("n1").Actions, "[cordon drain pool fence terminate delete]")
		c.expectText(c.act(Request{Node: "n1", Action: Fence}), "done: fenced")
		c.expect(c.look("n1").Fenced, "true")
		c.expectText(c.act(Request{Node: "n1", Action: Delete}), "done: deleted")
		c.expectText(c.act(Request{Node: "n1", Action: Delete}), "done: the node is gone already")
		gone, _ := c.Detail(c.t.Context(), "eu", "n1")
		never, _ := c.Detail(c.t.Context(), "eu", "n2")
		c.expect([]bool{gone.IsDeleted, never.IsDeleted}, "[true false]")
	})
}

func TestAnActionThatIsSentTwiceIsRecordedOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		time.Sleep(settleTime)
		c.addLostNode("n1")
		for _, action := range []Action{Cordon, Fence, Pool, Unfence, Uncordon} {
			for _, reason := range []string{"first", "second"} {
				time.Sleep(time.Second) // An Event's name comes from the time.
				c.expectText(c.act(Request{Node: "n1", Action: action, Pool: "spare", Reason: reason}), "done: ")
			}
		}
		events, err := c.client.CoreV1().Events("").List(c.t.Context(), metav1.ListOptions{})
		c.must(err)
		var reasons []string
		for _, event := range events.Items {
			reasons = append(reasons, event.Reason)
		}
		slices.Sort(reasons)
		c.expect(reasons, "[CordonDone FenceDone PoolDone UncordonDone UnfenceDone]")
		c.expect(c.look("n1").LastAction.Reason, "first")
	})
}

func TestAnObstacleGoesWithItsCause(t *testing.T) {
	inCluster(t, func(c *cluster) {
		time.Sleep(settleTime)
		c.addLostNode("n1")
		c.addPod("bare", "n1", "")
		obstacles := c.look("n1").Obstacles
		c.expect([]string{obstacles[Delete].Code, obstacles[Drain].Code}, "[node_busy pods_refused]")
		c.removePod("bare")
		c.expect(c.look("n1").Obstacles, "map[]")
	})
}
