package statuspage

import (
	"io"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	atomType = "application/atom+xml; charset=utf-8"
	svgType  = "image/svg+xml"
)

// site renders the documents of one status page.
type site struct {
	title   string
	refresh time.Duration // how often the page updates itself in the browser
}

// renderedPage is everything that there is to serve at one time.
type renderedPage struct {
	documents map[string]*web.Response // by path. A document with nothing true to say is nil, and is answered with 503.
	badges    map[badgeKey]*lazyBadge
	unlisted  map[string]bool // the headers of the groups whose rows are not all known yet
}

// badgeKey selects a badge. Without a name it selects a whole group, and without either part, all groups.
type badgeKey struct{ group, name string }

// lazyBadge is drawn when it is first requested, since most badges of a large fleet never are.
type lazyBadge struct {
	label    string
	summary  status.Summary
	once     sync.Once
	response *web.Response
}

func (b *lazyBadge) get() *web.Response {
	b.once.Do(func() { b.response = web.NewResponse(svgType, drawBadge(b.label, b.summary)) })
	return b.response
}

// render returns the page that shows an overview.
func (s site) render(overview *status.Overview) (*renderedPage, error) {
	documents, err := s.documents(overview)
	if err != nil {
		return nil, err
	}
	return s.page(documents, overview), nil
}

// renderNoData returns the page that says that nothing is known. It still has a badge for each group.
func (s site) renderNoData(groups []Group) (*renderedPage, error) {
	documents, err := s.documents(nil)
	if err != nil {
		return nil, err
	}
	var empty status.Overview
	for _, group := range groups {
		empty.Groups = append(empty.Groups, status.Group{Header: group.Header})
	}
	return s.page(documents, &empty), nil
}

func (s site) page(documents map[string]*web.Response, overview *status.Overview) *renderedPage {
	unlisted := map[string]bool{}
	for _, group := range overview.Groups {
		unlisted[group.Header] = group.HistoryAt.IsZero()
	}
	return &renderedPage{documents: documents, badges: s.badges(overview), unlisted: unlisted}
}

// documents renders everything but the badges. A nil overview means that there is no data.
func (s site) documents(overview *status.Overview) (map[string]*web.Response, error) {
	hasData := overview != nil
	hasStates := hasData && hasAnyState(overview)
	documents := map[string]*web.Response{}
	for _, route := range []struct {
		path, contentType string
		hasContent        bool
		render            func(io.Writer, *status.Overview) error
	}{
		{path: "/", contentType: web.HTML, hasContent: true, render: s.html},
		{path: "/feed.atom", contentType: atomType, hasContent: true, render: s.feed},
		{path: "/api/status", contentType: web.JSON, hasContent: hasData, render: statusJSON},
		{path: "/api/outages", contentType: web.JSON, hasContent: hasData, render: outagesJSON},
		{path: "/api/v2/summary.json", contentType: web.JSON, hasContent: hasStates, render: s.summaryJSON},
	} {
		documents[route.path] = nil
		if !route.hasContent {
			continue
		}
		response, err := web.WriteResponse(route.contentType, func(w io.Writer) error { return route.render(w, overview) })
		if err != nil {
			return nil, err
		}
		documents[route.path] = response
	}
	return documents, nil
}

func (s site) badges(overview *status.Overview) map[badgeKey]*lazyBadge {
	badges := map[badgeKey]*lazyBadge{}
	for _, group := range overview.Groups {
		badges[badgeKey{group: group.Header}] = &lazyBadge{label: group.Header, summary: group.Summary}
		for name, summary := range group.SummaryByName() {
			badges[badgeKey{group: group.Header, name: name}] = &lazyBadge{label: name, summary: summary}
		}
	}
	// A group with an empty header has this key too, and gives way to the overall badge.
	badges[badgeKey{}] = &lazyBadge{label: s.title, summary: overview.Summary}
	return badges
}
