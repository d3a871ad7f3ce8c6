package health

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestTheExactBytes(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	month := e2e.DayRange(0, 29)
	store := e2e.StoreWith(t,
		e2e.Hourly("up", e2e.Node("alpha"), start, month, 2*24+7),
		e2e.Hourly("up", e2e.Node("büro 🚨"), start, []int{3, 4, 20}),
		e2e.Hourly("up", e2e.Node("joined-late-and-has-a-name-of-over-31-bytes"), start, e2e.DayRange(27, 29), e2e.DayRange(28*24, 28*24+23)...),
		e2e.Hourly("up", e2e.Node("left-before-the-window"), start, []int{-2, -1}),
		e2e.Hourly("ping", map[string]string{"host": "alpha"}, start, []int{0}),
	)
	const alpha, ping = `avg by (node) (avg_over_time(up{node="alpha"}[1d]))`, "avg by (host) (avg_over_time(ping[1d]))"
	s := e2e.StartService(t, store.URL, e2e.Groups(
		"Nodes", `sort_by_label_desc(`+e2e.NodeQuery+`, "node")`,
		"Empty", "avg by (node) (avg_over_time(absent_metric[1d]))",
		"Equal names", alpha+" or "+ping,
		"Not ratios", ping+" * 99.5",
		"Not ratios", ping+" / 0",
		"Not ratios", ping+" * -1 / 0",
	))

	want := e2e.ReadFile(t, e2e.GoldenFile)
	binary.BigEndian.PutUint32(want[2:], uint32(start.Unix())) // after 0x92 0xce; all else is the same on every day
	if got := s.AwaitHealth().Body; !bytes.Equal(got, want) {
		t.Errorf("values (-want +got):\n%s\nbytes:\n%s", cmp.Diff(e2e.Decode(t, want), e2e.Decode(t, got)), cmp.Diff(want, got))
	}
}
