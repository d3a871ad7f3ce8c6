// Package feed writes the outages and the notices of the status page as a feed, in Atom or in RSS.
package feed

import (
	"cmp"
	"encoding/xml"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// The media types of the feed.
const (
	Atom = "application/atom+xml; charset=utf-8"
	RSS  = "application/rss+xml; charset=utf-8"
)

// Feed describes the page that a feed belongs to.
type Feed struct {
	Title string
	URL   string                   // the page's public address, or empty
	Link  func(path string) string // returns the address of a part of the page
}

// maxEntries is how many outages the feed has, and how many entries about notices, apart from any that are open.
const maxEntries = 100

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
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Author  string      `xml:"author>name"`
	Updated string      `xml:"updated"`
	Links   []atomLink  `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

// WriteAtom renders the outages and the notices, newest first.
func (f Feed) WriteAtom(w io.Writer, overview *status.Overview) error {
	return writeXML(w, f.atom(overview))
}

func (f Feed) atom(overview *status.Overview) atomFeed {
	id := ids.Of("feed", f.Title)
	if f.URL != "" {
		id = ids.Of("feed at", f.Link("")) // Many pages have the same title.
	}
	feed := atomFeed{
		ID:      id.URN(),
		Title:   f.Title + ": outages",
		Author:  f.Title,
		Updated: format.RFC3339(overview.Grid.Start),
		Links:   []atomLink{{"alternate", f.Link("")}, {"self", f.Link("feed.atom")}},
		Entries: newestFirst(slices.Concat(f.noticeEntries(overview), f.outageEntries(overview))),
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

func newestFirst(entries []atomEntry) []atomEntry {
	slices.SortStableFunc(entries, func(a, b atomEntry) int { return cmp.Compare(b.Published, a.Published) })
	return entries
}

// outageEntries returns the open and the newest outages. An entry's text does not follow
// a running outage, so a subscriber hears of it when it begins and when it ends.
func (f Feed) outageEntries(overview *status.Overview) (entries []atomEntry) {
	for _, outage := range overview.Announcements.Limit(maxEntries).List {
		if !outage.HasLastingID() {
			continue
		}
		entry := atomEntry{
			ID:        outage.ID().URN(),
			Title:     outage.Heading(),
			Content:   atomContent{Text: outage.Text()},
			Published: format.RFC3339(outage.From),
			Updated:   format.RFC3339(outage.From),
			Link:      atomLink{"alternate", f.Link("#outages")},
		}
		if !outage.Open {
			entry.Updated = format.RFC3339(outage.To)
		}
		entries = append(entries, entry)
	}
	return entries
}

// noticeEntries returns an entry for each update, and for each stage of a period of maintenance.
// Those of notices that are not over come before any others get a place.
func (f Feed) noticeEntries(overview *status.Overview) []atomEntry {
	var current, past []atomEntry
	for _, post := range overview.Notices.Posts {
		entries := f.postEntries(post, overview.Subjects(post.Notice))
		if post.Current().Status.IsOver() {
			past = append(past, entries...)
		} else {
			current = append(current, entries...)
		}
	}
	return append(current, newestFirst(past)[:min(len(past), maxEntries)]...)
}

func (f Feed) postEntries(post notices.Post, subjects []string) (entries []atomEntry) {
	background := post.Text.HTML
	if len(subjects) > 0 {
		background += "<p>Affects: " + html.EscapeString(strings.Join(subjects, ", ")) + "</p>"
	}
	add := func(id ids.ID, label, content string, at int64) {
		entries = append(entries, atomEntry{
			ID:        id.URN(),
			Title:     post.Title + ": " + label,
			Content:   atomContent{Type: "html", Text: content},
			Published: format.RFC3339(at),
			Updated:   format.RFC3339(at),
			Link:      atomLink{"alternate", f.Link(post.Path())},
		})
	}
	for i, update := range slices.Backward(post.Updates) {
		if len(entries) == maxEntries {
			break
		}
		label := post.Label(update)
		content := cmp.Or(update.Text.HTML, "<p>"+label+".</p>")
		period, found := post.EpisodeOf(update)
		if found && post.IsMaintenance() {
			content += when(period)
		}
		add(post.UpdateID(post.Updates, i), label, content+background, update.At)
	}
	for i, period := range post.Episodes {
		// Of the periods that are over only the last stays, or daily work would fill the feed.
		isOld := i+1 < len(post.Episodes) && post.Episodes[i+1].Status.IsOver()
		if isOld || !post.IsMaintenance() {
			continue
		}
		for _, stage := range period.Stages() {
			label := "Maintenance " + strings.ToLower(stage.Status.Label())
			if stage.Status == notices.Scheduled {
				label += " for " + format.Time(period.Planned.From)
			}
			add(post.StageID(period, stage), label, when(period)+background, stage.At)
		}
	}
	return entries
}

// when returns the times of a period of maintenance, as HTML.
func when(period notices.Episode) string {
	if period.IsCalledOff() {
		return "<p>The maintenance that was planned for " + format.Time(period.From) + " has been called off.</p>"
	}
	return "<p>Planned maintenance from " + format.Time(period.Planned.From) + " to " + format.Time(min(period.To, period.Planned.To)) + ".</p>"
}
