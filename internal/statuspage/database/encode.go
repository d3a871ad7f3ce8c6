package database

import (
	"bytes"
	"compress/gzip"
	"io"

	"github.com/vmihailenco/msgpack/v5"
)

// Days, notices and messages are stored as MessagePack in gzip, whose checksum finds damage that the database does not.
// The types in the files named *_format.go are that format. They stand apart from the page's own, so that those can change.

func encode(value any) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encoder := msgpack.NewEncoder(zipper)
	encoder.UseCompactInts(true)
	encoder.SetSortMapKeys(true)
	_ = encoder.Encode(value) // Neither fails for plain values and a buffer.
	_ = zipper.Close()
	return packed.Bytes()
}

func decode(data []byte, into any) error {
	unzipper, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	plain, err := io.ReadAll(unzipper)
	if err != nil {
		return err
	}
	return msgpack.Unmarshal(plain, into)
}
