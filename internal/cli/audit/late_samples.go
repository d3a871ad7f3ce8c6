package audit

import (
	"context"
	"fmt"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query/lint"
)

// lateSamples finds a group whose newest reading is too old to give a state, as with CloudWatch, whose samples come minutes late.
func lateSamples(ctx context.Context, t *trial) *lint.Finding {
	const (
		longest  = 30 * 60 // After that, the samples have more likely stopped.
		interval = 5 * 60  // The next sample may be that far off.
	)
	if !t.HasPage || sparseSamples(ctx, t) != nil { // Between sparse samples, the newest is old too.
		return nil
	}
	m := t.readMinutes(ctx)
	var newest int64
	for _, row := range m.Rows {
		newest = max(newest, row.Extent().To)
	}
	age := m.To - newest
	if newest == 0 || m.IsFresh(newest, m.To) || age > longest {
		return nil
	}
	return &lint.Finding{Message: fmt.Sprintf("the newest sample of any row is %s old, so every state is unknown; if samples reach the store that late, %s",
		format.Duration(age), setWindow(age+interval))}
}
