package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// notAShare finds values outside 0 to 1: those of days, or those of minutes, which can cancel out in a day.
func notAShare(ctx context.Context, t *trial) *lint.Finding {
	m := &minutes{}
	if t.group.Current == "" {
		m = t.readMinutes(ctx)
	}
	readsCounters := syntax.Has(t.Expr, meaning.IsCounterCall)
	harmless := 10     // minutes in a day
	if readsCounters { // Two metrics that are scraped apart can cross for a moment.
		harmless = 60
	}
	example := m.odd
	isOdd := m.mostOdd > harmless
	for _, row := range slices.Backward(t.rows) {
		value, found := row.Values.Find(series.OutOfRange)
		if found {
			example = status.Reading{Name: row.Name, Value: value}
			isOdd = true
		}
	}
	if !isOdd {
		return nil
	}
	found := &lint.Finding{Message: fmt.Sprintf("values are outside 0 to 1, such as %.12g in row %s; the query must give the share of a day that was good",
		example.Value, safetext.Quote(example.Name))}
	switch {
	case len(m.counts) == 0, readsCounters && m.usual() != 1:
	case readsCounters: // Its dividend exceeds its divisor at times, and that hides downtime.
		found.Fix = lint.Sampled(syntax.Build("clamp(A, 0, 1) >= 0", t.Expr))
	default:
		found.Fix = asShare(t.Expr, m.usual())
	}
	return found
}

// asShare goes by what the readings are most of the time. It returns nil if that does not tell.
func asShare(expr syntax.Expr, usual float64) syntax.Expr {
	averaged := syntax.Replace(expr, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		sum := syntax.Aggregate(node, "sum")
		if sum == nil || at.IsDividend || at.IsDivisor || at.IsCompared {
			return nil
		}
		return syntax.Regrouped(sum, "avg", sum.Args[0])
	})
	upWhen := func(comparison string) syntax.Expr {
		return syntax.Replace(expr, inSubquery(func(points syntax.Expr, at syntax.Place) syntax.Expr {
			if at.IsSubtracted { // It counts failures.
				return syntax.Build("A != bool 0", points)
			}
			return syntax.Build(comparison, points)
		}))
	}
	switch {
	case averaged != nil: // It adds up the shares of several series.
		return averaged
	case usual == 200: // an HTTP status
		return upWhen("(A >= bool 200) * (A < bool 400)")
	case usual > 50 && usual <= 100:
		return syntax.Build("A / 100", expr)
	case usual > 1 && meaning.IsHealth(expr), usual > 1 && usual <= 10: // a count, as of replicas
		return upWhen("A > bool 0")
	case usual == 1: // a state
		return upWhen("A == bool 1")
	}
	return nil
}
