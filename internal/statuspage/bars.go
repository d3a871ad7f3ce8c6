package statuspage

import (
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// bars writes a row's strip of days. It bypasses the template, which is many times slower.
// That is safe, because the strip holds only dates and numbers.
func bars(dates []string, values []float64, planned []status.PlannedDay, target float64) template.HTML {
	var out strings.Builder
	for day, value := range values {
		class, label := barClass(value, target), dates[day]+": "+percent(value)
		if i := slices.IndexFunc(planned, func(p status.PlannedDay) bool { return p.Day == day }); i >= 0 {
			// The mark replaces the colour only if nothing else went wrong that day.
			class, label = `"`+barClass(planned[i].Rest, target)+` planned"`, label+", with "+format.Duration(format.Round(planned[i].Downtime))+" planned"
		}
		out.WriteString(`<i role=img tabindex=0 class=` + class + ` aria-label="` + label + `"></i>`)
	}
	return template.HTML(out.String())
}

func barClass(value, target float64) string {
	if math.IsNaN(value) {
		return "gap"
	}
	return [...]string{status.Unknown: "odd", status.Operational: "up", status.Degraded: "low", status.Down: "out"}[status.StateOf(value, target)]
}
