// Package events lists what people should hear of. The feed, the webhooks and the mail all come from this one list.
// It does no I/O and reads no clock. All times are Unix seconds.
package events

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// newsSecs is how long an event is news.
const newsSecs = snapshot.DaySecs

// The kinds of events.
const (
	Incident    = "incident"
	Maintenance = "maintenance"
	Outage      = "outage"
	// These are sent to one recipient, and are in no list.
	Confirmation = "confirmation"
	Test         = "test"
)

// Event is an update of a notice, a stage of maintenance, or the start or the end of an outage.
type Event struct {
	Message
	// NewsUntil is the time from which it is too late to send it.
	NewsUntil int64
	IsQuiet   bool // it is not sent at all
	IsUpdate  bool // so its time can be corrected, and make it news again
	IsOver    bool // its notice or its outage is

	// A correction can give the same news another id. These keep that from being sent. Each may be zero.
	Includes []ids.ID // whoever has had the event has had these
	Unless   ids.ID   // whoever has had this needs no such event
	StandIn  ids.ID   // the update that announces the same period, so that the event is news only if the period moves later on
}

// Message is what people are told of an event. It names no hidden row.
type Message struct {
	ID     ids.ID // is the same on every replica
	Thread ids.ID // of the incident, the period of maintenance or the outage
	First  ids.ID // of the first event of a notice's thread
	Kind   string
	Status string // that of the update or the stage, or "began" or "ended"
	Impact string
	At     int64
	During timeline.Period // its To is Forever while that is not known
	Notice string          // the id of its notice, if it has one

	Title      string
	Label      string // the status in words; an outage has that in its title
	Text, HTML string // the first has the operator's Markdown as it was written
	Path       string // of its page

	Affects    []notices.Target
	IsPageWide bool
}

// Heading returns the message in one line.
func (m Message) Heading() string {
	if m.Label == "" {
		return m.Title
	}
	return m.Title + ": " + m.Label
}

// Concerns reports whether the message is for someone who follows some rows and groups. With none, that is the whole page.
func (m Message) Concerns(followed []notices.Target) bool {
	return len(followed) == 0 || m.IsPageWide || slices.ContainsFunc(m.Affects, func(affected notices.Target) bool {
		return slices.ContainsFunc(followed, affected.Overlaps)
	})
}

// IsNews reports whether the event is to be sent at a time, to those who have not had it.
func (e Event) IsNews(now int64) bool { return !e.IsQuiet && now < e.NewsUntil }

// SentAt returns the message for a time. An announcement is dated by its period, which may be days before it was written.
func (e Event) SentAt(now int64) Message {
	if !e.IsUpdate && e.Status == notices.Scheduled.String() {
		e.At = now
	}
	return e.Message
}

// HasStandIn reports whether an update says the same, so that the feed need not.
func (e Event) HasStandIn() bool { return e.StandIn != ids.ID{} }

// IsNewTo reports whether the event adds anything for one who has had some others, and gets the rest along with it.
func (e Event) IsNewTo(hasHad func(ids.ID) bool) bool {
	return !hasHad(e.ID) && !hasHad(e.Unless) && (!e.HasStandIn() || hasHad(e.StandIn))
}

// Covers reports whether whoever has had the event has had something.
func (e Event) Covers(id ids.ID) bool { return e.ID == id || slices.Contains(e.Includes, id) }

// List is the events of one overview, in English, which programs get. It never changes.
type List struct {
	Events []Event // oldest first
	// HasOutages tells of each group, by its header, whether all of its outages have been fetched.
	HasOutages map[string]bool
	// Translated is the same for the feed and the mail, or nil if the page is in English.
	Translated *List
	// Posts are the public notices, some of which may take an outage out of the figures.
	Posts []notices.Post
}

// ForReaders returns the list in the page's language.
func (l *List) ForReaders() *List { return cmp.Or(l.Translated, l) }

// Of returns the events of the overview of a page in some language.
func Of(l locale.Locale, overview *status.Overview) *List {
	list := listIn(locale.English(), overview)
	if !l.IsEnglish() {
		list.Translated = listIn(l, overview)
	}
	return list
}

func listIn(l locale.Locale, overview *status.Overview) *List {
	list := &List{HasOutages: map[string]bool{}, Posts: overview.Notices.Posts}
	for _, group := range overview.Groups {
		list.HasOutages[group.Header] = overview.HasData() && !group.Outages.Incomplete
	}
	for _, outage := range slices.Backward(overview.Announcements.List) {
		list.Events = append(list.Events, ofOutage(l, outage, overview.GeneratedAt.Unix())...)
	}
	for _, post := range slices.Backward(overview.Notices.Posts) {
		list.Events = append(list.Events, OfPost(l, overview, post)...)
	}
	oldestFirst(list.Events)
	return list
}

func oldestFirst(all []Event) {
	slices.SortStableFunc(all, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
}
