package promapi

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

const oneSeries = `{"metric":{"node":"a"},"values":[[86400,"1"],[172800,"0.5"]]}`

func matrix(series ...string) string {
	return `{"status":"success","data":{"resultType":"matrix","result":[` + strings.Join(series, ",") + `]}}`
}

func decodeAll(body io.Reader) (all []series.Series, warnings []string, err error) {
	warnings, err = decodeReply(body, nil, func(s series.Series) error {
		all = append(all, series.Series{Labels: slices.Clone(s.Labels), Points: slices.Clone(s.Points)})
		return nil
	})
	return all, warnings, err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

func TestGoodReplies(t *testing.T) {
	a := []series.Series{{Labels: []series.Label{{Name: "node", Value: "a"}}, Points: []series.Point{{Time: 86400, Value: 1}, {Time: 172800, Value: 0.5}}}}
	for name, c := range map[string]struct {
		body     string
		want     []series.Series
		warnings []string
	}{
		"plain":     {body: matrix(oneSeries) + "\n", want: a},
		"no series": {body: matrix()},
		"any key order": {
			body: `{"data":{"result":[{"values":[[86400,"1"],[172800,"0.5"]],"metric":{"node":"a"}}],"resultType":"matrix"},"status":"success"}`,
			want: a,
		},
		"unknown keys": {
			body: `{"stats":{"a":[{"status":"error"}]},"isPartial":false,"status":"success","infos":["x"],"data":{"x":null,"resultType":"matrix",` +
				`"result":[{"group":1,"metric":{"node":"a"},"values":[[8.64e4,"1"],[172800.000,"5e-1"]]}]}}`,
			want: a,
		},
		"warnings": {
			body:     `{"warnings":["slow\nstore"],` + matrix(oneSeries)[1:],
			want:     a,
			warnings: []string{"slow store"},
		},
		"many warnings": {
			body:     `{"warnings":["1","2","3","4","5","6"],` + matrix()[1:],
			warnings: []string{"1", "2", "3", "4", "5"},
		},
		"no points": {
			body: matrix(`{"metric":{"n":"a"},"values":[]}`, `{"metric":{"n":"b"},"values":null}`),
			want: []series.Series{{Labels: []series.Label{{Name: "n", Value: "a"}}}, {Labels: []series.Label{{Name: "n", Value: "b"}}}},
		},
		"no labels": {body: matrix(`{"values":[]}`), want: []series.Series{{}}}, // The caller refuses it.
		"special values": {
			body: matrix(`{"metric":{},"values":[[1,"NaN"],[2,"+Inf"],[3,"-Inf"],[4.5,"0.9583333333333334"]]}`),
			want: []series.Series{{Points: []series.Point{{Time: 1, Value: math.NaN()}, {Time: 2, Value: math.Inf(1)}, {Time: 3, Value: math.Inf(-1)}, {Time: 4.5, Value: 23.0 / 24}}}},
		},
		"bad bytes": {
			body: matrix(`{"metric":{"n":"a` + "\xff\xfe" + `b\ud800\u00fc"},"values":[]}`),
			want: []series.Series{{Labels: []series.Label{{Name: "n", Value: "a\ufffd\ufffdb\ufffdü"}}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, warnings, err := decodeAll(iotest.OneByteReader(strings.NewReader(c.body)))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
			if !slices.Equal(warnings, c.warnings) {
				t.Errorf("warnings = %q, want %q", warnings, c.warnings)
			}
		})
	}
}

func TestBadReplies(t *testing.T) {
	points := func(text string) string { return matrix(`{"metric":{"n":"a"},"values":[` + text + `]}`) }
	whole := matrix(oneSeries)
	const badPoint = `what it has at "/data/result/0/values`
	for body, want := range map[string]string{
		``:                                  "cut off after 0 bytes",
		`<html>Sign in</html>`:              "bad JSON at byte 0",
		`null`:                              `has no "status"`,
		`{}`:                                `has no "status"`,
		`{"status":"success"}`:              `has no "data"`,
		`{"status":"success","data":null}`:  `has no "data"`,
		`{"status":"success","data":{}}`:    `has no "data" with a "resultType"`,
		`{"status":"error","error":"boom"}`: `status "error": boom`,
		`{"status":"error","error":"boom","data":{}}`:                       `status "error": boom`,
		`{"status":"success","data":{"resultType":"matrix"}}`:               `and a "result"`,
		`{"status":"success","data":{"resultType":"matrix","result":null}}`: `and a "result"`,
		`{"status":"success","data":{"resultType":"vector","result":[]}}`:   `result type is "vector"`,
		`{"status":"success",` + whole[1:]:                                  "duplicate object member name",
		`{"isPartial":true,` + whole[1:]:                                    "partial",
		whole[:len(whole)-1] + `,"isPartial":true}`:                         "partial",
		whole + whole:                           "after top-level value",
		whole + "oops":                          "bad JSON",
		whole + `"`:                             "after top-level value",
		matrix(`null`):                          `a series has no "values"`,
		matrix(`{"metric":{},"value":[1,"1"]}`): `has no "values"`,
		matrix(`{"metric":{},"histograms":[]}`): "histograms",
		matrix(`{"metric":{"n":1}}`):            `at "/data/result/0/metric" is of the wrong kind`,
		points(`[1,"up"]`):                      `"up" is not a number`,
		points(`[1,""]`):                        `"" is not a number`,
		points(`[1,"1e999"]`):                   `"1e999" is not a number`,
		points(`[1,null]`):                      badPoint,
		points(`[1,1]`):                         badPoint,
		points(`["1","1"]`):                     badPoint,
		points(`[1e999,"1"]`):                   badPoint,
		points(`[1]`):                           badPoint,
		points(`[1,"1","1"]`):                   badPoint,
	} {
		t.Run(body, func(t *testing.T) {
			_, _, err := decodeAll(strings.NewReader(body))
			wantError(t, err, want)
		})
	}
}

func TestEveryCutIsSeen(t *testing.T) {
	body := `{"warnings":["w"],"stats":{"n":[10,true]},` + matrix(oneSeries, oneSeries)[1:]
	for n := range len(body) {
		_, _, err := decodeAll(strings.NewReader(body[:n]))
		wantError(t, err, "cut off")
	}
}

func TestTransportFailureAfterTheJSONIsSeen(t *testing.T) {
	for _, failure := range []error{io.ErrUnexpectedEOF, errors.New("gzip: invalid checksum")} {
		_, _, err := decodeAll(io.MultiReader(strings.NewReader(matrix(oneSeries)), iotest.ErrReader(failure)))
		wantError(t, err, failure.Error())
	}
}

func TestSeriesLimitIsExact(t *testing.T) {
	sized := func(size int) string {
		const before, after = `{"metric":{"n":"`, `"},"values":[]}`
		return before + strings.Repeat("x", size-len(before)-len(after)) + after
	}
	if all, _, err := decodeAll(strings.NewReader(matrix(sized(1<<20), sized(1<<20), " \n"+sized(1<<20)))); err != nil || len(all) != 3 {
		t.Errorf("three series of 1 MiB: got %d, %v", len(all), err)
	}
	for _, body := range []string{matrix(sized(1<<20 + 1)), matrix(sized(1<<20), sized(1<<20+1))} {
		_, _, err := decodeAll(strings.NewReader(body))
		wantError(t, err, "1 MiB")
	}
}

// endless repeats its text for ever, and counts what was taken.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestEndlessValuesStopAtTheLimit(t *testing.T) {
	const inResult = `{"status":"success","data":{"resultType":"matrix","result":[`
	for start, unit := range map[string]string{
		inResult + `{"metric":{"n":"`:         "x",
		inResult + `{"metric":{`:              " ",
		`{"warnings":[`:                       `"w",`,
		inResult + `{"metric":{},"values":[`:  `[1,"1"],`,
		inResult + `{"metric":{},"unknown":[`: `0,`,
		`{"unknown":"`:                        "x",
	} {
		rest := &endless{text: strings.Repeat(unit, 4096)}
		_, _, err := decodeAll(io.MultiReader(strings.NewReader(start), rest))
		wantError(t, err, "1 MiB")
		if rest.read > 1<<20 {
			t.Errorf("%s: read %d bytes", start, rest.read)
		}
	}
}

func TestAnErrorFromVisitEndsTheRead(t *testing.T) {
	enough := errors.New("enough")
	body := io.MultiReader(strings.NewReader(`{"data":{"result":[`), &endless{text: oneSeries + ","})
	if _, err := decodeReply(body, nil, func(series.Series) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("error = %v", err)
	}
}

// FuzzDecodeReply holds the decoder to the standard library's reading of whatever it accepts.
func FuzzDecodeReply(f *testing.F) {
	f.Add(matrix(oneSeries, oneSeries))
	f.Add(`{"isPartial":false,"warnings":["w"],` + matrix()[1:])
	f.Fuzz(func(t *testing.T, body string) {
		all, _, err := decodeAll(strings.NewReader(body))
		if err != nil {
			return
		}
		var reply, data map[string]json.RawMessage
		var result []json.RawMessage
		err = errors.Join(json.Unmarshal([]byte(body), &reply), json.Unmarshal(reply["data"], &data), json.Unmarshal(data["result"], &result))
		if err != nil || len(result) != len(all) || string(reply["isPartial"]) == "true" {
			t.Errorf("accepted %q with %d series; encoding/json finds %d, %v", body, len(all), len(result), err)
		}
	})
}

// BenchmarkDecodeReply reads 1,000 series of 30 days.
func BenchmarkDecodeReply(b *testing.B) {
	points := strings.Repeat(`[1798156800,"1"],`, 27) + strings.Repeat(`[1798156800,"0.9583333333333334"],`, 3)
	one := `{"metric":{"node":"worker-0001"},"values":[` + strings.TrimSuffix(points, ",") + `]}`
	body := matrix(slices.Repeat([]string{one}, 1000)...)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := decodeReply(strings.NewReader(body), nil, func(series.Series) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
