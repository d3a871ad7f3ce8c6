package statuspage

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

const feedEntries = 100

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

type atomEntry struct {
	ID        string   `xml:"id"`
	Title     string   `xml:"title"`
	Published string   `xml:"published"`
	Updated   string   `xml:"updated"`
	Link      atomLink `xml:"link"`
	Content   string   `xml:"content"`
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

// feed renders the open and the newest outages as an Atom feed. An entry's text does not follow
// a running outage, so a subscriber hears of it when it begins and when it ends.
func (s site) feed(w io.Writer, overview *status.Overview) error {
	if overview == nil {
		overview = &status.Overview{}
	}
	feed := atomFeed{
		ID: urn(digest("feed", s.title)), Title: s.title + ": outages", Author: s.title, Updated: format.RFC3339(overview.Grid.Start),
		Links: []atomLink{{"alternate", "./"}, {"self", "feed.atom"}},
	}
	for _, outage := range overview.Outages.Limit(feedEntries).List {
		if outage.IsStartComing {
			continue // Its id would change in a moment, and subscribers would hear of it twice.
		}
		if outage.Window <= overview.Grid.Start && !outage.Open {
			continue // Its start may be cut off, which would give it a new id, and subscribers have had it already.
		}
		entry := atomEntry{
			ID: urn(outageDigest(outage, overview.Grid.Start)), Title: outageTitle(outage), Content: outageText(outage),
			Published: format.RFC3339(outage.From), Updated: format.RFC3339(outage.From), Link: atomLink{"alternate", "./#outages"},
		}
		if !outage.Open {
			entry.Updated = format.RFC3339(outage.To)
		}
		feed.Entries, feed.Updated = append(feed.Entries, entry), max(feed.Updated, entry.Updated)
	}
	text, err := xml.MarshalIndent(feed, "", " ")
	if err == nil {
		_, err = w.Write(append([]byte(xml.Header), text...))
	}
	return err
}

// outageDigest returns the hash behind the ids of an outage, in the feed and in the summary.
func outageDigest(outage status.Outage, gridStart int64) []byte {
	start := format.RFC3339(outage.Window)
	if outage.Window <= gridStart || outage.IsStartUnknown {
		start = "" // This is not the true start, and it would change the id every day.
	}
	return digest("outage", outage.Group, outage.Name, start)
}

// urn writes a digest as a UUID of version 8, the one for custom hashes.
func urn(b []byte) string {
	return fmt.Sprintf("urn:uuid:%x-%x-%02x%02x-%02x%02x-%x", b[:4], b[4:6], b[6]&0x0f|0x80, b[7], b[8]&0x3f|0x80, b[9], b[10:16])
}

func outageTitle(outage status.Outage) string {
	subject := outage.Name
	if outage.Group != "" {
		subject += " (" + outage.Group + ")"
	}
	if outage.Open {
		return subject + ": outage"
	}
	// Do not say "recovered", because an outage also ends when its row is retired.
	return subject + ": " + about(outage) + format.ExactDuration(rounded(outage.Downtime)) + " of downtime"
}

func outageText(outage status.Outage) string {
	start := about(outage) + format.Time(outage.From)
	if outage.BeganEarlier {
		start = format.Time(outage.From) + " or earlier"
	}
	if outage.Open {
		return "Below target since " + start + "."
	}
	return fmt.Sprintf("Below target from %s to %s. After that it was on target, or had no data.", start, about(outage)+format.Time(outage.To))
}

// about returns the word that goes before a time or a length of an outage, if that is not exact.
func about(outage status.Outage) string {
	if outage.IsRough {
		return "about "
	}
	return ""
}
