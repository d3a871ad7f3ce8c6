package snapshot

import (
	"bytes"
	"errors"
	"math"
	"unique"

	"github.com/vmihailenco/msgpack/v5"
)

// ContentType is the media type of an encoded snapshot.
const ContentType = "application/msgpack"

// Snapshot is the result of one successful refresh. Its strings are valid UTF-8.
type Snapshot struct {
	Start  int64 // when the oldest day begins, in Unix seconds
	Groups []Group
}

// Group is the rows of one query, in the store's order.
type Group struct {
	Header   string
	Position int // as in GroupID. It is not encoded, so Decode leaves it 0.
	Rows     []Row
}

// Row is a name and its value on each day.
type Row struct {
	Name   string
	Values Values

	interned unique.Handle[string] // keeps a long name shared; see namedRow
}

// RowCount returns the number of rows in all groups.
func (s Snapshot) RowCount() int {
	count := 0
	for _, group := range s.Groups {
		count += len(group.Rows)
	}
	return count
}

// Encode returns [start, [[header, names, values], ...]] in MessagePack.
// Equal snapshots give equal bytes.
func (s Snapshot) Encode() ([]byte, error) {
	var out bytes.Buffer
	out.Grow(s.maxEncodedSize()) // Growing step by step would leave as much garbage as output.
	enc := msgpack.NewEncoder(&out)
	err := errors.Join(enc.EncodeArrayLen(2), enc.EncodeInt(s.Start), encodeEach(enc, s.Groups, encodeGroup))
	return out.Bytes(), err
}

// maxEncodedSize returns the size of the encoding if every length took its longest form.
func (s Snapshot) maxEncodedSize() int {
	const (
		length = 5
		start  = 9
	)
	size := 2*length + start
	for _, group := range s.Groups {
		size += 4*length + len(group.Header)
		for _, row := range group.Rows {
			size += 2*length + len(row.Name) + row.Values.Len() // one byte marks each day as nil or as a float
			for range row.Values.WithData() {
				size += floatBytes
			}
		}
	}
	return size
}

func encodeGroup(enc *msgpack.Encoder, group Group) error {
	return errors.Join(
		enc.EncodeArrayLen(3),
		enc.EncodeString(group.Header),
		encodeEach(enc, group.Rows, func(enc *msgpack.Encoder, row Row) error { return enc.EncodeString(row.Name) }),
		encodeEach(enc, group.Rows, encodeValues),
	)
}

func encodeValues(enc *msgpack.Encoder, row Row) error {
	err := enc.EncodeArrayLen(row.Values.Len())
	for value := range row.Values.All() {
		switch {
		case err != nil:
			return err
		case math.IsNaN(value):
			err = enc.EncodeNil()
		default:
			err = enc.EncodeFloat64(value)
		}
	}
	return err
}

// encodeEach writes the items as an array. A nil slice becomes an empty array, where the library would write nil.
func encodeEach[T any](enc *msgpack.Encoder, items []T, encode func(*msgpack.Encoder, T) error) error {
	err := enc.EncodeArrayLen(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		err = encode(enc, items[i])
	}
	return err
}
