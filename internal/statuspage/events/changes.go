package events

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Changes is what has become of the events of an earlier list, by the ids that they had.
type Changes struct {
	Corrected map[ids.ID]Message // events of notices that now read otherwise
	Gone      []ids.ID           // events of notices that are no more
	// Ends has an end for each outage that a notice has taken out of the figures before it had one.
	// Whoever has heard of its start would wait for ever.
	Ends map[ids.ID]Event
}

// Since returns the changes from an earlier list, which may be nil.
func (l *List) Since(before *List, now int64) Changes {
	changes := Changes{Corrected: map[ids.ID]Message{}, Ends: map[ids.ID]Event{}}
	if before == nil || before == l {
		return changes
	}
	successorOf := l.successors()
	for _, old := range before.Events {
		current := successorOf(old)
		switch {
		case old.Kind == Outage && current == nil:
			post, isLeftOut := l.leavesOut(old, now)
			if isLeftOut && old.Status == began {
				changes.Ends[old.ID] = endOfLeftOut(old, post, now)
			}
		case old.Kind == Outage:
		case current == nil:
			changes.Gone = append(changes.Gone, old.ID)
		case current.ID != old.ID || current.Heading() != old.Heading() || current.Text != old.Text:
			changes.Corrected[old.ID] = current.SentAt(now)
		}
	}
	return changes
}

// successors returns a function that finds the event which stands for one of an earlier list, or nil.
func (l *List) successors() func(Event) *Event {
	byID := make(map[ids.ID]*Event, len(l.Events))
	for i := range l.Events {
		event := &l.Events[i]
		for _, id := range event.Includes {
			byID[id] = event
		}
		byID[event.ID] = event
	}
	return func(old Event) *Event {
		for _, id := range slices.Concat([]ids.ID{old.ID, old.Unless}, old.Includes) {
			if byID[id] != nil {
				return byID[id]
			}
		}
		return nil
	}
}

// leavesOut returns the notice whose maintenance or disregarded time accounts for an outage that the list lacks.
func (l *List) leavesOut(outage Event, now int64) (_ notices.Post, found bool) {
	if !l.HasOutages[outage.Affects[0].Group] {
		return notices.Post{}, false
	}
	during := timeline.Period{From: outage.During.From, To: now}
	for _, post := range l.Posts {
		isThen := post.Disregard.Overlaps(during) || post.IsMaintenance() && post.Covers(during)
		if isThen && (post.IsPageWide() || outage.Concerns(post.Affects)) {
			return post, true
		}
	}
	return notices.Post{}, false
}

// endOfLeftOut is in English, since only webhooks get it.
func endOfLeftOut(start Event, post notices.Post, now int64) Event {
	end := Event{Message: start.Message, NewsUntil: now + newsSecs}
	end.ID = ids.Of("outage left out", start.ID.URN())
	end.Unless = start.Unless // which is its own end
	end.Status = ended
	end.At = now
	end.During.To = now
	end.Notice = post.ID
	end.Path = post.Path()
	end.Label = "no longer counts"
	end.Text = "A notice leaves it out of the figures: " + post.Title
	end.HTML = paragraph(end.Text)
	return end
}
