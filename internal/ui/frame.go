// Package ui holds what the HTML pages of all products share: their frame, style and script.
package ui

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
)

// The style and the script are inlined in each page. A page is then complete after one request,
// and replicas of two versions cannot serve parts that do not fit together.
//
//go:embed assets
var assets embed.FS

func style() string { return joinAssets("page.css", "detail.css", "report.css") }

func script() string {
	return joinAssets("page.js", "days.js", "table.js", "place.js", "refresh.js", "filter.js")
}

func joinAssets(names ...string) string {
	var all []byte
	for _, name := range names {
		text, _ := assets.ReadFile("assets/" + name) // it is embedded
		all = append(all, text...)
	}
	return string(all)
}

// Frame is the data of what every page has around its content. Embed it in the data given to a template from ParsePage.
type Frame struct {
	Title   string
	Subject string        // what this page is about, unless it is the front page
	Home    string        // the address of the front page, unless this is it
	Refresh time.Duration // how often the page updates itself in the browser. With 0 it has no script.
	State   string        // colours the icon of the tab, as Colour does
	Brand   Brand
}

// Style returns the content of the page's style element.
func (f Frame) Style() template.CSS { return template.CSS(f.Brand.style()) }

// ParsePage returns the template of a page inside the frame. Its files define "head", "links" and "main", and may define "header" and "footer".
// They may call the given functions as well as the frame's own.
func ParsePage(l locale.Locale, funcs template.FuncMap, files fs.FS, names ...string) (*template.Template, error) {
	code := template.JS(script())
	frame, err := template.New("frame.html").Funcs(template.FuncMap{
		"script": func() template.JS { return code },
		"icon":   icon,
	}).Funcs(words(l)).Funcs(funcs).ParseFS(assets, "assets/frame.html")
	if err != nil {
		return nil, err
	}
	return frame.ParseFS(files, names...)
}

// SecurityPolicy returns the Content-Security-Policy of a page. It allows the page's own style and script, and no others.
// Only pages on the given origins may put it in a frame.
func SecurityPolicy(brand Brand, framers []string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(brand.style()) + "; script-src " + hash(script()) +
		"; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors " + cmp.Or(strings.Join(framers, " "), "'none'")
}

// Colour returns the colour, in icons and badges, of a state by its class in the style. Each has enough contrast under white text.
func Colour(state string) string {
	switch state {
	case "operational":
		return "#1a7f37"
	case "maintenance":
		return "#0b5fcc"
	case "degraded":
		return "#9a6700"
	case "down":
		return "#cf222e"
	}
	return "#656d76"
}

func icon(state string) template.URL {
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="7" fill="%s"/></svg>`, Colour(state))
	return template.URL("data:image/svg+xml," + strings.ReplaceAll(url.QueryEscape(svg), "+", "%20"))
}
