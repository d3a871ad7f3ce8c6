package lint

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Review is what is known about a query without the store.
type Review struct {
	Query    Query
	Findings []Finding
	Try      string // a query to paste in its place, or "" if it needs none or none follows from it
}

// Check reviews a daily query of at most query.MaxBytes. The error is for one that cannot work, which may still have a Try.
func Check(text, header string, needsShortening bool) (Review, error) {
	expr, err := query.Parse(text)
	if err != nil && !errors.Is(err, query.ErrSlowParse) {
		expr, _ = query.Parse(withoutPasteMarks(text))
	}
	if expr == nil {
		return Review{}, err
	}
	q := Query{Expr: expr, Header: header, NeedsShortening: needsShortening}
	if err != nil {
		return Review{Try: q.Fixed().ToPaste()}, err
	}
	review := Review{Query: q, Findings: q.Findings()}
	if len(review.Findings) > 0 {
		review.Try = q.Fixed().ToPaste()
	}
	return review, nil
}

// CheckCurrent reviews a query that stands for one window, and not for a day.
func CheckCurrent(text string, window time.Duration) (Review, error) {
	expr, err := query.Parse(text)
	if err != nil {
		return Review{}, err
	}
	return Review{Findings: Query{Expr: expr}.findings([]rule{
		{"one-label", oneLabel},
		{"not-the-window", notTheWindow(window)},
		{"grafana-variable", grafanaVariable},
	})}, nil
}

// TryPrefix starts the line that holds a query to paste.
const TryPrefix = "try: "

// WithTry adds a query to paste to a message, on a line of its own.
func WithTry(message, try string) string {
	if try == "" {
		return message
	}
	return message + "\n" + TryPrefix + try
}

var (
	windowOrLiteral = regexp.MustCompile(syntax.Literals + `|\[[^\]]*\]`)
	windowVariable  = regexp.MustCompile(`\$\w+|\$\{[\w:.]+\}`)
)

// withoutPasteMarks undoes what a dashboard or a web page leaves in a query: variables in windows, curly quotes and no-break spaces.
func withoutPasteMarks(text string) string {
	text = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ").Replace(text)
	return windowOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '[' {
			return match
		}
		return windowVariable.ReplaceAllString(match, "5m") // The rules then make it a day.
	})
}
