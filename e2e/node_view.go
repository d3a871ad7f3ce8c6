package e2e

import (
	"fmt"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const WithReports = "NODE_REPORT_METRIC=pods"

type NodeStatus struct {
	StaleAfterSecs, LostAfterSecs int
	Sources                       []struct {
		Name, Kind, State, Reason string
		Warnings                  []string
		LastOkAt                  *time.Time
	}
	Nodes []map[string]any
}

// States is "[cluster/]node=state" for each node, in order.
func (s NodeStatus) States() string {
	var words []string
	for _, n := range s.Nodes {
		words = append(words, strings.TrimPrefix(fmt.Sprintf("%s/%s=%s", n["cluster"], n["node"], n["state"]), "/"))
	}
	return strings.Join(words, " ")
}

// OnAdmin is the same service, seen through its other port.
func (s Service) OnAdmin() Service {
	return Service{&testbed.Service{Process: s.Process, URL: "http://" + s.AdminAddress()}, s.T}
}

func (s Service) AwaitNodes(states string) NodeStatus {
	s.T.Helper()
	return AwaitJSON(s.OnAdmin(), "/node/status", func(got NodeStatus) bool { return strings.Contains(got.States(), states) })
}

// Reported makes a pod count, with a sample each minute for an hour up to last.
func Reported(labels string, last time.Time, pods float64) testbed.Series {
	return Minutely("pods "+labels, last.Add(-time.Hour+30*time.Second), 0, 60, func(minute int) float64 { return pods + 59 - float64(minute) })
}

func RFC3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }
