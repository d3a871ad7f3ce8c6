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

// Fault answers a query in the store's place, or passes it on in its own way.
type Fault func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Proxy stands before a real store or API server, and passes requests on while it has no fault.
type Proxy struct {
	URL     string
	Forward *httputil.ReverseProxy
	fault   atomic.Pointer[Fault]
}

func NewProxy(target *url.URL) *Proxy {
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return &Proxy{Forward: forward}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fault := p.fault.Load(); fault != nil {
		(*fault)(w, r, p.Forward)
	} else {
		p.Forward.ServeHTTP(w, r)
	}
}

func StartProxy(t testing.TB, store *testbed.Store) *Proxy {
	t.Helper()
	return StartProxyWith(t, store, (*httptest.Server).Start)
}

func StartProxyWith(t testing.TB, store *testbed.Store, start func(*httptest.Server)) *Proxy {
	t.Helper()
	target, err := url.Parse(store.URL)
	Must(t, err)
	p := NewProxy(target)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The form moves into the URL, where a fault can change it and still pass the request on.
		if err := r.ParseForm(); err != nil {
			return
		}
		r.URL.RawQuery = r.Form.Encode()
		r.Body = http.NoBody
		r.ContentLength = 0
		p.ServeHTTP(w, r)
	}))
	start(server)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *Proxy) Inject(f Fault) { p.fault.Store(&f) }

func (p *Proxy) Heal() { p.fault.Store(nil) }

// Asking has the real store answer with one parameter changed.
func Asking(name, value string) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Form.Set(name, value)
		r.URL.RawQuery = r.Form.Encode()
		store.ServeHTTP(w, r)
	}
}

// Editing replaces the first occurrence of old in the real store's reply.
func Editing(old, replacement string) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		_, _ = io.WriteString(w, strings.Replace(RealReply(r, store), old, replacement, 1))
	}
}

func RealReply(r *http.Request, store http.Handler) string {
	r.Header.Set("Accept-Encoding", "identity")
	reply := httptest.NewRecorder()
	store.ServeHTTP(reply, r)
	return reply.Body.String()
}

func Answering(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Location", "/login") // counts only with a 3xx
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func CuttingOff(w http.ResponseWriter, r *http.Request, store http.Handler) {
	reply := RealReply(r, store)
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = io.WriteString(w, reply[:len(reply)/2])
}

func Stalling(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
}

// Inflating sends a sound reply of under 1 MiB, which an unknown key in each series makes 257 MiB when decompressed.
func Inflating(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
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
