package show

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

func sample() snapshot.Snapshot {
	return snapshot.Snapshot{Start: 1795564800, Groups: []snapshot.Group{
		{Header: "Nodes\r\n<&>", Rows: []snapshot.Row{
			{Name: "büro 🚨", Values: snapshot.ValuesOf(1, 0.995, 0.95, 0, math.NaN())},
			{Name: "\x1b[2J\u009b\u202e", Values: snapshot.ValuesOf(math.Inf(1), 1, 1, 1, -0.2)},
		}},
		{Header: "Empty"},
	}}
}

func TestDraw(t *testing.T) {
	const want = `2026-11-25 to 2026-11-29 (UTC), with the mean of the days that have data

Nodes\u000d\u000a<&>
  █▆▄▁·    73.62%  büro 🚨
  ?███?      +Inf  \u001b[2J\u009b\u202e

Empty
  (no data)

█ 100%  ▆ from 99%  ▄ from 90%  ▁ below 90%  · no data  ? outside 0 to 1
`
	for _, colour := range []bool{false, true} {
		var out strings.Builder
		if err := Draw(&out, sample(), colour); err != nil {
			t.Fatal(err)
		}
		plain := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(out.String(), "")
		if diff := cmp.Diff(want, plain); diff != "" || colour != (plain != out.String()) {
			t.Errorf("colour %v: %q\n%s", colour, out.String(), diff)
		}
	}
}

func TestMean(t *testing.T) {
	for want, values := range map[string][]float64{
		"99.99%":  append(slices.Repeat([]float64{1}, 365), 86399.0/86400), // one failed second in a year
		"100.00%": {1, math.NaN(), 1.0000000000000002},
		"99.90%":  {0.9989999999999996},
		"0.00%":   {0},
		"99.75":   {99.5, 100},
		"-0.2":    {-0.2},
		"no data": {math.NaN()},
	} {
		if got := mean(values); got != want {
			t.Errorf("mean = %s, want %s", got, want)
		}
	}
}

func TestJSON(t *testing.T) {
	const want = `[1795564800,[["Nodes\r\n<&>",["büro 🚨","\u001b[2J\u009b\u202e"],[[1,0.995,0.95,0,null],["+Inf",1,1,1,-0.2]]],["Empty",[],[]]]]` + "\n"
	var out strings.Builder
	if err := JSON(&out, sample()); err != nil || out.String() != want {
		t.Errorf("got %s, %v\nwant %s", out.String(), err, want)
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:8080":               "http://127.0.0.1:8080/health",
		"https://u:p@a.test/":          "https://u:p@a.test/health",
		"https://a.test/status/health": "https://a.test/status/health",
	} {
		if got, err := ParseURL(text); err != nil || got.String() != want {
			t.Errorf("%s gives %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"ftp://a.test", "http://", "http://u:hunter2@a.test:x", "http://hunter2/x@a.test"} {
		if _, err := ParseURL(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFetchExplainsAnotherServersAnswer(t *testing.T) {
	for status, want := range map[int]string{200: "the answer is not a snapshot", 502: "HTTP 502 (Bad Gateway); check that the URL"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "<html>")
		}))
		address, err := ParseURL(strings.Replace(server.URL, "//", "//hunter2@", 1))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Fetch(t.Context(), address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
		server.Close()
		if _, err := Fetch(t.Context(), address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with no server: %v", err)
		}
	}
}

// FuzzSnapshot holds that whatever decodes is drawn without control characters, and printed as valid JSON.
func FuzzSnapshot(f *testing.F) {
	golden, err := os.ReadFile("../../../testdata/health.msgpack")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(golden)
	f.Add([]byte("\x92\x01\x91\x93\xa1\x1b\x91\xa1a\x91\x92\xc0\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		snap, err := snapshot.Decode(data)
		if err != nil {
			return
		}
		var drawn, printed strings.Builder
		if err := errors.Join(Draw(&drawn, snap, false), JSON(&printed, snap)); err != nil || !json.Valid([]byte(printed.String())) {
			t.Errorf("%v: %s", err, printed.String())
		}
		if text := strings.ReplaceAll(drawn.String()+printed.String(), "\n", ""); text != safetext.Printable(text) {
			t.Errorf("not printable: %q", text)
		}
	})
}

func TestFetchMasksTheNamesOfAnyService(t *testing.T) {
	body, _ := snapshot.Snapshot{Start: 1795564800, Groups: []snapshot.Group{{Rows: []snapshot.Row{{Name: "https://u:pw@a.example", Values: snapshot.ValuesOf(1)}}}}}.Encode()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))
	defer server.Close()
	address, _ := ParseURL(server.URL)
	if got, err := Fetch(t.Context(), address); err != nil || got.Groups[0].Rows[0].Name != "https://***@a.example" {
		t.Errorf("got %+v, %v", got, err)
	}
}
