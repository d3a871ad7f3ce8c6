package render

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

type nodeJSON struct {
	Node            string            `json:"node"`
	Cluster         string            `json:"cluster"`
	State           nodes.State       `json:"state"`
	Since           *string           `json:"since"`
	LastPodPostAt   *string           `json:"lastPodPostAt"`
	Stale           *bool             `json:"stale"`
	Silent          bool              `json:"silent"`
	AlivePods       *int64            `json:"alivePods"`
	LastHeartbeatAt *string           `json:"lastHeartbeatAt"`
	ListedAt        *string           `json:"listedAt"`
	Conditions      conditionsJSON    `json:"conditions"`
	Schedulable     *bool             `json:"schedulable"`
	Fenced          bool              `json:"fenced"`
	Roles           []string          `json:"roles"`
	Pool            *string           `json:"pool"`
	GPU             gpuJSON           `json:"gpu"`
	Capacity        capacityJSON      `json:"capacity"`
	Labels          map[string]string `json:"labels"`
}

type conditionsJSON struct {
	Ready          string `json:"ready"`
	MemoryPressure string `json:"memoryPressure"`
	DiskPressure   string `json:"diskPressure"`
	PIDPressure    string `json:"pidPressure"`
}

type gpuJSON struct {
	Count       int64   `json:"count"`
	Allocatable int64   `json:"allocatable"`
	Model       *string `json:"model"`
	Mode        *string `json:"mode"`
}

type capacityJSON struct {
	CPU         *float64 `json:"cpu"`
	MemoryBytes *int64   `json:"memoryBytes"`
	DiskBytes   *int64   `json:"diskBytes"`
	Pods        *int64   `json:"pods"`
}

type sourceJSON struct {
	Name     string            `json:"name"`
	Kind     string            `json:"kind"`
	State    nodes.SourceState `json:"state"`
	Reason   *string           `json:"reason"`
	Warnings []string          `json:"warnings"`
	LastOKAt *string           `json:"lastOkAt"`
}

type statusJSON struct {
	StaleAfterSecs float64      `json:"staleAfterSecs"`
	LostAfterSecs  float64      `json:"lostAfterSecs"`
	Sources        []sourceJSON `json:"sources"`
	Nodes          []nodeJSON   `json:"nodes"`
}

// StatusJSON returns the body of /node/status.
func StatusJSON(view nodes.View) ([]byte, error) {
	return json.Marshal(newStatusJSON(view))
}

func newStatusJSON(view nodes.View) statusJSON {
	out := statusJSON{
		StaleAfterSecs: view.Rules.StaleAfter.Seconds(),
		LostAfterSecs:  view.Rules.LostAfter.Seconds(),
		Nodes:          make([]nodeJSON, len(view.Nodes)),
	}
	for _, s := range view.Sources {
		out.Sources = append(out.Sources, sourceJSON{
			Name:     s.Name,
			Kind:     s.Kind,
			State:    s.State,
			Reason:   textOrNull(s.Reason),
			Warnings: append([]string{}, s.Warnings...),
			LastOKAt: timeOrNull(s.LastOK),
		})
	}
	for i, n := range view.Nodes {
		node := nodeJSON{
			Node:            n.Name,
			Cluster:         n.Cluster,
			State:           n.State,
			Since:           timeOrNull(n.Since),
			Silent:          n.IsSilent(),
			Fenced:          n.Listed && n.Fenced,
			LastHeartbeatAt: timeOrNull(n.Heartbeat),
			ListedAt:        timeOrNull(n.ListedAt),
			Conditions: conditionsJSON{
				Ready:          n.Ready.String(),
				MemoryPressure: n.MemoryPressure.String(),
				DiskPressure:   n.DiskPressure.String(),
				PIDPressure:    n.PIDPressure.String(),
			},
			Roles:  append([]string{}, n.Roles...),
			Pool:   textOrNull(n.Pool),
			Labels: map[string]string{},
			GPU: gpuJSON{
				Count:       n.GPU.Count,
				Allocatable: n.GPU.Allocatable,
				Model:       textOrNull(n.GPU.Model),
				Mode:        textOrNull(n.GPU.Mode),
			},
			Capacity: capacityJSON(n.Capacity),
		}
		maps.Copy(node.Labels, n.Labels)
		if n.Listed {
			node.Schedulable = new(!n.Unschedulable)
		}
		if n.ReportsRead {
			node.LastPodPostAt = timeOrNull(n.Report.At)
			node.Stale = new(n.Stale)
			node.AlivePods = new(n.AlivePods())
		}
		out.Nodes[i] = node
	}
	return out
}

// StatusWithWatchesJSON returns StatusJSON with one more field, which lists the watches that fire.
func StatusWithWatchesJSON(view nodes.View) ([]byte, error) {
	type watch struct {
		Cluster  string      `json:"cluster"`
		Node     string      `json:"node"`
		Watch    nodes.Watch `json:"watch"`
		Severity string      `json:"severity"`
	}
	watches := make([]watch, len(view.Firing))
	for i, f := range view.Firing {
		watches[i] = watch{Cluster: f.Cluster, Node: f.Name, Watch: f.Watch, Severity: f.Watch.Severity()}
	}
	return json.Marshal(struct {
		statusJSON
		Watches []watch `json:"watches"`
	}{newStatusJSON(view), watches})
}

// EventsJSON returns the body of /node/events.
func EventsJSON(view nodes.View) ([]byte, error) {
	type event struct {
		Time    string      `json:"time"`
		Cluster string      `json:"cluster"`
		Node    string      `json:"node"`
		From    *string     `json:"from"`
		To      nodes.State `json:"to"`
	}
	events := make([]event, len(view.Events))
	for i, e := range view.Events {
		events[i] = event{
			Time:    format.RFC3339(e.At.Unix()),
			Cluster: e.Cluster,
			Node:    e.Name,
			From:    textOrNull(string(e.From)),
			To:      e.To,
		}
	}
	return json.Marshal(map[string]any{"events": events})
}

func textOrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func timeOrNull(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(format.RFC3339(t.Unix()))
}
