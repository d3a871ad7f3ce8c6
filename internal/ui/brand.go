package ui

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"html/template"
	"strings"
)

// Brand is what makes a page the operator's own. Its zero value adds nothing.
type Brand struct {
	Logo     []byte // served at LogoPath
	LogoType string
	CSS      string // follows our own style
	Links    []Link
}

// InlineLogo returns the logo as an address that holds it, for a page that stands alone.
func (b Brand) InlineLogo() template.URL {
	mediaType, _, _ := strings.Cut(b.LogoType, ";")
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(b.Logo))
}

// LogoPath is where a page finds its logo.
const LogoPath = "/logo"

// Link is a link at the top of a page.
type Link struct{ Text, URL string }

// style returns the page's whole style, as a browser will read it from a style element. It must be the same
// to the byte, or its hash in the security policy would not match, and it must not end that element.
func (b Brand) style() string {
	own := style()
	if b.Logo != nil {
		own += fmt.Sprintf("/* logo %x */\n", crc32.ChecksumIEEE(b.Logo)) // An open page loads anew when its style changes.
	}
	return own + strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd", "</", `<\/`).Replace(b.CSS)
}
