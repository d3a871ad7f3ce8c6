package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"
)

// machine is one node of the sample cluster.
type machine struct {
	name     string
	down     []span // when its kubelet is silent
	hasGPUs  bool
	deadGPUs bool // its device plugin has died
	cordoned bool
	trouble  string // the type of a condition that is the wrong way round
}

// object is a Kubernetes object, or a part of one.
type object = map[string]any

// serveCluster stands in for the two lists that the node view reads from Kubernetes, so that the demo needs only Go.
// It writes a kubeconfig whose context "frankfurt" leads there.
func serveCluster(dir string, f *fleet) (kubeconfig string, stop func(), err error) {
	list := func(kind string, item func(machine, time.Time) object) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			var items []object
			for _, m := range f.machines {
				items = append(items, item(m, f.heartbeat(m, time.Now())))
			}
			_ = json.NewEncoder(w).Encode(object{"kind": kind, "items": items})
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /api/v1/nodes", list("NodeList", f.node))
	mux.Handle("GET /apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", list("LeaseList", func(m machine, heartbeat time.Time) object {
		return object{"metadata": object{"name": m.name}, "spec": object{"renewTime": heartbeat}}
	}))
	server := httptest.NewServer(mux)
	kubeconfig = filepath.Join(dir, "kubeconfig")
	text := fmt.Sprintf(`{kind: Config, apiVersion: v1, clusters: [{name: frankfurt, cluster: {server: %q}}], contexts: [{name: frankfurt, context: {cluster: frankfurt}}]}`, server.URL)
	err = os.WriteFile(kubeconfig, []byte(text), 0o600)
	return kubeconfig, server.Close, err
}

// heartbeat returns when a machine last renewed its Lease.
func (f *fleet) heartbeat(m machine, now time.Time) time.Time {
	for _, s := range m.down {
		if covers([]span{s}, now.Sub(f.start)) {
			return f.start.Add(s.from)
		}
	}
	return now.Truncate(10 * time.Second)
}

func (f *fleet) node(m machine, heartbeat time.Time) object {
	ready := object{"type": "Ready", "status": "True", "lastTransitionTime": f.start}
	conditions := []object{ready}
	givenUp := heartbeat.Add(50 * time.Second)
	switch {
	case time.Now().After(givenUp):
		ready["status"] = "Unknown"
		ready["lastTransitionTime"] = givenUp
	case m.trouble == "Ready":
		ready["status"] = "False"
		ready["lastTransitionTime"] = f.start.Add(sampleDays * day)
	case m.trouble != "":
		conditions = append(conditions, object{
			"type":               m.trouble,
			"status":             "True",
			"lastTransitionTime": f.start.Add(sampleDays * day),
		})
	}
	labels := object{"karpenter.sh/nodepool": "general"}
	capacity := object{"cpu": "16", "memory": "64Gi", "pods": "110"}
	if m.hasGPUs {
		labels = object{
			"karpenter.sh/nodepool":  "training",
			"nvidia.com/gpu.product": "A100",
			"nvidia.com/gpu.count":   "8",
		}
		if !m.deadGPUs {
			capacity["nvidia.com/gpu"] = "8"
		}
	}
	return object{
		"metadata": object{"name": m.name, "labels": labels},
		"spec":     object{"unschedulable": m.cordoned},
		"status":   object{"capacity": capacity, "allocatable": capacity, "conditions": conditions},
	}
}
