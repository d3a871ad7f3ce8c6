package e2e

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The golden file was written by another encoder, Python's msgpack, from the values in health.json.
const (
	goldenFile = "../testdata/health.msgpack"
	goldenJSON = "../testdata/health.json"
)

// serveGolden returns the URL of a server whose answer, unlike the service's, is the same on every day.
func serveGolden(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, goldenFile) }))
	t.Cleanup(server.Close)
	return server.URL + "/health"
}

func TestTheExactBytes(t *testing.T) {
	t.Parallel()
	start, month := oldestDay(), dayRange(0, 29)
	store := storeWith(t,
		hourly("up", node("alpha"), start, month, 2*24+7),
		hourly("up", node("büro 🚨"), start, []int{3, 4, 20}),
		hourly("up", node("joined-late-and-has-a-name-of-over-31-bytes"), start, dayRange(27, 29), dayRange(28*24, 28*24+23)...),
		hourly("up", node("left-before-the-window"), start, []int{-2, -1}),
		hourly("ping", map[string]string{"host": "alpha"}, start, []int{0}),
	)
	const alpha, ping = `avg by (node) (avg_over_time(up{node="alpha"}[1d]))`, "avg by (host) (avg_over_time(ping[1d]))"
	s := startService(t, store.URL, groups(
		"Nodes", `sort_by_label_desc(`+nodeQuery+`, "node")`,
		"Empty", "avg by (node) (avg_over_time(absent_metric[1d]))",
		"Equal names", alpha+" or "+ping,
		"Not ratios", ping+" * 99.5",
		"Not ratios", ping+" / 0",
		"Not ratios", ping+" * -1 / 0",
	))

	want := readFile(t, goldenFile)
	binary.BigEndian.PutUint32(want[2:], uint32(start.Unix())) // after 0x92 0xce; all else is the same on every day
	if got := s.awaitHealth().body; !bytes.Equal(got, want) {
		t.Errorf("values (-want +got):\n%s\nbytes:\n%s", cmp.Diff(decode(t, want), decode(t, got)), cmp.Diff(want, got))
	}
}

func TestShowPrintsTheGoldenFileAsItsJSONTwin(t *testing.T) {
	t.Parallel()
	url := serveGolden(t)
	want := outcome{stdout: string(readFile(t, goldenJSON))}
	for _, args := range [][]string{{"show", "--json", url}, {"show", url, "--json"}} {
		if got := run(t, nil, serviceProgram, args...); got != want {
			t.Errorf("%v:\ngot  %+v\nwant %+v", args, got, want)
		}
	}
}
