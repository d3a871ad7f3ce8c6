// Package safetext makes text from users and upstreams fit for a terminal or a log.
package safetext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Printable writes each character that can move the cursor, start an escape
// sequence or reorder a line as \uXXXX, which is its JSON form too. A byte
// that is not UTF-8 becomes U+FFFD.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Excerpt returns text as one short printable line, after MaskSecrets. It cuts the middle,
// because a long error has its subject first and its cause last.
func Excerpt(text string) string {
	const (
		head = 150
		tail = 350
	)
	runes := []rune(strings.Join(strings.Fields(MaskSecrets(text)), " "))
	if len(runes) <= head+tail {
		return Printable(string(runes))
	}
	return Printable(string(runes[:head]) + " … " + string(runes[len(runes)-tail:]))
}

// Quote returns the start of a name or value as a Go string literal, so that odd spaces show. It applies MaskSecrets.
func Quote(text string) string {
	const most = 100
	text = MaskSecrets(text)
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return strconv.Quote(text)
}
