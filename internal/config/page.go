package config

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// maxCSSBytes leaves most of the page's size to its rows, since the style is a part of the page.
const maxCSSBytes = 64 << 10

// Page holds the settings of the status page.
type Page struct {
	Title        string
	URL          string // its public address, or empty
	Days         int
	Refresh      time.Duration
	Brand        ui.Brand
	Locale       locale.Locale
	HidesReports bool
}

// loadPage returns the settings of the status page, or nil if it is off.
func loadPage(s settings, found *findings) *Page {
	if !s.StatusPage {
		return nil
	}
	page := &Page{
		Title:        strings.ToValidUTF8(s.PageTitle, "\ufffd"),
		URL:          string(s.PageURL),
		Days:         int(cmp.Or(s.PageDays, s.Days)),
		Refresh:      seconds(s.StatusRefresh),
		Brand:        ui.Brand{Links: s.PageLinks},
		Locale:       s.PageLanguage.Locale,
		HidesReports: !bool(s.PageReports),
	}
	var err error
	if s.PageLogoFile != "" {
		page.Brand.Logo, page.Brand.LogoType, err = readLogo(s.PageLogoFile)
		if err != nil {
			found.fault("PAGE_LOGO_FILE", err)
		}
	}
	if s.PageCSSFile != "" {
		page.Brand.CSS = loadCSS(s.PageCSSFile, found)
	}
	return page
}

// requireFor adds a fault to the variable that turns a feature on, unless there is a page with a database, and some others are set.
func requireFor(variable, feature string, s settings, variables map[string]string, found *findings, others ...string) {
	var missing []string
	if !s.StatusPage {
		missing = append(missing, "STATUS_PAGE=true")
	}
	for _, name := range append([]string{"DATABASE"}, others...) {
		if variables[name] == "" {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		found.fault(variable, fmt.Errorf("%s also needs %s; set that, or unset this", feature, strings.Join(missing, " and ")))
	}
}

func readLogo(path string) (image []byte, mediaType string, err error) {
	image, err = readFile(path, "image")
	if err != nil {
		return nil, "", err
	}
	mediaType = http.DetectContentType(image)
	if strings.HasPrefix(mediaType, "image/") {
		return image, mediaType, nil
	}
	// Only the name of the root matters here, so the text may be in any encoding, and use entities of its own.
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(image, nil)))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var root struct{ XMLName xml.Name }
	err = decoder.Decode(&root)
	isSVG := root.XMLName.Local == "svg" && root.XMLName.Space != ""
	if err != nil || !isSVG {
		return nil, "", badValue([]byte(path), `is no image that browsers show; save it as PNG, JPEG, GIF, WebP, or SVG in UTF-8 with xmlns="http://www.w3.org/2000/svg"`)
	}
	return image, web.SVG, nil
}

var loadsMore = regexp.MustCompile(`(?i)@import|@font-face|url\(\s*['"]?(https?:)?//`)

func loadCSS(path string, found *findings) string {
	const variable = "PAGE_CSS_FILE"
	data, err := readFile(path, "CSS")
	if err != nil {
		found.fault(variable, err)
		return ""
	}
	css, isDamaged, err := decodeText(data)
	switch {
	case err != nil:
		found.fault(variable, err)
	case len(css) > maxCSSBytes:
		found.fault(variable, badValue([]byte(path), "is over the limit of 64 KiB; keep only the rules that change the page"))
	case isDamaged:
		found.warn(variable, "the file has a byte that is not UTF-8, which is read as U+FFFD; save it as UTF-8")
	case loadsMore.MatchString(css):
		found.warn(variable, "the page loads no fonts, no further styles and nothing from other hosts, so browsers will ignore the rule with "+
			safetext.Quote(loadsMore.FindString(css))+"; remove it, or give an image as a data: URL")
	}
	return css
}

// language is that of the status page.
type language struct{ locale.Locale }

func (l *language) UnmarshalText(text []byte) (err error) {
	l.Locale, err = locale.Load(strings.ToLower(string(text)))
	if err != nil {
		return badValue(text, err.Error())
	}
	return nil
}

// pageURL is the public address of the status page.
type pageURL string

func (p *pageURL) UnmarshalText(text []byte) error {
	u, ok := parseHTTPURL(string(text))
	if !ok || u.User != nil || bytes.ContainsAny(text, "?#") {
		return errors.New("not the address of a page; write one such as https://status.example.com/, with no login, ? or #")
	}
	*p = pageURL(u.String())
	return nil
}

// links is a JSON object of text to URL, in the order written.
type links []ui.Link

func (l *links) UnmarshalText(text []byte) error {
	members, err := parseMembers(text, `{"Support": "https://example.com/support"}`)
	if err != nil {
		return err
	}
	for _, member := range members {
		address, _ := jsonText(member.value) // Any other value is no link either.
		link := ui.Link{Text: strings.TrimSpace(member.key), URL: strings.TrimSpace(address)}
		if link.Text == "" {
			return errors.New("a link has no text; give it one as its key")
		}
		if fault := linkFault(link.URL); fault != "" {
			return fmt.Errorf("the link %s %s", safetext.Quote(link.Text), fault)
		}
		*l = append(*l, link)
	}
	return nil
}

// linkFault says why the page may not link to an address, or returns "".
func linkFault(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil || !notices.IsSafeLink(address) || u.Host+u.Opaque == "":
		return "is not an http, https or mailto address; write one such as https://example.com/docs"
	case u.User != nil:
		return "has a user name or password, which the page would publish; remove it"
	}
	return ""
}
