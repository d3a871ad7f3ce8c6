package web

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// unzip unpacks a reply, whose length must be as it says.
func unzip(t *testing.T, reply *httptest.ResponseRecorder) {
	length := reply.Header().Get("Content-Length")
	if length != "" && length != strconv.Itoa(reply.Body.Len()) {
		t.Errorf("%d bytes are said to be %s", reply.Body.Len(), length)
	}
	reply.Header().Del("Content-Length")
	unzipper, err := gzip.NewReader(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body = &bytes.Buffer{}
	_, err = reply.Body.ReadFrom(unzipper)
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWrittenResponseIsServedLikeAWholeOne(t *testing.T) {
	// The noise spreads the gzip form over several parts.
	largest := make([]byte, maxPlainBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(largest[:5*partBytes/2])
	for _, size := range []int{0, 100, 3 * partBytes, maxPlainBytes + 1} {
		body := largest[:size]
		whole := NewResponse(JSON, body)
		written, err := new(Packer).Pack(JSON, func(w io.Writer) (err error) {
			for part := range slices.Chunk(body, 5000) {
				_, err = w.Write(part)
			}
			return err
		})
		if err != nil || size > maxPlainBytes && written.plain.parts != nil {
			t.Fatalf("%d bytes: %v, and %d parts are kept without gzip", size, err, len(written.plain.parts))
		}
		for _, encoding := range []string{"identity", "gzip", "identity"} {
			got := httptest.NewRecorder()
			want := httptest.NewRecorder()
			r := httptest.NewRequest(http.MethodGet, "/", nil)
			r.Header.Set("Accept-Encoding", encoding)
			written.ServeHTTP(got, r)
			whole.ServeHTTP(want, r)
			if encoding == "gzip" { // The two have compressors of their own.
				unzip(t, got)
				unzip(t, want)
			}
			if diff := cmp.Diff(want.Header(), got.Header()); diff != "" || !bytes.Equal(got.Body.Bytes(), want.Body.Bytes()) {
				t.Errorf("%d bytes as %s: got %d bytes, want %d\n%s", size, encoding, got.Body.Len(), want.Body.Len(), diff)
			}
		}
	}
}
