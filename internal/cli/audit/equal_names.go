package audit

import (
	"context"
	"fmt"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// equalNames finds two rows with one name.
func equalNames(_ context.Context, t *trial) *lint.Finding {
	seen := make(map[string]bool, len(t.rows))
	for _, row := range t.rows {
		if seen[row.Name] {
			return &lint.Finding{Message: fmt.Sprintf("rows have equal names, such as %s, so a reader cannot tell them apart; "+
				"group every part of the query by the same label, or split it into groups", safetext.Quote(row.Name))}
		}
		seen[row.Name] = true
	}
	return nil
}
