package statuspage

import (
	"net/http"
	"sync"

	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

// badges serves the badges of one overview. Most badges of a large fleet are never requested, so each is drawn only when it is.
type badges struct {
	site     html.Site
	all      map[badgeKey]*lazyBadge
	unlisted map[string]bool // the headers of the groups whose rows are not all known yet
}

// badgeKey selects a badge. Without a name it selects a whole group, and without either part, all groups.
type badgeKey struct{ group, name string }

type lazyBadge struct {
	label    string
	state    status.State
	summary  status.Summary
	once     sync.Once
	response *web.Response
}

func (s site) newBadges(overview *status.Overview) badges {
	b := badges{site: s.Site, all: map[badgeKey]*lazyBadge{}, unlisted: map[string]bool{}}
	for _, group := range overview.Groups {
		b.unlisted[group.Header] = group.HistoryAt.IsZero()
		b.all[badgeKey{group: group.Header}] = &lazyBadge{
			label:   group.Title(),
			state:   group.Summary.State(),
			summary: group.Summary,
		}
		for _, row := range group.Rows {
			b.all[badgeKey{group: group.Header, name: row.Name}] = &lazyBadge{
				label:   group.Listings.Title(row.Name),
				state:   row.Shown(),
				summary: status.Summarize(row),
			}
		}
	}
	// A group with an empty header has this key too, and gives way to the overall badge.
	b.all[badgeKey{}] = &lazyBadge{label: s.Title, state: overview.State(), summary: overview.Summary}
	return b
}

func (b badges) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	key := badgeKey{group: query.Get("group"), name: rowName(query)}
	badge := b.all[key]
	if badge == nil && b.unlisted[key.group] {
		badge = &lazyBadge{label: key.name} // The row may well exist. Its badge says "no data".
	}
	if badge == nil {
		web.JSONError(w, http.StatusNotFound, noSuchRow)
		return
	}
	badge.once.Do(func() {
		badge.response = web.NewResponse(web.SVG, b.site.DrawBadge(badge.label, badge.state, badge.summary))
	})
	badge.response.ServeHTTP(w, r)
}
