package format

import (
	"regexp"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// formulaStart finds what would begin a formula. In many countries, a spreadsheet also starts a cell at a semicolon.
var formulaStart = regexp.MustCompile(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)

// Cell keeps a spreadsheet from running a text as a formula.
func Cell(text string) string {
	return formulaStart.ReplaceAllString(safetext.Printable(text), "$1'$2")
}
