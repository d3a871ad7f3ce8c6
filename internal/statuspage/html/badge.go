package html

import (
	"encoding/xml"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// badgeFormat is the SVG of a badge: a dark box for the label, and a coloured one for the message.
const badgeFormat = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s"><title>%[2]s</title>` +
	`<clipPath id="c"><rect width="%[1]d" height="20" rx="4"/></clipPath>` +
	`<g clip-path="url(#c)"><rect width="%[1]d" height="20" fill="%[3]s"/><rect width="%[4]d" height="20" fill="#30363d"/></g>` +
	`<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">%[5]s</g></svg>`

const (
	badgePadding  = 7
	maxBadgeLabel = 40
)

// DrawBadge draws the availability, coloured by state. Any state but operational is also written out.
func (s Site) DrawBadge(label string, state status.State, summary status.Summary) []byte {
	label = safetext.Printable(label)
	message := s.percent(summary.Totals.Availability())
	if summary.LongestSecs > 0 {
		message += " " + s.over(summary.LongestSecs)
	} else if state == status.Operational {
		state = status.Unknown // No data is never green.
	}
	title := label + ": " + state.Word(s.Locale) + ", " + message
	if state != status.Operational {
		message = state.Word(s.Locale) + " · " + message
	}
	runes := []rune(label)
	if len(runes) > maxBadgeLabel {
		label = string(runes[:maxBadgeLabel-1]) + "…"
	}
	// textLength fits each text to its box, whatever font the reader has.
	text := func(x int, content string) string {
		return fmt.Sprintf(`<text x="%d" y="14" textLength="%d" lengthAdjust="spacingAndGlyphs">%s</text>`, x+badgePadding, textWidth(content), escapeXML(content))
	}
	left := textWidth(label) + 2*badgePadding
	right := textWidth(message) + 2*badgePadding
	texts := text(0, label) + text(left, message)
	return fmt.Appendf(nil, badgeFormat, left+right, escapeXML(title), ui.Colour(state.String()), left, texts)
}

// textWidth estimates the width of a text in pixels, in Verdana at 11 px.
func textWidth(text string) (pixels int) {
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth, strings.ContainsRune("mwMW%@…", r):
			pixels += 11
		case strings.ContainsRune("fijlrtI .,:;'|!-/()·", r):
			pixels += 4
		default:
			pixels += 7
		}
	}
	return pixels
}

func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder never fails
	return out.String()
}
