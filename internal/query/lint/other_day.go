package lint

import (
	"time"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// otherDay finds a query that is shifted by days. One that is shifted by hours may be meant for a time zone.
func otherDay(q Query) *Finding {
	const message = "the query has an offset of a day or more, so each day gets the value of another"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		offset := time.Duration(r.Offset.Duration(day.Milliseconds())) * time.Millisecond
		if !ok || offset.Abs() < day {
			return nil
		}
		r.Offset = nil
		return r.Call()
	})
}
