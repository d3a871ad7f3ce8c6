package timeline

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

const (
	// chunkBytes is the size at which a chunk is full. A round rewrites only the last chunks of a row, however long its past is.
	chunkBytes = 1000
	// dayBytes is the size from which a chunk ends at midnight, so that the totals of a busy day need no other.
	dayBytes = 128
	kindBits = 3
)

// chunk is some spans in about five bytes each, since a thousand rows with errors in every minute have millions.
// Each span, and each gap between two, is two varints: its length with its kind, and its loss.
type chunk struct {
	Period
	data []byte
}

func (c chunk) spans(yield func(Span) bool) {
	at := c.From
	for rest := c.data; len(rest) > 0; {
		head, headSize := binary.Uvarint(rest)
		loss, lossSize := binary.Uvarint(rest[headSize:])
		rest = rest[headSize+lossSize:]
		s := Span{
			Period: Period{at, at + int64(head>>kindBits)},
			Kind:   Kind(head & (1<<kindBits - 1)),
			Loss:   Loss(loss),
		}
		at = s.To
		if s.Kind != noData && !yield(s) {
			return
		}
	}
}

func (c chunk) isFull() bool {
	endsDay := c.To%snapshot.DaySecs == 0
	return len(c.data) >= chunkBytes || endsDay && len(c.data) >= dayBytes
}

func (c *chunk) write(s Span) {
	c.data = binary.AppendUvarint(c.data, uint64(s.Secs())<<kindBits|uint64(s.Kind))
	c.data = binary.AppendUvarint(c.data, uint64(s.Loss))
	c.To = s.To
}

// builder makes a timeline of spans that come in order. It joins those that touch and are alike.
type builder struct {
	full    []chunk
	filling chunk
	last    Span // not written yet, since the next may lengthen it
}

func (b *builder) addAll(spans iter.Seq[Span]) {
	for s := range spans {
		b.add(s)
	}
}

func (b *builder) add(s Span) {
	isAlike := s.Kind == b.last.Kind && s.Loss == b.last.Loss
	switch {
	case s.Secs() <= 0:
	case isAlike && s.From == b.last.To:
		b.last.To = s.To
	default:
		b.writeLast()
		b.last = s
	}
}

func (b *builder) writeLast() {
	switch {
	case b.last.Kind == noData:
		return
	case len(b.filling.data) == 0:
		b.filling.From = b.last.From
	case b.filling.To < b.last.From:
		b.filling.write(Span{Period: Period{b.filling.To, b.last.From}})
	}
	b.filling.write(b.last)
	if b.filling.isFull() {
		b.closeChunk()
	}
}

func (b *builder) closeChunk() {
	if len(b.filling.data) > 0 {
		b.full = append(b.full, chunk{b.filling.Period, slices.Clone(b.filling.data)})
		b.filling.data = b.filling.data[:0]
	}
}

// timeline returns what has been added. The builder must not be used again.
func (b *builder) timeline() Timeline {
	b.writeLast()
	b.closeChunk()
	return Timeline{b.full}
}
