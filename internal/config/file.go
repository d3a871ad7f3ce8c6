package config

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cluster-health/cluster-health/internal/secretfile"
)

// MaxFileBytes is the largest file of groups or notices, and the largest logo.
const MaxFileBytes = 1 << 20

// readFile returns a file of some kind that holds no secret, so that its error may repeat the path.
func readFile(path, kind string) ([]byte, error) {
	data, err := secretfile.ReadAtMost(path, MaxFileBytes)
	switch {
	case errors.Is(err, secretfile.ErrTooLarge):
		return nil, badValue([]byte(path), "is over the limit of 1 MiB; check the path, or make the file smaller")
	case err != nil:
		return nil, badValue([]byte(path), fmt.Sprintf("cannot be read (%v); give the path of a readable %s file", err, kind))
	}
	return data, nil
}

// decodeText returns valid UTF-8 with no byte order mark. isDamaged means that a byte has become U+FFFD.
func decodeText(data []byte) (text string, isDamaged bool, err error) {
	data = DecodeBOM(data)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", false, errors.New("the file has zero bytes, as UTF-16 with no byte order mark has; save it as UTF-8")
	}
	return string(bytes.Runes(data)), !utf8.Valid(data), nil
}

// DecodeBOM returns a file that starts with a byte order mark as UTF-8 without one, and any other as it is.
func DecodeBOM(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it cannot read, and so never fails.
	return data
}
