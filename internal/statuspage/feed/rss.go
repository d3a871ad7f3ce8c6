package feed

import (
	"encoding/xml"
	"html"
	"io"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

type rssFeed struct {
	XMLName     xml.Name  `xml:"rss"`
	Version     string    `xml:"version,attr"`
	Title       string    `xml:"channel>title"`
	Link        string    `xml:"channel>link"`
	Description string    `xml:"channel>description"`
	Language    string    `xml:"channel>language"`
	Items       []rssItem `xml:"channel>item"`
}

type rssItem struct {
	GUID        rssGUID `xml:"guid"`
	Title       string  `xml:"title"`
	Link        string  `xml:"link"`
	Published   string  `xml:"pubDate"`
	Description string  `xml:"description"` // HTML
}

type rssGUID struct {
	IsLink bool   `xml:"isPermaLink,attr"`
	ID     string `xml:",chardata"`
}

// WriteRSS renders the entries of WriteAtom as RSS 2.0, for those who have subscribed to a Statuspage at this address.
func (f Feed) WriteRSS(w io.Writer, overview *status.Overview) error {
	atom := f.atom(overview)
	feed := rssFeed{
		Version:     "2.0",
		Title:       atom.Title,
		Link:        f.Link(""),
		Description: f.Locale.Say("Incidents, maintenance and outages"),
		Language:    f.Locale.Language(),
	}
	for _, entry := range atom.Entries {
		published, _ := time.Parse(time.RFC3339, entry.Published) // We have written it.
		item := rssItem{
			GUID:        rssGUID{ID: entry.ID},
			Title:       entry.Title,
			Link:        entry.Link.Href,
			Published:   published.Format(time.RFC1123Z),
			Description: entry.Content.Text,
		}
		if entry.Content.Type != "html" {
			item.Description = html.EscapeString(item.Description)
		}
		feed.Items = append(feed.Items, item)
	}
	return writeXML(w, feed)
}
