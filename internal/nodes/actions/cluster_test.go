package actions

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
)

// cluster is a console on client-go's fake cluster, in a bubble whose clock moves only when the test sleeps.
// What the fake is taught here is checked on a real API server in e2e.
type cluster struct {
	*Service
	t      *testing.T
	client *fake.Clientset

	mu     sync.Mutex
	polled map[string]nodes.State // what the node view says
	denied string                 // a right that the account lacks
	// onEviction runs when an eviction arrives, and may answer it.
	onEviction func(pod string) error
}

// inCluster runs a test against a console that has just started.
func inCluster(t *testing.T, test func(c *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{t: t, client: fake.NewSimpleClientset(), polled: map[string]nodes.State{}} //nolint:staticcheck // NewClientset takes a second to build its schema.
		c.client.PrependReactor("list", "*", c.list)
		c.client.PrependReactor("create", "selfsubjectaccessreviews", c.review)
		c.client.PrependReactor("create", "pods", c.evict)
		c.Service = New(Options{
			Contexts: map[string]string{"eu": "eu"},
			Enabled:  true,
			Labels:   kube.Labels{Pool: "example.com/pool"},
			Rules:    nodes.Rules{LostAfter: 5 * time.Minute},
			View:     c.view,
			Logger:   slog.New(slog.DiscardHandler),
		})
		c.connect = func(string) (kubernetes.Interface, error) { return c.client, nil }
		defer c.Close(t.Context())
		test(c)
	})
}

func (c *cluster) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *cluster) view() (view nodes.View) {
	c.change(func() {
		for name, state := range c.polled {
			view.Nodes = append(view.Nodes, nodes.Node{Key: nodes.Key{Cluster: "eu", Name: name}, State: state, LastKnown: state, ListedAt: time.Now()})
		}
	})
	slices.SortFunc(view.Nodes, func(a, b nodes.Node) int { return a.Compare(b.Key) })
	return view
}

// list adds field selectors, which the fake ignores.
func (c *cluster) list(action clienttesting.Action) (bool, runtime.Object, error) {
	_, list, err := clienttesting.ObjectReaction(c.client.Tracker())(action)
	if err != nil {
		return true, nil, err
	}
	items, _ := meta.ExtractList(list)
	items = slices.DeleteFunc(items, func(item runtime.Object) bool {
		has := fields.Set{"metadata.name": item.(metav1.Object).GetName()}
		if pod, ok := item.(*corev1.Pod); ok {
			has["spec.nodeName"] = pod.Spec.NodeName
		}
		return !action.(clienttesting.ListAction).GetListRestrictions().Fields.Matches(has)
	})
	return true, list, meta.SetList(list, items)
}

func (c *cluster) review(action clienttesting.Action) (bool, runtime.Object, error) {
	review := action.(clienttesting.CreateAction).GetObject().(*authorizationv1.SelfSubjectAccessReview)
	asked := review.Spec.ResourceAttributes
	c.change(func() {
		review.Status.Allowed = strings.TrimSuffix(asked.Verb+" "+asked.Resource+"/"+asked.Subresource, "/") != c.denied
	})
	return true, review, nil
}

// evict removes the pod at once, unless the eviction names another UID.
func (c *cluster) evict(action clienttesting.Action) (bool, runtime.Object, error) {
	eviction := action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction)
	var hook func(string) error
	c.change(func() { hook = c.onEviction })
	if hook != nil {
		if err := hook(eviction.Name); err != nil {
			return true, nil, err
		}
	}
	pod, err := c.client.Tracker().Get(action.GetResource(), eviction.Namespace, eviction.Name)
	if err != nil {
		return true, nil, err
	}
	if options := eviction.DeleteOptions; options != nil && options.Preconditions != nil && *options.Preconditions.UID != pod.(*corev1.Pod).UID {
		return true, nil, apierrors.NewConflict(corev1.Resource("pods"), eviction.Name, nil)
	}
	return true, nil, c.client.Tracker().Delete(action.GetResource(), eviction.Namespace, eviction.Name)
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// addNode adds a node whose Lease has some age, and which a poll has found in a state, unless that is empty.
func (c *cluster) addNode(name string, ready corev1.ConditionStatus, age time.Duration, polled nodes.State) {
	heard := time.Now().Add(-age)
	c.must(c.client.Tracker().Add(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name), Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.NewTime(heard)}}},
	}))
	c.must(c.client.Tracker().Add(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: corev1.NamespaceNodeLease},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(heard))},
	}))
	if polled != "" {
		c.change(func() { c.polled[name] = polled })
	}
}

func (c *cluster) addReadyNodes(names ...string) {
	for _, name := range names {
		c.addNode(name, corev1.ConditionTrue, 0, nodes.Ready)
	}
}

func (c *cluster) addLostNode(name string) {
	c.addNode(name, corev1.ConditionUnknown, time.Hour, nodes.Lost)
}

// addPod adds a pod that is ready, and returns its UID. The owner is such as "apps/v1 ReplicaSet web", or empty.
func (c *cluster) addPod(name, node, owner string, changes ...func(*corev1.Pod)) string {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name + "@" + node), CreationTimestamp: metav1.Now()},
		Spec:       corev1.PodSpec{NodeName: node},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	if words := strings.Fields(owner); owner != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: words[0], Kind: words[1], Name: words[2], Controller: new(true)}}
	}
	for _, change := range changes {
		change(pod)
	}
	c.must(c.client.Tracker().Add(pod))
	return string(pod.UID)
}

const ofWeb, ofDB = "apps/v1 ReplicaSet web", "apps/v1 StatefulSet db"

func (c *cluster) removePod(name string) {
	c.must(c.client.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("pods"), "default", name))
}

// pods returns the UIDs of all pods.
func (c *cluster) pods() string {
	list, err := c.client.CoreV1().Pods("").List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	var uids []string
	for _, pod := range list.Items {
		uids = append(uids, string(pod.UID))
	}
	slices.Sort(uids)
	return strings.Join(uids, " ")
}

// writes returns how many requests have changed something.
func (c *cluster) writes() (count int) {
	for _, action := range c.client.Actions() {
		if !slices.Contains([]string{"get", "list"}, action.GetVerb()) && action.GetResource().Resource != "selfsubjectaccessreviews" {
			count++
		}
	}
	return count
}

// act sends a confirmed request, lets any job run until it waits, and returns the outcome or the error with its message.
func (c *cluster) act(req Request) string {
	req.Confirm = req.Node
	result, err := c.Do(c.t.Context(), req)
	synctest.Wait()
	if err != nil {
		return err.Code + ": " + err.Message
	}
	return fmt.Sprint(result.Outcome, ": ", result.Message)
}

func (c *cluster) look(node string) Detail {
	c.t.Helper()
	detail, err := c.Detail(c.t.Context(), "eu", node)
	if err != nil {
		c.t.Fatal(err)
	}
	return detail
}

// progress returns how a node's job stands after some more rounds.
func (c *cluster) progress(node string) string {
	time.Sleep(3 * roundInterval)
	synctest.Wait()
	progress := c.look(node).Progress
	return fmt.Sprint(progress.Outcome, ": ", progress.Message)
}

func (c *cluster) expect(got any, want string) {
	c.t.Helper()
	if text := fmt.Sprint(got); text != want {
		c.t.Errorf("got  %s\nwant %s", text, want)
	}
}

func (c *cluster) expectText(got string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.t.Errorf("%q lacks %q", got, part)
		}
	}
}
