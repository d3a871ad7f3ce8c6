package web

import (
	"io"
	"net"
	"slices"
)

const partBytes = 1 << 20

// buffer collects bytes in parts of about partBytes. A bytes.Buffer doubles as it grows, and so takes up to three times the memory.
type buffer struct {
	parts [][]byte
	size  int
	limit int // if it is set, a larger size is still counted, but parts is then nil
}

func (b *buffer) Write(p []byte) (int, error) {
	last := len(b.parts) - 1
	b.size += len(p)
	switch {
	case b.limit > 0 && b.size > b.limit:
		b.parts = nil
	case last < 0:
		b.parts = [][]byte{slices.Clone(p)}
	case b.size > partBytes && len(b.parts[last])+len(p) > cap(b.parts[last]):
		b.parts = append(b.parts, append(make([]byte, 0, partBytes), p...))
	default:
		b.parts[last] = append(b.parts[last], p...)
	}
	return len(p), nil
}

func (b *buffer) reader() io.Reader {
	return new(net.Buffers(slices.Clone(b.parts))) // Reading uses up the list.
}
