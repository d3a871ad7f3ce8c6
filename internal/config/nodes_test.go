package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
)

func TestNodeSettings(t *testing.T) {
	got, err := LoadForNodes([]string{"NODE_CLUSTERS= eu = in-cluster, arn:aws:eks:x:1:cluster/us ,", "NODE_COLUMNS=zone, example.com/rack,zone",
		"NODE_EXPECTED=a,arn:aws:eks:x:1:cluster/us/b", "GROUPS=not read"})
	if err != nil {
		t.Fatal(err)
	}
	const us = "arn:aws:eks:x:1:cluster/us"
	want := &Nodes{
		Clusters: []view.Cluster{{Name: "eu", Context: "in-cluster"}, {Name: us, Context: us}}, NodeLabel: "node", ClusterLabel: "cluster", Poll: 30 * time.Second,
		Columns: []string{"zone", "example.com/rack"},
		Rules: nodes.Rules{
			StaleAfter: 900 * time.Second, LostAfter: 300 * time.Second, Expected: []nodes.Key{{Name: "a"}, {Cluster: us, Name: "b"}},
			Watches: []nodes.Watch{"not-ready", "lost", "memory-pressure", "disk-pressure", "pid-pressure", "silent", "missing"},
		},
	}
	if diff := cmp.Diff(want, got.Nodes); diff != "" {
		t.Error(diff)
	}
	for value, want := range map[string]string{"none": "[]", "cordoned, lost": "[cordoned lost]"} {
		if got := mustLoad(t, "NODE_CLUSTERS=x", "NODE_WATCHES="+value).Nodes.Rules.Watches; fmt.Sprint(got) != want {
			t.Errorf("%s gives %v", value, got)
		}
	}
}

func TestBadNodeSettings(t *testing.T) {
	for variable, want := range map[string]string{
		"NODE_CLUSTERS=a=,b":          `"a=" is not a cluster`,
		"NODE_CLUSTERS=a=x,a":         `two clusters are named "a"`,
		"NODE_CLUSTERS=,":             `"," names nothing`,
		"NODE_LOST_AFTER_SECS=29":     `"29" is not a whole number from 30 to`,
		"NODE_WATCHES=lost,notready":  `"notready" is not a watch`,
		"NODE_EXPECTED=typo/a":        `"typo/a" is not a node of a cluster in NODE_CLUSTERS`,
		"NODE_REPORT_METRIC=sum(m)":   "is not a plain selector",
		"NODE_REPORT_METRIC=m[5m]":    "is not a plain selector",
		"NODE_REPORT_METRIC=m{":       "the query has a syntax error",
		"NODE_POOL_LABEL=pool=a":      `"pool=a" is not the name of a label`,
		"CLUSTER_LABEL=node":          "is the same as NODE_LABEL",
		"ADMIN_TOKEN_FILE=/not/there": "the file cannot be read",
	} {
		name, _, _ := strings.Cut(variable, "=")
		_, err := load("NODE_CLUSTERS=x", "ADMIN_LISTEN=:9090", variable)
		wantFaults(t, err, name+": "+want)
	}
	_, err := LoadForNodes(nil)
	wantFaults(t, err, "NODE_CLUSTERS: not set")
	_, err = LoadForNodes([]string{"NODE_REPORT_METRIC=m"})
	wantFaults(t, err, "METRICS_URL: not set")
}

func TestAViewThatIsOpenOrUnservedDrawsAWarning(t *testing.T) {
	for address, want := range map[string]string{
		"": "the node view is off", ":9090": "set ADMIN_TOKEN_FILE", "192.0.2.1:9090": "set ADMIN_TOKEN_FILE",
		"127.0.0.1:9090": "[]", "[::1]:9090": "[]", "localhost:9090": "[]",
	} {
		if got := fmt.Sprint(mustLoad(t, "NODE_CLUSTERS=x", "ADMIN_LISTEN="+address).Warnings); !strings.Contains(got, want) {
			t.Errorf("%q gives %s", address, got)
		}
	}
}
