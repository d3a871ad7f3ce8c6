package health

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// uniform returns a snapshot whose every value is its start, so that a mix of two shows.
func uniform(start int64) snapshot.Snapshot {
	rows := slices.Repeat([]snapshot.Row{{Name: "a", Values: snapshot.ValuesOf(slices.Repeat([]float64{float64(start)}, 30)...)}}, 5)
	return snapshot.Snapshot{Start: start, Groups: []snapshot.Group{{Header: "A", Rows: rows}, {Header: "B", Rows: rows}}}
}

// unavailable returns a Service that has no snapshot.
func unavailable() *Service {
	return New(testOptions())
}

// serving returns a Service that has refreshed once, and that allows the given origins besides pageOrigin.
func serving(t testing.TB, snap snapshot.Snapshot, origins ...string) *Service {
	opts := testOptions()
	opts.Origins = append(opts.Origins, origins...)
	s := newService(opts, func(context.Context, snapshot.Grid) (snapshot.Snapshot, error) { return snap, nil })
	if _, err := s.refreshAt(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	return s
}

func encoded(t testing.TB, snap snapshot.Snapshot) []byte {
	body, err := snap.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func etagOf(t testing.TB, snap snapshot.Snapshot) string {
	return call(serving(t, snap), "GET", "/health").Header().Get("ETag")
}

// call sends one request to a handler, with header lines such as "Origin: x".
func call(handler http.Handler, method, target string, lines ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, target, nil)
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Add(name, value)
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func wantResponse(t *testing.T, w *httptest.ResponseRecorder, status int, headers map[string]string) {
	t.Helper()
	if w.Code != status {
		t.Errorf("status = %d, want %d", w.Code, status)
	}
	for name, want := range headers {
		if got := strings.Join(w.Header().Values(name), "\n"); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func plainBody(t *testing.T, w *httptest.ResponseRecorder) []byte {
	if w.Header().Get("Content-Encoding") != "gzip" {
		return w.Body.Bytes()
	}
	var body []byte
	reader, err := gzip.NewReader(w.Body)
	if err == nil {
		body, err = io.ReadAll(reader)
	}
	if err != nil {
		t.Error(err)
	}
	return body
}

func TestErrorsAreReadableAndNeverKept(t *testing.T) {
	bodies := map[int]string{404: "\xa9not found", 405: "\xb2method not allowed", 503: "\xb7health data unavailable"}
	for request, status := range map[string]int{
		"GET /health": 503, "GET /health?x=1": 503,
		"GET /": 404, "GET /health/": 404, "GET //health": 404, "GET /x/../health": 404, "GET /Health": 404, "POST /x": 404,
		"HEAD /health": 405, "OPTIONS /health": 405, "POST /health": 405, "DELETE /health": 405, "BREW /health": 405,
	} {
		t.Run(request, func(t *testing.T) {
			method, target, _ := strings.Cut(request, " ")
			w := call(unavailable(), method, target, "Origin: "+pageOrigin, "If-None-Match: *", "Accept-Encoding: gzip")
			wantResponse(t, w, status, map[string]string{
				"Content-Type": "application/msgpack", "Cache-Control": "no-store", "Access-Control-Allow-Origin": pageOrigin,
				"Vary": "Origin", "ETag": "", "Location": "", "Allow": map[int]string{405: "GET"}[status],
			})
			if got := w.Body.String(); got != bodies[status] {
				t.Errorf("body = %q, want %q", got, bodies[status])
			}
		})
	}
}

func TestCORS(t *testing.T) {
	const allowOrigin, asksForGet = "Access-Control-Allow-Origin", "Access-Control-Request-Method: GET"
	s := serving(t, uniform(1), "http://second.test")
	for origin, want := range map[string]string{
		pageOrigin: pageOrigin, "http://second.test": "http://second.test", pageOrigin + ".other.test": "", "null": "",
	} {
		wantResponse(t, call(s, "GET", "/health", "Origin: "+origin), 200, map[string]string{allowOrigin: want})
		wantResponse(t, call(s, "OPTIONS", "/health", "Origin: "+origin, asksForGet), 204, map[string]string{allowOrigin: want})
	}
	wantResponse(t, call(serving(t, uniform(1), "*"), "GET", "/health", "Origin: http://any.test"), 200,
		map[string]string{allowOrigin: "*", "Access-Control-Expose-Headers": "Etag"})

	fromPage := "Origin: " + pageOrigin
	wantResponse(t, call(unavailable(), "OPTIONS", "/health", fromPage, asksForGet, "Access-Control-Request-Headers: if-none-match"), 204,
		map[string]string{allowOrigin: pageOrigin, "Access-Control-Allow-Methods": "GET", "Access-Control-Allow-Headers": "if-none-match"})
	wantResponse(t, call(s, "OPTIONS", "/health", fromPage, "Access-Control-Request-Method: PUT"), 204, map[string]string{allowOrigin: ""})
	wantResponse(t, call(s, "OPTIONS", "/health", asksForGet), 405, nil)
	wantResponse(t, call(s, "OPTIONS", "/other", fromPage, asksForGet), 404, map[string]string{allowOrigin: pageOrigin})
}

func TestAcceptEncoding(t *testing.T) {
	s := serving(t, uniform(1))
	for accept, want := range map[string]string{
		"gzip": "gzip", "br, GZIP;Q=0.001": "gzip", "*": "gzip", "x-gzip": "gzip", "identity;q=0, gzip": "gzip", "*;q=0, gzip": "gzip",
		"": "", "br": "", "notgzip": "", "identity": "", "gzip;q=0": "", "gzip ; q=0.000, br": "", "*, gzip;q=0": "", "*;q=0": "",
		"gzip;q=0.5, identity": "", "gzip;q=x": "",
	} {
		t.Run(accept, func(t *testing.T) {
			w := call(s, "GET", "/health", "Accept-Encoding: "+accept)
			wantResponse(t, w, 200, map[string]string{
				"Content-Encoding": want, "Content-Type": "application/msgpack", "Vary": "Origin, Accept-Encoding", "Cache-Control": "no-cache",
			})
			if !bytes.Equal(plainBody(t, w), encoded(t, uniform(1))) {
				t.Error("the body is not the snapshot")
			}
		})
	}
}

func TestIfNoneMatch(t *testing.T) {
	s := serving(t, uniform(1))
	etag := etagOf(t, uniform(1)) // the tag is from another replica
	for held, status := range map[string]int{
		etag: 304, etag[2:]: 304, `"x", ` + etag: 304, "*": 304,
		etagOf(t, uniform(2)): 200, strings.Trim(etag[2:], `"`): 200, "": 200,
	} {
		w := call(s, "GET", "/health", "Origin: "+pageOrigin, `If-None-Match: "first line"`, "If-None-Match: "+held)
		wantResponse(t, w, status, map[string]string{
			"ETag": etag, "Vary": "Origin, Accept-Encoding", "Cache-Control": "no-cache", "Access-Control-Allow-Origin": pageOrigin,
		})
		if hasBody := w.Body.Len() > 0; hasBody != (status == 200) {
			t.Errorf("%s: %d with %d bytes", held, w.Code, w.Body.Len())
		}
	}
}

func TestReadersDuringSwapsSeeOnlyWholeSnapshots(t *testing.T) {
	const versions = 5
	bodyOf := map[string][]byte{}
	for version := range int64(versions) {
		bodyOf[etagOf(t, uniform(version))] = encoded(t, uniform(version))
	}
	refreshes := int64(0)
	s := newService(testOptions(), func(context.Context, snapshot.Grid) (snapshot.Snapshot, error) {
		refreshes++
		if refreshes%7 == 0 {
			return uniform(versions), errors.New("down")
		}
		return uniform(refreshes % versions), nil
	})
	ctx, stop := context.WithCancel(t.Context())
	var swapper, readers sync.WaitGroup
	swapper.Go(func() {
		for ctx.Err() == nil {
			_, _ = s.refreshAt(ctx, time.Now())
			runtime.Gosched()
		}
	})
	for _, encoding := range []string{"gzip", "identity", "gzip", "identity"} {
		readers.Go(func() {
			for swaps, last := 0, ""; swaps < 50; runtime.Gosched() {
				w := call(s, "GET", "/health", "Accept-Encoding: "+encoding)
				etag := w.Header().Get("ETag")
				if w.Code != 503 && !bytes.Equal(plainBody(t, w), bodyOf[etag]) {
					t.Errorf("status %d with a body that is not the snapshot %s", w.Code, etag)
					return
				}
				if etag != last {
					swaps++
					last = etag
				}
			}
		})
	}
	readers.Wait()
	stop()
	swapper.Wait()
}

// discard is a ResponseWriter that costs nothing, so that only the handler's work is counted.
type discard http.Header

func (d discard) Header() http.Header         { return http.Header(d) }
func (d discard) Write(p []byte) (int, error) { return len(p), nil }
func (d discard) WriteHeader(int)             {}

// BenchmarkHandler shows that the handler's work does not grow with the snapshot.
func BenchmarkHandler(b *testing.B) {
	for _, rows := range []int{100, 100_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			snap := uniform(1)
			snap.Groups[0].Rows = slices.Repeat(snap.Groups[0].Rows[:1], rows)
			s := serving(b, snap)
			w := discard{}
			r := httptest.NewRequest(http.MethodGet, "/health", nil)
			r.Header = http.Header{"Origin": {pageOrigin}, "Accept-Encoding": {"gzip, deflate, br, zstd"}}
			for b.Loop() {
				clear(w)
				s.ServeHTTP(w, r)
			}
		})
	}
}

// FuzzRequestHeaders holds that whatever is sent, the response is the snapshot in a form that the request allows.
func FuzzRequestHeaders(f *testing.F) {
	s := serving(f, uniform(1))
	etag := etagOf(f, uniform(1))
	plain := encoded(f, uniform(1))
	gzipped := call(s, http.MethodGet, "/health", "Accept-Encoding: gzip").Body.Bytes()
	f.Add("gzip;q=0.5, identity; q=1, *;q=0", `"x", `+etag, pageOrigin)
	f.Add("GZIP;q=NaN", "*", "null")
	f.Fuzz(func(t *testing.T, encodings, held, origin string) {
		got := call(s, http.MethodGet, "/health", "Accept-Encoding: "+encodings, "If-None-Match: "+held, "Origin: "+origin)
		want := plain
		switch {
		case got.Code == http.StatusNotModified && (strings.Contains(held, "*") || strings.Contains(held, etag[2:])):
			want = nil
		case got.Header().Get("Content-Encoding") == "gzip" && (strings.Contains(encodings, "*") || strings.Contains(strings.ToLower(encodings), "gzip")):
			want = gzipped
		}
		if allowed := got.Header().Get("Access-Control-Allow-Origin"); !bytes.Equal(got.Body.Bytes(), want) || allowed != "" && strings.ToLower(allowed) != pageOrigin {
			t.Errorf("got %d %v %x", got.Code, got.Header(), got.Body)
		}
	})
}
