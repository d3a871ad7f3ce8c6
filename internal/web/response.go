// Package web holds the HTTP parts that the products share: prepared responses with an ETag and gzip,
// error responses, CORS and the login.
package web

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// The media types of the pages and their APIs.
const (
	HTML = "text/html; charset=utf-8"
	JSON = "application/json"
	SVG  = "image/svg+xml"
	Text = "text/plain; charset=utf-8"
	CSV  = "text/csv; charset=utf-8"
)

// Response is a body that is ready to send, with its gzip form, ETag and headers worked out in advance.
// It never changes, so any number of requests can share it.
type Response struct {
	plain, gzipped buffer
	// etag is a hash of the body, so replicas with equal data agree on it. It is weak, because it covers both encodings.
	etag                                          string
	notModifiedHeaders, plainHeaders, gzipHeaders []header
	// unzipping lets one request at a time unpack the body, so that its readers cannot take every core.
	unzipping sync.Mutex
}

type header struct {
	name   string // in canonical form
	values []string
}

// NewResponse prepares a body. The caller must not change it afterwards.
func NewResponse(contentType string, body []byte) *Response {
	var gzipped buffer
	zipper := gzip.NewWriter(&gzipped) // Writing to a buffer never fails.
	_, _ = zipper.Write(body)
	_ = zipper.Close()
	sum := sha256.Sum256(body)
	return newResponse(contentType, buffer{parts: [][]byte{body}, size: len(body)}, gzipped, sum[:])
}

func newResponse(contentType string, plain, gzipped buffer, sum []byte) *Response {
	etag := fmt.Sprintf(`W/"%x"`, sum[:16])
	caching := []header{
		{"Etag", []string{etag}},
		{"Cache-Control", []string{"no-cache"}},
		{"Vary", []string{"Origin, Accept-Encoding"}}, // on one line, because some caches ignore a second
	}
	return &Response{
		plain:              plain,
		gzipped:            gzipped,
		etag:               etag,
		notModifiedHeaders: caching,
		plainHeaders:       slices.Concat(caching, bodyHeaders(contentType, plain.size)),
		gzipHeaders:        slices.Concat(caching, bodyHeaders(contentType, gzipped.size), []header{{"Content-Encoding", []string{"gzip"}}}),
	}
}

// Body returns the body that NewResponse was given. The caller must not change it.
func (p *Response) Body() []byte { return p.plain.parts[0] }

// AsDownload makes a browser save the response under a file name, which must need no quotes. Call it before the response is shared.
func (p *Response) AsDownload(name string) *Response {
	disposition := header{"Content-Disposition", []string{"attachment; filename=" + name}}
	p.plainHeaders = append(p.plainHeaders, disposition)
	p.gzipHeaders = append(p.gzipHeaders, disposition)
	return p
}

// Size returns about how many bytes the response keeps in memory.
func (p *Response) Size() int {
	if p.plain.parts == nil {
		return p.gzipped.size
	}
	return p.plain.size + p.gzipped.size
}

// ServeHTTP answers 304 if the client has this body already, and otherwise 200 in the encoding that it prefers.
func (p *Response) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case matchesETag(r.Header, p.etag):
		write(w, http.StatusNotModified, p.notModifiedHeaders)
	case prefersGzip(r.Header):
		write(w, http.StatusOK, p.gzipHeaders, p.gzipped.parts...)
	default:
		write(w, http.StatusOK, p.plainHeaders, p.plain.parts...)
		if p.plain.parts == nil && r.Method != http.MethodHead {
			unzipper, _ := gzip.NewReader(p.gzipped.reader()) // our own gzip is always valid
			_, _ = io.Copy(w, lockedReader{unzipper, &p.unzipping})
		}
	}
}

// lockedReader holds a lock during each Read, and so never while a slow client is being written to.
type lockedReader struct {
	io.Reader
	lock *sync.Mutex
}

func (r lockedReader) Read(p []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.Reader.Read(p)
}

// Uncached writes a response that no cache may keep, such as an error.
func Uncached(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Cache-Control", "no-store")
	write(w, status, bodyHeaders(contentType, len(body)), body)
}

// Redirect sends the client to a relative address. http.Redirect would make that absolute, and so lose the sub-path of a proxy.
func Redirect(w http.ResponseWriter, address string) {
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
}

// JSONError writes the body {"error": text}. The text must need no escaping.
// Give it fixed text only: the response may be public, so causes and remedies belong in the log.
func JSONError(w http.ResponseWriter, status int, text string) {
	Uncached(w, status, JSON, []byte(`{"error":"`+text+`"}`))
}

// bodyHeaders returns the headers that describe a body.
//
// It leaves out the length of a short body, which net/http adds more cheaply. That also keeps
// /health to eight headers; with a ninth, the header map would have to grow on every request.
func bodyHeaders(contentType string, size int) []header {
	const bufferedByNetHTTP = 2048 // past this size, net/http sends chunks unless it is given the length
	headers := []header{{"Content-Type", []string{contentType}}, {"X-Content-Type-Options", []string{"nosniff"}}}
	if size > bufferedByNetHTTP {
		headers = append(headers, header{"Content-Length", []string{strconv.Itoa(size)}})
	}
	return headers
}

func write(w http.ResponseWriter, status int, headers []header, body ...[]byte) {
	all := w.Header()
	for _, h := range headers {
		all[h.name] = h.values
	}
	w.WriteHeader(status)
	for _, part := range body {
		_, _ = w.Write(part) // fails only when the client has gone
	}
}
