// Package subscribers says who may get mail, and reads and writes lists of them. Its errors never repeat an address.
package subscribers

import (
	"errors"
	"net/mail"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/idna"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// These bound the mail that a visitor can cause.
const (
	// ConfirmWithinSecs is how long a request waits to be confirmed. Its mailbox gets no other in that time.
	ConfirmWithinSecs = snapshot.DaySecs
	// MaxRequestsPerHour counts those of all addresses that have not been confirmed.
	MaxRequestsPerHour = 100
)

// Subscriber is an address, and what it wants to hear of.
type Subscriber struct {
	Address string           // as ParseAddress gives it
	Rows    []notices.Target // none for the whole page
	Since   int64
	Token   string // lets its holder unsubscribe
}

// plainAddress has no quotes, no ? to encode words with, no address of a host, and neither % nor !, with which a server can be told to pass a mail on.
var plainAddress = regexp.MustCompile(`^[\w.'+=&#$*/^{|}~-]{1,64}@([a-z0-9-]+\.)+[a-z][a-z0-9-]+$`)

// ParseAddress returns the one address in a text, with no name, in lower case and in ASCII.
func ParseAddress(text string) (_ string, ok bool) {
	const maxBytes = 254
	text = strings.Trim(text, " \t\r\n\u00a0\u200b\ufeff")
	parsed, err := mail.ParseAddress(strings.TrimPrefix(text, "mailto:"))
	if err != nil {
		return "", false
	}
	local, domain, _ := strings.Cut(parsed.Address, "@")
	domain, err = idna.Lookup.ToASCII(domain)
	address := local + "@" + domain
	isPlain := err == nil && len(address) <= maxBytes && plainAddress.MatchString(address)
	return strings.ToLower(address), isPlain
}

// Mailbox returns a hash that is the same for the spellings which commonly reach one person: with any +tag, and any dots.
func (s Subscriber) Mailbox() string {
	local, domain, _ := strings.Cut(s.Address, "@")
	local, _, _ = strings.Cut(local, "+")
	return ids.Of("mailbox", strings.ReplaceAll(local, ".", ""), domain).Short()
}

// writtenRow is a row or a group in an export, and in the database.
type writtenRow struct {
	Group string `json:"group"`
	Name  string `json:"name,omitzero"`
}

// FormatRows writes rows as JSON, and none as an empty text.
func FormatRows(rows []notices.Target) string {
	if len(rows) == 0 {
		return ""
	}
	var written []writtenRow
	for _, row := range rows {
		written = append(written, writtenRow(row))
	}
	text, _ := json.Marshal(written) // Headers and names are valid UTF-8.
	return string(text)
}

// ParseRows reads what FormatRows writes.
func ParseRows(text string) (rows []notices.Target, err error) {
	if text == "" {
		return nil, nil
	}
	var written []writtenRow
	err = json.Unmarshal([]byte(text), &written, json.RejectUnknownMembers(true))
	if err != nil {
		return nil, errors.New(`its rows cannot be read; write them as [{"group": "Services", "name": "api"}], or leave them empty for the whole page`)
	}
	for _, row := range written {
		rows = append(rows, notices.Target(row))
	}
	return rows, nil
}
