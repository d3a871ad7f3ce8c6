package status

import (
	"cmp"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Display is how the operator wants a group shown. Its zero value shows every row by its name, and lets every outage count.
type Display struct {
	Title       string // in place of the header, which stays the key
	Description string
	// IsBackground keeps the group out of the overall state, the feed and the incidents.
	IsBackground bool
	// MinOutage keeps shorter outages out of those. They still count as downtime.
	MinOutage time.Duration
	Rows      []Listing // no two have the same name
}

// Listing is what the operator has said about one row. A listed row is shown even with no data, and never retires.
type Listing struct {
	Name                     string
	Title, Description, Link string
	Target                   float64 // 0 for the group's
	Hide                     bool
}

// Listings is the listed rows, by name. A row that is not among them has the zero Listing.
type Listings map[string]Listing

// Listings returns the listed rows.
func (d Display) Listings() Listings {
	all := make(Listings, len(d.Rows))
	for _, row := range d.Rows {
		all[row.Name] = row
	}
	return all
}

// Hidden returns the names of the hidden rows.
func (d Display) Hidden() map[string]bool {
	hidden := map[string]bool{}
	for _, row := range d.Rows {
		if row.Hide {
			hidden[row.Name] = true
		}
	}
	return hidden
}

// ForNotices returns the group with a header as notices see it, without the rows that are not listed.
func (d Display) ForNotices(header string, isHistoryOnly bool) notices.Group {
	group := notices.Group{Header: header, Title: d.Title, IsHistoryOnly: isHistoryOnly}
	for _, row := range d.Rows {
		group.Listed = append(group.Listed, notices.Row{Name: row.Name, Title: row.Title, IsHidden: row.Hide})
	}
	return group
}

// Has reports whether a row is listed.
func (l Listings) Has(name string) bool {
	_, ok := l[name]
	return ok
}

// Title returns what the page calls a row.
func (l Listings) Title(name string) string { return cmp.Or(l[name].Title, name) }
