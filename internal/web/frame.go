package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the frame, the style and the script
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// The style and the script are inlined in each page. A page is then complete after one request,
// and replicas of two versions cannot serve parts that do not fit together.
var (
	//go:embed assets/frame.html
	frameHTML string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

// Frame is the data of what every page has around its content. Embed it in the data given to RenderPage.
type Frame struct {
	Title   string
	Refresh time.Duration // how often the page updates itself in the browser
	State   status.State  // colours the icon of the tab
	Brand   Brand
}

// Style returns the content of the page's style element.
func (f Frame) Style() template.CSS { return template.CSS(f.Brand.style()) }

// RenderPage renders a page inside the frame. Its content is a template that defines "head", "links" and "main",
// and that may call the given functions as well as the frame's own.
func RenderPage(content string, funcs template.FuncMap, data any) ([]byte, error) {
	page, err := template.New("").Funcs(template.FuncMap{
		"script":     func() template.JS { return template.JS(script) },
		"icon":       icon,
		"rfc3339":    format.RFC3339,
		"formatTime": format.Time,
	}).Funcs(funcs).Parse(frameHTML + content)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, data)
	return out.Bytes(), err
}

// SecurityPolicy returns the Content-Security-Policy of a page. It allows the page's own style and script, and no others.
// Only pages on the given origins may put it in a frame.
func SecurityPolicy(brand Brand, framers []string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(brand.style()) + "; script-src " + hash(script) +
		"; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors " + cmp.Or(strings.Join(framers, " "), "'none'")
}

// Colour returns the colour of a state in icons and badges. Each has enough contrast under white text.
func Colour(state status.State) string {
	return [...]string{status.Unknown: "#656d76", status.Operational: "#1a7f37", status.Maintenance: "#0b5fcc", status.Degraded: "#9a6700", status.Down: "#cf222e"}[state]
}

func icon(state status.State) template.URL {
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="7" fill="%s"/></svg>`, Colour(state))
	return template.URL("data:image/svg+xml," + strings.ReplaceAll(url.QueryEscape(svg), "+", "%20"))
}
