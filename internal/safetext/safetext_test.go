package safetext

import (
	"strings"
	"testing"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"büro 🚨 <b>":         "büro 🚨 <b>",
		"\x1b[2Jred":         `\u001b[2Jred`,
		"a\r\nb\tc\x00\x7f":  `a\u000d\u000ab\u0009c\u0000\u007f`,
		"\u009b31m":          `\u009b31m`,
		"a\u202eb\u2028c":    `a\u202eb\u2028c`,
		"bad \x9b\xff bytes": "bad \ufffd\ufffd bytes",
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestExcerptKeepsSubjectAndCause(t *testing.T) {
	got := Excerpt("cannot run\n\t" + strings.Repeat("é ", 5000) + "too many points\a")
	if !strings.HasPrefix(got, "cannot run é") || !strings.HasSuffix(got, `too many points\u0007`) || len([]rune(got)) > 510 {
		t.Errorf("Excerpt = %q", got)
	}
}

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"6\u00a00":               `"6\u00a00"`,
		"\x1b]0;x\u202e":         `"\x1b]0;x\u202e"`,
		strings.Repeat("ü", 300): `"` + strings.Repeat("ü", 100) + `…"`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%q) = %s, want %s", text, got, want)
		}
	}
}
