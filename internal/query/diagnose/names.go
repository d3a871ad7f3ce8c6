package diagnose

import (
	"fmt"
	"sync"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Names warns, once for each group, about row names that seem to hold a secret.
// They are masked already, but the secret is still in the store, and the row is not called what the operator may expect.
type Names struct {
	Warn func(group snapshot.GroupID, warning string)

	warned sync.Map // by header and query, which a reload does not move
}

// Check takes the label that names a row. It is safe for concurrent use.
func (n *Names) Check(group snapshot.GroupID, text string, name series.Label) {
	if !safetext.HasSecret(name.Value) {
		return
	}
	if _, isWarned := n.warned.LoadOrStore([2]string{group.Header, text}, true); isWarned {
		return
	}
	warning := fmt.Sprintf(`a name seems to hold a password or token, so it is masked as %s; `+
		`for names with no mask, strip the secrets in the query, and in any "current" query too`, safetext.Quote(name.Value))
	n.Warn(group, lint.WithTry(warning, query.WithoutSecrets(text, name.Name)))
}
