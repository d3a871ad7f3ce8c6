package statuspage

import (
	"io"
	"sync"

	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/atlassian"
	"github.com/cluster-health/cluster-health/internal/statuspage/pages"
	"github.com/cluster-health/cluster-health/internal/web"
)

const atomType = "application/atom+xml; charset=utf-8"

// site renders the documents of one status page.
type site struct{ pages.Renderer }

// renderedPage is everything that there is to serve at one time.
type renderedPage struct {
	overview  *status.Overview
	cache     *responseCache           // of what has been rendered on request
	documents map[string]*web.Response // by path. A document with nothing true to say is nil, and is answered with 503.
	badges    map[badgeKey]*lazyBadge
	unlisted  map[string]bool // the headers of the groups whose rows are not all known yet
}

// badgeKey selects a badge. Without a name it selects a whole group, and without either part, all groups.
type badgeKey struct{ group, name string }

// lazyBadge is drawn when it is first requested, since most badges of a large fleet never are.
type lazyBadge struct {
	label    string
	state    status.State
	summary  status.Summary
	once     sync.Once
	response *web.Response
}

func (b *lazyBadge) get() *web.Response {
	b.once.Do(func() { b.response = web.NewResponse(web.SVG, pages.DrawBadge(b.label, b.state, b.summary)) })
	return b.response
}

// render returns the page that shows an overview.
func (s site) render(overview *status.Overview) (*renderedPage, error) {
	front, err := s.Front(overview)
	if err != nil {
		return nil, err
	}
	page := &renderedPage{
		overview: overview, cache: newResponseCache(),
		documents: map[string]*web.Response{frontPath: front}, badges: s.badges(overview), unlisted: map[string]bool{},
	}
	for _, group := range overview.Groups {
		page.unlisted[group.Header] = group.HistoryAt.IsZero()
	}
	var packer web.Packer
	for _, route := range s.routes(overview) {
		page.documents[route.path] = nil
		if !route.hasContent {
			continue
		}
		response, err := packer.Pack(route.contentType, func(w io.Writer) error { return route.render(w, overview) })
		if err != nil {
			return nil, err
		}
		page.documents[route.path] = response
	}
	return page, nil
}

type route struct {
	path, contentType string
	hasContent        bool
	render            func(io.Writer, *status.Overview) error
}

// routes lists the documents that are rendered in advance, beside the front page.
func (s site) routes(overview *status.Overview) []route {
	routes := []route{
		{path: "/feed.atom", contentType: atomType, hasContent: true, render: s.feed},
		{path: "/api/status", contentType: web.JSON, hasContent: overview.HasData(), render: statusJSON},
		{path: outagesPath, contentType: web.JSON, hasContent: overview.HasData(), render: func(w io.Writer, o *status.Overview) error { return outagesJSON(w, o.Outages) }},
		{path: "/api/notices", contentType: web.JSON, hasContent: true, render: noticesJSON},
	}
	for path, reply := range atlassian.Replies(overview, s.Title, s.URL) {
		render := func(w io.Writer, _ *status.Overview) error { return writeJSON(w, reply) }
		routes = append(routes, route{path: path, contentType: web.JSON, hasContent: reply != nil, render: render})
	}
	return routes
}

func (s site) badges(overview *status.Overview) map[badgeKey]*lazyBadge {
	badges := map[badgeKey]*lazyBadge{}
	for _, group := range overview.Groups {
		badges[badgeKey{group: group.Header}] = &lazyBadge{label: group.Header, state: group.Summary.State(), summary: group.Summary}
		for _, row := range group.Rows {
			key := badgeKey{group: group.Header, name: row.Name}
			if badges[key] == nil { // Rows that share a name share a badge.
				badges[key] = &lazyBadge{label: group.Listings.Title(row.Name)}
			}
			badges[key].summary.Add(status.Summarize(row))
			badges[key].state = badges[key].summary.State()
		}
	}
	// A group with an empty header has this key too, and gives way to the overall badge.
	badges[badgeKey{}] = &lazyBadge{label: s.Title, state: overview.State(), summary: overview.Summary}
	return badges
}
