// Package cli holds the commands that an operator runs once: init, check, report, notice, import and the others, and below it show.
// Their flags and exit codes are in cmd/cluster-health-api.
package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/cluster-health/cluster-health/internal/config"
)

func printWarnings[W string | config.Warning](out io.Writer, indent string, warnings []W) {
	for _, warning := range warnings {
		printMessage(out, indent, fmt.Sprint("warning: ", warning))
	}
}

// printMessage prints a message, with any further lines indented below its first.
func printMessage(out io.Writer, indent, message string) {
	fmt.Fprintln(out, indent+strings.ReplaceAll(message, "\n", "\n  "+indent))
}
