package e2e

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// fault answers a query in the store's place, or passes it on in its own way.
type fault func(w http.ResponseWriter, r *http.Request, store http.Handler)

// proxy stands before a real store or API server, and passes requests on while it has no fault.
type proxy struct {
	URL     string
	forward *httputil.ReverseProxy
	fault   atomic.Pointer[fault]
}

func newProxy(target *url.URL) *proxy {
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return &proxy{forward: forward}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fault := p.fault.Load(); fault != nil {
		(*fault)(w, r, p.forward)
	} else {
		p.forward.ServeHTTP(w, r)
	}
}

func startProxy(t testing.TB, store *testbed.Store) *proxy {
	t.Helper()
	return startProxyWith(t, store, (*httptest.Server).Start)
}

func startProxyWith(t testing.TB, store *testbed.Store, start func(*httptest.Server)) *proxy {
	t.Helper()
	target, err := url.Parse(store.URL)
	must(t, err)
	p := newProxy(target)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The form moves into the URL, where a fault can change it and still pass the request on.
		if err := r.ParseForm(); err != nil {
			return
		}
		r.URL.RawQuery, r.Body, r.ContentLength = r.Form.Encode(), http.NoBody, 0
		p.ServeHTTP(w, r)
	}))
	start(server)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *proxy) inject(f fault) { p.fault.Store(&f) }
func (p *proxy) heal()          { p.fault.Store(nil) }

// asking has the real store answer with one parameter changed.
func asking(name, value string) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Form.Set(name, value)
		r.URL.RawQuery = r.Form.Encode()
		store.ServeHTTP(w, r)
	}
}

// askingAt has the real store answer from another path.
func askingAt(path string) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.URL.Path = path
		store.ServeHTTP(w, r)
	}
}

// editing replaces the first occurrence of old in the real store's reply.
func editing(old, replacement string) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		_, _ = io.WriteString(w, strings.Replace(realReply(r, store), old, replacement, 1))
	}
}

func realReply(r *http.Request, store http.Handler) string {
	r.Header.Set("Accept-Encoding", "identity")
	reply := httptest.NewRecorder()
	store.ServeHTTP(reply, r)
	return reply.Body.String()
}

func answering(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Location", "/login") // counts only with a 3xx
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func cuttingOff(w http.ResponseWriter, r *http.Request, store http.Handler) {
	reply := realReply(r, store)
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = io.WriteString(w, reply[:len(reply)/2])
}

func stalling(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
}

func stallingMidway(w http.ResponseWriter, r *http.Request, store http.Handler) {
	_, _ = io.WriteString(w, `{"status":"success","data":`)
	_ = http.NewResponseController(w).Flush()
	stalling(w, r, store)
}

// inflating sends a sound reply of under 1 MiB, which an unknown key in each series makes 257 MiB when decompressed.
func inflating(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	member := func(text string) []byte {
		var out bytes.Buffer
		zipper := gzip.NewWriter(&out)
		_, _ = io.WriteString(zipper, text)
		_ = zipper.Close()
		return out.Bytes()
	}
	const series = `{"metric":{"node":"a"},"values":[]`
	halfMiB := member(series + `,"padding":"` + strings.Repeat("x", 512<<10) + `"},`)
	w.Header().Set("Content-Encoding", "gzip")
	_, _ = w.Write(member(`{"status":"success","data":{"resultType":"matrix","result":[`))
	_, _ = w.Write(bytes.Repeat(halfMiB, 2*257))
	_, _ = w.Write(member(series + `}]}}`))
}
