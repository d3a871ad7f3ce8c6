package audit

import (
	"context"
	"errors"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// straySamples finds a series with no name, as samples make that lack the label which names the rows.
func straySamples(_ context.Context, t *trial) *lint.Finding {
	label := t.namingLabel()
	if label == "" || !errors.Is(t.err, snapshot.ErrNoLabel) {
		return nil
	}
	return &lint.Finding{
		Message: "some samples lack the label " + label,
		Fix:     syntax.WithFilter(t.Expr, metricsql.LabelFilter{Label: label, IsNegative: true}),
	}
}
