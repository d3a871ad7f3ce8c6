// Package feed writes the events of the status page as a feed, in Atom or in RSS.
package feed

import (
	"encoding/xml"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// The media types of the feed.
const (
	Atom = "application/atom+xml; charset=utf-8"
	RSS  = "application/rss+xml; charset=utf-8"
)

// Feed is the events of a page.
type Feed struct {
	Locale locale.Locale
	Title  string
	URL    string                   // the page's public address, or empty
	Link   func(path string) string // returns the address of a part of the page
	Events []events.Event           // oldest first
}

// maxPast is how many outages the feed has that are over, and how many entries about such notices.
const maxPast = 100

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

type atomContent struct {
	Type string `xml:"type,attr,omitempty"`
	Text string `xml:",chardata"`
}

type atomEntry struct {
	ID        string      `xml:"id"`
	Title     string      `xml:"title"`
	Published string      `xml:"published"`
	Updated   string      `xml:"updated"`
	Link      atomLink    `xml:"link"`
	Content   atomContent `xml:"content"`
}

type atomFeed struct {
	XMLName  xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	Language string      `xml:"xml:lang,attr"`
	ID       string      `xml:"id"`
	Title    string      `xml:"title"`
	Author   string      `xml:"author>name"`
	Updated  string      `xml:"updated"`
	Links    []atomLink  `xml:"link"`
	Entries  []atomEntry `xml:"entry"`
}

// WriteAtom renders the events, newest first.
func (f Feed) WriteAtom(w io.Writer, overview *status.Overview) error {
	return writeXML(w, f.atom(overview))
}

func (f Feed) atom(overview *status.Overview) atomFeed {
	id := ids.Of("feed", f.Title)
	if f.URL != "" {
		id = ids.Of("feed at", f.Link("")) // Many pages have the same title.
	}
	feed := atomFeed{
		Language: f.Locale.Language(),
		ID:       id.URN(),
		Title:    f.Locale.Say("%s: outages", f.Title),
		Author:   f.Title,
		Updated:  format.RFC3339(overview.Grid.Start),
		Links:    []atomLink{{"alternate", f.Link("")}, {"self", f.Link("feed.atom")}},
		Entries:  f.entries(),
	}
	for _, entry := range feed.Entries {
		feed.Updated = max(feed.Updated, entry.Updated)
	}
	return feed
}

func writeXML(w io.Writer, feed any) error {
	text, err := xml.MarshalIndent(feed, "", " ")
	if err == nil {
		_, err = w.Write(append([]byte(xml.Header), text...))
	}
	return err
}

// entries returns the events of all that is not over, and the newest of the others, newest first.
func (f Feed) entries() (entries []atomEntry) {
	room := map[bool]int{false: maxPast, true: 2 * maxPast} // by whether they are of outages, which have two each
	for _, event := range slices.Backward(f.Events) {
		if event.HasStandIn() {
			continue
		}
		isOutage := event.Kind == events.Outage
		if event.IsOver {
			room[isOutage]--
		}
		if event.IsOver && room[isOutage] < 0 {
			continue
		}
		entry := atomEntry{
			ID:        event.ID.URN(),
			Title:     event.Heading(),
			Content:   atomContent{Type: "html", Text: event.HTML},
			Published: format.RFC3339(event.At),
			Updated:   format.RFC3339(event.At),
			Link:      atomLink{"alternate", f.Link(event.Path)},
		}
		if isOutage {
			entry.Content = atomContent{Text: event.Text}
		}
		entries = append(entries, entry)
	}
	return entries
}
