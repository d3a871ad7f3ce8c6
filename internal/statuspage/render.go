package statuspage

import (
	"io"
	"sync"

	"github.com/cluster-health/cluster-health/internal/statuspage/atlassian"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/feed"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// site renders the documents of one status page.
type site struct {
	html.Renderer
	securityPolicy []string      // the value of the Content-Security-Policy header, which names the style by its hash
	embedPolicy    []string      // lets any site frame a page, which is safe for one with nothing to fill in
	logo           *web.Response // nil if there is none
	packer         *web.Packer
}

func newSite(opts Options, brand ui.Brand) (s site, err error) {
	s.securityPolicy = []string{ui.SecurityPolicy(brand, opts.Origins)}
	s.embedPolicy = []string{ui.SecurityPolicy(brand, []string{"*"})}
	s.packer = &web.Packer{}
	if brand.Logo != nil {
		s.logo = web.NewResponse(brand.LogoType, brand.Logo)
	}
	s.Renderer, err = html.NewRenderer(html.Site{
		Locale:       opts.Locale,
		Title:        opts.Title,
		URL:          opts.URL,
		Brand:        brand,
		Refresh:      opts.Interval,
		HasMail:      opts.HasMail,
		HidesReports: opts.HidesReports,
	})
	return s, err
}

// renderedPage is everything that there is to serve at one time.
type renderedPage struct {
	site      site // which has rendered it
	overview  *status.Overview
	events    *events.List
	changes   atlassian.Changes
	cache     *responseCache           // of what has been rendered on request
	documents map[string]*web.Response // by path. A document with nothing true to say is nil, and is answered with 503.
	badges    func() badges
}

// render returns the page that shows an overview. before is the changes of the page that it follows.
func (s site) render(overview *status.Overview, before atlassian.Changes) (*renderedPage, error) {
	page := &renderedPage{
		site:      s,
		overview:  overview,
		events:    events.Of(s.Locale, overview),
		cache:     newResponseCache(),
		documents: map[string]*web.Response{},
		badges:    sync.OnceValue(func() badges { return s.newBadges(overview) }),
	}
	var replies map[string]atlassian.Reply
	replies, page.changes = atlassian.Replies(overview, s.Title, s.URL, before)
	for _, route := range s.routes(overview, page.events, replies) {
		page.documents[route.path] = nil
		if !route.hasContent {
			continue
		}
		response, err := s.packer.Pack(route.contentType, func(w io.Writer) error { return route.render(w, overview) })
		if err != nil {
			return nil, err
		}
		page.documents[route.path] = response
	}
	page.documents["/history.atom"] = page.documents[feedPath] // where Statuspage has it
	return page, nil
}

type route struct {
	path, contentType string
	hasContent        bool
	render            func(io.Writer, *status.Overview) error
}

// routes lists the documents that are rendered in advance. Each page with a search is one, so that it can stand in for a search that is refused.
func (s site) routes(overview *status.Overview, list *events.List, replies map[string]atlassian.Reply) []route {
	news := feed.Feed{
		Locale: s.Locale,
		Title:  s.Title,
		URL:    s.URL,
		Link:   s.Link,
		Events: list.ForReaders().Events,
	}
	routes := []route{
		{path: frontPath, contentType: web.HTML, hasContent: true, render: s.Front},
		{
			path:        historyPath,
			contentType: web.HTML,
			hasContent:  true,
			render:      func(w io.Writer, o *status.Overview) error { return s.History(w, o, "") },
		},
		{path: embedPath, contentType: web.HTML, hasContent: true, render: s.Embed},
		{path: "/robots.txt", contentType: web.Text, hasContent: true, render: writeRobots},
		{path: feedPath, contentType: feed.Atom, hasContent: true, render: news.WriteAtom},
		{path: "/history.rss", contentType: feed.RSS, hasContent: true, render: news.WriteRSS},
		{path: "/api/status", contentType: web.JSON, hasContent: overview.HasData(), render: statusJSON},
		{
			path:        outagesPath,
			contentType: web.JSON,
			hasContent:  overview.HasData(),
			render:      func(w io.Writer, o *status.Overview) error { return outagesJSON(w, o.Outages) },
		},
		{path: "/api/notices", contentType: web.JSON, hasContent: true, render: noticesJSON},
	}
	for path, reply := range replies {
		render := func(w io.Writer, _ *status.Overview) error { return writeJSON(w, reply) }
		routes = append(routes, route{path: path, contentType: web.JSON, hasContent: reply != nil, render: render})
	}
	return routes
}

// writeRobots keeps crawlers off what there is no end of. Each rule holds under any sub-path too, so an operator can copy it.
func writeRobots(w io.Writer, _ *status.Overview) error {
	_, err := io.WriteString(w, "User-agent: *\nDisallow: /*day=\nDisallow: /*?q=\nDisallow: /*?month=\nDisallow: /*subscribe?\n")
	return err
}
