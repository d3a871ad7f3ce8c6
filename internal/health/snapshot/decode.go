package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Decode is the inverse of Encode. It refuses data of any other shape.
func Decode(data []byte) (Snapshot, error) {
	in := bytes.NewReader(data)
	dec := msgpack.NewDecoder(in)
	var s Snapshot
	err := expectArray(dec, 2)
	if err == nil {
		s.Start, err = dec.DecodeInt64()
	}
	if err == nil {
		s.Groups, err = decodeEach(dec, decodeGroup)
	}
	if err == nil {
		err = s.checkRowLengths()
	}
	if err == nil && in.Len() > 0 {
		err = errors.New("more data follows the snapshot")
	}
	if err != nil {
		return Snapshot{}, err
	}
	return s, nil
}

func (s Snapshot) checkRowLengths() error {
	days := 0
	for _, group := range s.Groups {
		for _, row := range group.Rows {
			if days == 0 {
				days = row.Values.Len()
			}
			if days == 0 || row.Values.Len() != days {
				return errors.New("the rows do not all cover the same days")
			}
		}
	}
	return nil
}

func decodeGroup(dec *msgpack.Decoder) (group Group, err error) {
	err = expectArray(dec, 3)
	if err != nil {
		return group, err
	}
	group.Header, err = dec.DecodeString()
	if err != nil {
		return group, err
	}
	names, err := decodeEach(dec, (*msgpack.Decoder).DecodeString)
	if err != nil {
		return group, err
	}
	err = expectArray(dec, len(names))
	if err != nil {
		return group, err
	}
	for _, name := range names {
		values, err := decodeEach(dec, decodeValue)
		if err != nil {
			return group, err
		}
		group.Rows = append(group.Rows, Row{Name: name, Values: ValuesOf(values...)})
	}
	return group, nil
}

func decodeValue(dec *msgpack.Decoder) (float64, error) {
	if code, err := dec.PeekCode(); err == nil && code == msgpcode.Nil {
		return math.NaN(), dec.DecodeNil()
	}
	return dec.DecodeFloat64()
}

func expectArray(dec *msgpack.Decoder, want int) error {
	got, err := dec.DecodeArrayLen()
	if err == nil && got != want {
		return fmt.Errorf("an array of %d items is missing", want)
	}
	return err
}

// decodeEach reads an array. It grows the result as items arrive, so a false length cannot make it allocate much.
func decodeEach[T any](dec *msgpack.Decoder, decode func(*msgpack.Decoder) (T, error)) ([]T, error) {
	count, err := dec.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	if count < 0 {
		return nil, errors.New("found nil in place of an array")
	}
	var items []T
	for range count {
		item, err := decode(dec)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
