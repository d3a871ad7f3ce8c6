// Package ids makes the ids in the status page's feed and API. Subscribers keep them,
// so the same parts must give the same id on every replica and in every release.
package ids

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// ID is a hash of what it stands for.
type ID [16]byte

// Of returns the id of a thing with the given parts. The first should say what kind of thing it is.
func Of(parts ...string) ID {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return ID(hash.Sum(nil))
}

// Short writes the id as 16 hexadecimal digits.
func (id ID) Short() string { return hex.EncodeToString(id[:8]) }

// URN writes the id as a UUID of version 8, the one for custom hashes.
func (id ID) URN() string {
	return fmt.Sprintf("urn:uuid:%x-%x-%02x%02x-%02x%02x-%x", id[:4], id[4:6], id[6]&0x0f|0x80, id[7], id[8]&0x3f|0x80, id[9], id[10:])
}
