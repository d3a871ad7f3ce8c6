package status

import (
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Reading is the value of a series at one time.
type Reading struct {
	Name  string
	Value float64
}

// CurrentWarnings describes problems that keep the readings for now from giving the rows a state.
func CurrentWarnings(past snapshot.Group, now []Reading) (warnings []string) {
	names := make(map[string]bool, len(past.Rows))
	for _, row := range past.Rows {
		names[row.Name] = true
	}
	sharesName := slices.ContainsFunc(now, func(r Reading) bool { return names[r.Name] })
	if len(now) > 0 && len(names) > 0 && !sharesName {
		warnings = append(warnings, fmt.Sprintf("no row of the history has a value now, but others do, such as %s; group both queries by the same label",
			safetext.Quote(now[0].Name)))
	}
	i := slices.IndexFunc(now, func(r Reading) bool { return IsOdd(r.Value) })
	if i >= 0 {
		warnings = append(warnings, fmt.Sprintf("row %s is %.12g now, which is outside 0 to 1 and so gives no state; make the query a share",
			safetext.Quote(now[i].Name), now[i].Value))
	}
	return warnings
}
