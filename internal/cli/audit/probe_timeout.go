package audit

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// probeTimeout finds a probe that has outlasted its scrape, which leaves no result to count as failed.
func probeTimeout(ctx context.Context, t *trial) *lint.Finding {
	if t.mentionsUp() {
		return nil
	}
	setups := t.probeSetups(ctx)
	if len(setups) != 1 {
		return nil
	}
	probes := t.selectorOf("probe_success")
	timeouts := parse("%s", setups[0].Timeouts(syntax.Print(probes)))
	if !t.occurs(ctx, syntax.Build("A unless on (instance, job, target) B", timeouts, probes)) {
		return nil
	}
	filled := syntax.Build("1 * A or on (instance, job, target) 0 * B", probes, timeouts)
	const message = "a probe has outlasted its scrape, as when a site hangs, and has no result then, so that outage is left out"
	return t.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		if node == probes {
			return filled
		}
		return inSubquery(func(points syntax.Expr, _ syntax.Place) syntax.Expr {
			if syntax.Print(points) != syntax.Print(probes) {
				return nil
			}
			return filled
		})(node, at)
	})
}
