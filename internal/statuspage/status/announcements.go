package status

import (
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
)

const (
	// maxAnnouncedSingly is the most rows that can fail together and still be announced one by one.
	maxAnnouncedSingly = 10
	// togetherSecs is how soon after the first they must fail, unless their group's window is longer.
	togetherSecs = 5 * 60
)

// announcements returns those of a group's outages that are news, with many that began together as one.
// It overwrites the list, since that of a large fleet takes tens of megabytes.
func (o Outages) announcements(window int64) Outages {
	rest := slices.DeleteFunc(o.List, func(outage Outage) bool { return !outage.IsNews() })
	slices.Reverse(rest) // Going forward in time, a later outage cannot change an earlier announcement's id.
	o.List = rest[:0]
	for len(rest) > 0 {
		count := slices.IndexFunc(rest, func(outage Outage) bool { return outage.From > rest[0].From+max(window, togetherSecs) })
		if count < 0 {
			count = len(rest)
		}
		announcement := rest[0]
		if count > maxAnnouncedSingly {
			announcement = join(rest[:count])
		}
		if announcement.Rows <= maxAnnouncedSingly {
			announcement = rest[0]
			count = 1
		}
		o.List = append(o.List, announcement)
		rest = rest[count:]
	}
	slices.Reverse(o.List)
	return o
}

// join returns one announcement for some outages, oldest first. It lasts until the last of them ends.
func join(outages []Outage) Outage {
	announcement := outages[0]
	names := map[string]bool{}
	for _, o := range outages {
		names[o.Name] = true
		announcement.To = max(announcement.To, o.To)
		announcement.window = min(announcement.window, o.window)
		announcement.Open = announcement.Open || o.Open
		announcement.isStartComing = announcement.isStartComing || o.isStartComing
	}
	announcement.Name = ""
	announcement.Title = ""
	announcement.Rows = len(names)
	announcement.newer = 0
	return announcement
}

// ID returns the id of an outage, in the feed and among the incidents.
func (o Outage) ID() ids.ID {
	start := format.RFC3339(o.window)
	if o.BeganEarlier {
		start = "" // This is not the true start, and it would change the id every day.
	}
	if o.Rows > 1 {
		return ids.Of("outages", o.Group, start)
	}
	return ids.Of("outage", o.Group, o.Name, start)
}

// HasLastingID reports whether subscribers can be told of the outage without hearing of it twice. They cannot while its start
// is being fetched. Nor can they if it has ended and its start may be cut off, since they have had it under its true id.
func (o Outage) HasLastingID() bool {
	return !o.isStartComing && (o.Open || !o.BeganEarlier)
}

// Heading returns the outage in a few words. Like Text, it does not follow an outage that is open.
func (o Outage) Heading() string {
	what := subject(o.Title, o.GroupTitle)
	if o.Rows > 1 {
		what = subject(format.Count(o.Rows, "row"), o.GroupTitle)
	}
	// Do not say "recovered", because an outage also ends when its row is retired.
	switch {
	case o.Open:
		return what + ": outage"
	case o.Rows > 1:
		return what + ": outage of " + o.About() + format.ExactDuration(o.Secs())
	}
	what += ": " + o.About() + format.ExactDuration(format.Round(o.Downtime)) + " of downtime"
	if planned := format.Round(o.Planned); planned > 0 {
		what += ", " + format.ExactDuration(planned) + " of it planned"
	}
	return what
}

// Text returns the outage's times as a sentence or two.
func (o Outage) Text() string {
	start := o.About() + format.Time(o.From)
	if o.BeganEarlier {
		start = format.Time(o.From) + " or earlier"
	}
	end := o.About() + format.Time(o.To)
	switch {
	case o.Rows > 1 && o.Open:
		return fmt.Sprintf("%s fell below target together, the first at %s.", format.Count(o.Rows, "row"), start)
	case o.Rows > 1:
		return fmt.Sprintf("%s fell below target together, the first at %s. The last of their outages ended at %s.", format.Count(o.Rows, "row"), start, end)
	case o.Open:
		return "Below target since " + start + "."
	default:
		return fmt.Sprintf("Below target from %s to %s. After that it was on target, or had no data.", start, end)
	}
}

// About returns the word that goes before a time or a length of the outage, if that is not exact.
func (o Outage) About() string {
	if o.IsRough {
		return "about "
	}
	return ""
}

// subject names a row and its group, either of which may be empty.
func subject(title, group string) string {
	if title == "" || group == "" {
		return title + group
	}
	return title + " (" + group + ")"
}
