package healthapi

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/history"
)

// answer is a document, ready to send. It never changes once made.
type answer struct {
	contentType    string
	plain, gzipped []byte
	// etag is weak, because it stands for both encodings. Replicas with equal data agree on it.
	etag string
}

func newAnswer(snapshot history.Snapshot) (*answer, error) {
	plain, err := snapshot.Encode()
	if err != nil {
		return nil, fmt.Errorf("encode the snapshot: %w", err)
	}
	return answerWith(history.ContentType, plain), nil
}

func answerWith(contentType string, plain []byte) *answer {
	var gzipped bytes.Buffer
	zipper := gzip.NewWriter(&gzipped)
	_, _ = zipper.Write(plain) // a Buffer never fails
	_ = zipper.Close()
	sum := sha256.Sum256(plain)
	return &answer{contentType: contentType, plain: plain, gzipped: gzipped.Bytes(), etag: fmt.Sprintf(`W/"%x"`, sum[:16])}
}

func (a *answer) send(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("ETag", a.etag)
	header.Set("Cache-Control", "no-cache")
	header.Set("Vary", "Origin, Accept-Encoding") // on one line, since some caches read no second
	switch {
	case holdsETag(r.Header, a.etag):
		w.WriteHeader(http.StatusNotModified)
	case prefersGzip(r.Header):
		header.Set("Content-Encoding", "gzip")
		sendBody(w, http.StatusOK, a.contentType, a.gzipped)
	default:
		sendBody(w, http.StatusOK, a.contentType, a.plain)
	}
}

// holdsETag is the weak comparison that RFC 9110 prescribes for If-None-Match.
func holdsETag(header http.Header, etag string) bool {
	for _, held := range listItems(header, "If-None-Match") {
		if held == "*" || strings.TrimPrefix(held, "W/") == strings.TrimPrefix(etag, "W/") {
			return true
		}
	}
	return false
}

// prefersGzip tells whether Accept-Encoding allows gzip, and ranks it no lower than no encoding.
func prefersGzip(header http.Header) bool {
	weights := map[string]float64{}
	for _, item := range listItems(header, "Accept-Encoding") {
		coding, parameter, _ := strings.Cut(strings.ToLower(item), ";")
		weight := 1.0
		if q, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
			weight, _ = strconv.ParseFloat(q, 64) // 0 if unreadable, and every client reads the plain body
		}
		weights[strings.TrimSpace(coding)] = weight
	}
	weightOf := func(codings ...string) float64 {
		for _, coding := range codings {
			if weight, ok := weights[coding]; ok {
				return weight
			}
		}
		return weights["*"]
	}
	zipped := weightOf("gzip", "x-gzip")
	return zipped > 0 && zipped >= weightOf("identity")
}

// listItems returns the items of a comma-separated header, over all of its lines.
func listItems(header http.Header, name string) []string {
	var items []string
	for _, line := range header.Values(name) {
		for item := range strings.SplitSeq(line, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}
