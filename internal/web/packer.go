package web

import (
	"crypto/sha256"
	"errors"
	"io"
	"sync"

	// This takes under half the time of the standard library's, which was most of the cost of a page, for bodies a tenth larger.
	"github.com/klauspost/compress/gzip"
)

const maxPlainBytes = 8 << 20

// Packer prepares responses. It keeps the tables of its compressors, which are larger than most bodies.
// Its zero value is ready, and it is safe for concurrent use.
type Packer struct{ zippers sync.Pool }

// Pack prepares the body that write produces. One of over maxPlainBytes is only ever held in its gzip form,
// and is unpacked for each client that cannot take that.
func (p *Packer) Pack(contentType string, write func(io.Writer) error) (*Response, error) {
	zipper, isReused := p.zippers.Get().(*gzip.Writer)
	if !isReused {
		zipper = gzip.NewWriter(nil)
	}
	defer p.zippers.Put(zipper)
	plain := buffer{limit: maxPlainBytes}
	gzipped := buffer{}
	hash := sha256.New()
	zipper.Reset(&gzipped)
	err := write(io.MultiWriter(&plain, zipper, hash))
	err = errors.Join(err, zipper.Close())
	if err != nil {
		return nil, err
	}
	return newResponse(contentType, plain, gzipped, hash.Sum(nil)), nil
}
