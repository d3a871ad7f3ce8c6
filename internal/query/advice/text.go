package advice

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// The advice here is worked out from a query's text, because QUERY_SYNTAX_CHECK may forbid parsing it.

var groupingOrLiteral = regexp.MustCompile(syntax.Literals + `|(?i)\bby\s*\(\s*(\w+)\s*\)`)

// ForNoLabel says what to do about a query that has given a series with no label.
func ForNoLabel(text string) string {
	if label := namingLabel(text); label != "" {
		return fmt.Sprintf(`if only stray samples lack the label, leave them out with %s!="" in each selector; `+
			`otherwise the label in by (...) is probably absent from the data, so name one that it has; "or vector(0)" gives such a series too`, label)
	}
	return `group it by a label that the data has, as in: avg by (instance) (...); "or vector(0)" gives such a series too`
}

// namingLabel returns the label of the data that a query's rows are named by, directly or through a label_replace, or "".
func namingLabel(text string) string {
	for _, match := range groupingOrLiteral.FindAllStringSubmatch(text, -1) {
		if label := match[1]; label != "" {
			source := regexp.MustCompile(`"` + label + `"\s*,\s*"[^"]*\$[^"]*"\s*,\s*"(\w+)"`).FindStringSubmatch(text)
			if source != nil {
				return source[1]
			}
			return label
		}
	}
	return ""
}

// WithoutSecrets wraps a query so that the URLs in its one label lose their logins and secret parameters.
// The result is one printable line. If the query itself holds such a secret, it has the word QUERY in its place.
func WithoutSecrets(text, label string) string {
	text = oneLine(text)
	if safetext.MaskSecrets(text) != text {
		text = "QUERY"
	}
	return fmt.Sprintf(`avg by (%s) (label_replace(%s, %[1]q, %[3]q, %q, %q))`, freeLabel(label), text, safetext.StripTemplate, label, safetext.StripPattern)
}

var spaceOrLiteral = regexp.MustCompile(`(?:\s|#[^\n]*)+|` + syntax.Literals)

// oneLine returns a query without its comments and line breaks.
func oneLine(text string) string {
	return safetext.Printable(strings.TrimSpace(spaceOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		if strings.TrimLeft(match, "# \t\r\n\f") != match {
			return " "
		}
		return match
	})))
}
