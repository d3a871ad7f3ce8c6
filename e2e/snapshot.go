package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/vmihailenco/msgpack/v5"
)

// The golden file was written by another encoder, Python's msgpack, from the values in health.json.
const (
	GoldenFile = "../../testdata/health.msgpack"
	GoldenJSON = "../../testdata/health.json"
)

// Row returns 30 values: those that are given by day, and usual on the other days.
func Row(usual any, byDay map[int]any) []any {
	values := slices.Repeat([]any{usual}, 30)
	for d, value := range byDay {
		values[d] = value
	}
	return values
}

func ExpectRow(t testing.TB, s Service, start time.Time, name string, values []any) {
	t.Helper()
	want := Snapshot{start.Unix(), []Group{{"Nodes", []string{name}, [][]any{values}}}}
	if diff := cmp.Diff(want, Decode(t, s.AwaitHealth().Body)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Snapshot and Group are read as a client would, without the product's own decoder.
type Snapshot struct {
	Start  int64
	Groups []Group
}

type Group struct {
	Header string
	Names  []string
	Values [][]any
}

func Decode(t testing.TB, body []byte) (s Snapshot) {
	t.Helper()
	Must(t, msgpack.Unmarshal(body, &s))
	return s
}

func ByName(g Group) map[string][]any {
	rows := map[string][]any{}
	for i, name := range g.Names {
		rows[name] = g.Values[i]
	}
	return rows
}
