// Package advice finds what is likely wrong with an operator's query, and works out a query that is right.
//
// Each rule knows one kind of mistake, and how to mend it. Check applies the rules until none finds anything,
// so the query that it offers draws no warning itself.
package advice

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Query is a group's daily query.
type Query struct {
	Text   string
	Header string // names the row of a query that has no label
	// NeedsShortening means that the status page takes the group's states and outages from this query.
	NeedsShortening bool
}

// Review is what is known about a query without the store.
type Review struct {
	Warnings      []string
	Try           string // a query to paste in its place, or "" if it needs none or none follows from it
	IsShortenable bool   // see query.CheckShortenable
}

// Check reviews a query of at most query.MaxBytes. The error is for one that cannot work; the report may then still have a Try.
func Check(q Query) (review Review, err error) {
	expr, err := query.Parse(q.Text)
	if err != nil {
		if !errors.Is(err, query.ErrSlowParse) {
			expr, _ = query.Parse(withoutPasteMarks(q.Text))
		}
		if expr != nil {
			_, review.Try, _ = q.mend(expr)
		}
		return review, err
	}
	warnings, try, _ := q.mend(expr)
	reason := query.CheckShortenable(expr)
	if reason != nil && q.NeedsShortening {
		warnings = append(warnings, HistoryAlone(reason, try != ""))
	}
	if len(warnings) == 0 {
		try = ""
	}
	return Review{Warnings: warnings, Try: try, IsShortenable: reason == nil}, nil
}

// CheckCurrent reviews a query that stands for one window, and not for a day.
func CheckCurrent(text string, window time.Duration) (Review, error) {
	expr, err := query.Parse(text)
	if err != nil {
		return Review{}, err
	}
	warnings := []string{Query{}.oneLabel(expr).problem, windowWarning(expr, window), noVariables(expr).problem}
	return Review{Warnings: slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })}, nil
}

// HistoryAlone is the warning for a query that the status page cannot shorten.
func HistoryAlone(reason error, hasTry bool) string {
	warning := fmt.Sprintf("the status page shows history alone, as the query does not hold for a part of a day: %v", reason)
	if hasTry {
		return warning
	}
	return warning + `; start from a recipe in docs/recipes.md, or give the group a "current" query`
}

// WithTry adds a query to paste to a message, on a line of its own.
func WithTry(message, try string) string {
	if try == "" {
		return message
	}
	return message + "\n" + TryPrefix + try
}

// LastWithTry returns the warnings about one query, the last of them WithTry.
func LastWithTry(warnings []string, try string) []string {
	if last := len(warnings) - 1; last >= 0 {
		return append(slices.Clone(warnings[:last]), WithTry(warnings[last], try))
	}
	return nil
}

// TryPrefix starts the line that holds a query to paste.
const TryPrefix = "try: "

// finding is what a rule says about a query. Its zero value means that the rule has nothing against it.
type finding struct {
	problem string
	mended  syntax.Expr // nil if no right query follows from this one
}

// rules returns the rules in the order in which they apply. Each may rely on those before it.
func (q Query) rules() []func(syntax.Expr) finding {
	return []func(syntax.Expr) finding{
		// What the query reads
		noLongAverages, alertsHaveRows, noPercent, noConstantFallback, increaseNotOffset, readsGrowthOfCounters, readsValues, sumsBeforeDividing,
		// For which time
		readsOneDay, readsItsOwnDay, noBestOfDay, increaseNotRate,
		// What it makes of that
		noPaddedDivisor, noSeriesFilter, noValueFilter, dividesByAll, measuresSuccess, errorsMayBeMissing,
		// How it names its rows
		infoOutlastsOutages, noVariables, q.oneLabel,
	}
}

// mend returns the problems of a query, and a query without them, or "" if none follows. last is as far as it has got.
func (q Query) mend(expr syntax.Expr) (problems []string, try string, last syntax.Expr) {
	const mostSteps = 30 // A rule may need a second step, but none should undo another's work.
	isOnlyForPage := false
	for range mostSteps {
		text := syntax.Print(expr)
		if len(text) > query.MaxBytes {
			break
		}
		found := q.firstFinding(expr)
		if found.problem == "" {
			if query.CheckShortenable(expr) == nil {
				return problems, printable(text), expr
			}
			found.mended = shortenable(expr)
			if found.mended == nil && !q.NeedsShortening {
				return problems, printable(text), expr
			}
			isOnlyForPage = true
		}
		if !isOnlyForPage && !slices.Contains(problems, found.problem) {
			problems = append(problems, found.problem)
		}
		if found.mended == nil {
			break
		}
		expr = found.mended
	}
	return problems, "", expr
}

func (q Query) firstFinding(expr syntax.Expr) finding {
	for _, rule := range q.rules() {
		if found := rule(expr); found.problem != "" {
			return found
		}
	}
	return finding{}
}

// printable returns a query's text, or "" if it holds a secret, or would be refused.
func printable(text string) string {
	if _, err := query.Parse(text); err != nil || safetext.MaskSecrets(text) != text {
		return ""
	}
	return safetext.Printable(text)
}
