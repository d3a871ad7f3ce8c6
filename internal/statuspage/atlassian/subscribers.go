package atlassian

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Subscriber is one of any kind.
type Subscriber struct {
	Place         string // in the export
	Address       string
	Mode          string
	IsQuarantined bool
	Rows          []notices.Target
}

// Subscribers returns those of the export, and what it could not carry over.
// One who follows a component that matches no row gets the whole page, and so misses nothing.
func (e *Export) Subscribers(directory notices.Directory) (all []Subscriber, warnings []string) {
	im := newImporter(e, directory)
	unnamed := 0
	for i, item := range e.subscribers {
		entry := Subscriber{
			Place:         fmt.Sprint("subscriber ", i+1, " of the JSON"),
			Address:       item.Email,
			Mode:          item.Mode,
			IsQuarantined: item.QuarantinedAt != "",
		}
		isWhole := false
		lacksName := false
		for _, followed := range item.Components {
			component, isNamed := e.components[followed.ID]
			lacksName = lacksName || !isNamed
			if isNamed {
				rows, found := im.match(component)
				entry.Rows = append(entry.Rows, rows...)
				isWhole = isWhole || !found
			}
		}
		if lacksName {
			unnamed++
		}
		if isWhole || lacksName {
			entry.Rows = nil
		}
		all = append(all, entry)
	}
	if unnamed > 0 {
		warnings = append(warnings, fmt.Sprintf("no file names the components of %s, who get the whole page; add the reply of /api/v2/components.json, and import again",
			format.PlainCount(unnamed, "subscriber")))
	}
	for _, name := range slices.Sorted(maps.Keys(im.unmatched)) {
		warnings = append(warnings, fmt.Sprintf("the component %s, of %s, matches no single row or group, so they get the whole page; %s",
			safetext.Quote(name), format.PlainCount(im.unmatched[name], "subscriber"), im.remedy()))
	}
	return all, warnings
}
