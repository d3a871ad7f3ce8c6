package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed" // the template, the style and the script
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// The style and the script go into the page itself. So it is whole after one request,
// and replicas of two versions cannot serve parts that do not fit.
var (
	//go:embed assets/frame.html
	frameHTML string
	//go:embed assets/status.html
	statusHTML string
	//go:embed assets/nodes.html
	nodesHTML string
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

// SecurityPolicy is the Content-Security-Policy for every document. It allows our own style and script, and no other.
func SecurityPolicy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script) +
		"; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

// frame is what every page has around its content.
type frame struct {
	Site
	State status.State // for the icon of the tab
}

func renderHTML(content string, view any) ([]byte, error) {
	page, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"tone":   nodeTone,
		"icon":   icon, "stamp": format.RFC3339, "clock": format.Time, "percent": percent, "target": target,
		"length": format.Duration, "rounded": rounded, "count": format.Count,
	}).Parse(frameHTML + content)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, view)
	return out.Bytes(), err
}

func gzipSize(text []byte) int {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = zipper.Write(text) // a Buffer never fails
	_ = zipper.Close()
	return out.Len()
}

func icon(state status.State) template.URL {
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="7" fill="%s"/></svg>`, colour(state))
	return template.URL("data:image/svg+xml," + strings.ReplaceAll(url.QueryEscape(svg), "+", "%20"))
}
