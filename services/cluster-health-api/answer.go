package healthapi

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/history"
)

// answer is a document, ready to send. It never changes once made.
type answer struct {
	plain, gzipped []byte
	// etag is weak, because it stands for both encodings. Replicas with equal data agree on it.
	etag string
	// The headers of each kind of response, made once. Every request shares their values.
	unchanged, asPlain, asGzip []field
}

type field struct {
	name   string // in canonical form
	values []string
}

// newAnswer returns last, which may be nil, if nothing has changed. That is the rule, as the days are complete,
// and it keeps slow clients from holding on to one copy for each refresh.
func newAnswer(snapshot history.Snapshot, last *answer) (*answer, error) {
	plain, err := snapshot.Encode()
	if err != nil {
		return nil, fmt.Errorf("encode the snapshot: %w", err)
	}
	if last != nil && bytes.Equal(last.plain, plain) {
		return last, nil
	}
	return answerWith(history.ContentType, plain), nil
}

func answerWith(contentType string, plain []byte) *answer {
	var gzipped bytes.Buffer
	zipper := gzip.NewWriter(&gzipped)
	_, _ = zipper.Write(plain) // a Buffer never fails
	_ = zipper.Close()
	sum := sha256.Sum256(plain)
	a := &answer{plain: plain, gzipped: gzipped.Bytes(), etag: fmt.Sprintf(`W/"%x"`, sum[:16])}
	// Vary is on one line, since some caches read no second.
	a.unchanged = []field{{"Etag", []string{a.etag}}, {"Cache-Control", []string{"no-cache"}}, {"Vary", []string{"Origin, Accept-Encoding"}}}
	a.asPlain = slices.Concat(a.unchanged, bodyFields(contentType, a.plain))
	a.asGzip = slices.Concat(a.unchanged, bodyFields(contentType, a.gzipped), []field{{"Content-Encoding", []string{"gzip"}}})
	return a
}

// bodyFields leaves the length of a short body to net/http, which writes it for less. It also
// keeps the headers of /health to eight, past which their map must grow on every request.
func bodyFields(contentType string, body []byte) []field {
	const knownToNetHTTP = 2048 // the most that it holds back before it starts on chunks
	fields := []field{{"Content-Type", []string{contentType}}, {"X-Content-Type-Options", []string{"nosniff"}}}
	if len(body) > knownToNetHTTP {
		fields = append(fields, field{"Content-Length", []string{strconv.Itoa(len(body))}})
	}
	return fields
}

// send returns the status, as all that send do, for counting.
func (a *answer) send(w http.ResponseWriter, r *http.Request) int {
	switch {
	case holdsETag(r.Header, a.etag):
		return send(w, http.StatusNotModified, a.unchanged, nil)
	case prefersGzip(r.Header):
		return send(w, http.StatusOK, a.asGzip, a.gzipped)
	}
	return send(w, http.StatusOK, a.asPlain, a.plain)
}

func send(w http.ResponseWriter, status int, fields []field, body []byte) int {
	header := w.Header()
	for _, f := range fields {
		header[f.name] = f.values
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has gone
	return status
}

// sendFailure takes fixed text: groups, causes and remedies are for the log alone.
func sendFailure(w http.ResponseWriter, status int, contentType string, body []byte) int {
	w.Header().Set("Cache-Control", "no-store")
	return send(w, status, bodyFields(contentType, body), body)
}
