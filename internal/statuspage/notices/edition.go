package notices

import (
	"bytes"
	"slices"
	"time"
)

// RemovalDelay is how long an edition that takes something away must stand before it counts.
// A file that is being written looks like such an edition for a moment.
const RemovalDelay = 10 * time.Second

// Edition is one content of the notices file.
type Edition struct {
	Text  []byte
	Items []Item
	// IsUnreadable means that the text is no list. It then has one item, with a fault.
	IsUnreadable bool
	// Faults and Warnings say where the text is amiss, and what to do.
	Faults   []error
	Warnings []string
}

// Item is one entry of an edition.
type Item struct {
	Notice *Notice  // nil if the entry has a fault
	IDs    []string // of an entry with a fault. There are several if a lost dash has joined two notices.
}

// Notices returns those that have no fault.
func (e Edition) Notices() (all []Notice) {
	for _, item := range e.Items {
		if item.Notice != nil {
			all = append(all, *item.Notice)
		}
	}
	return all
}

// List is the last good form of each notice, over the editions so far. Its zero value has seen none.
type List struct {
	Notices []Notice
	// IsIncomplete means that the file has a fault with no last good form, so an incident or maintenance may be missing.
	IsIncomplete bool

	isLoaded bool
	text     []byte // of the last edition that was a list
	items    int
	latest   Edition // which tells what an incomplete list lacks
}

// Findings returns the faults and the warnings of the latest edition.
func (l List) Findings() (faults []error, warnings []string) {
	return l.latest.Faults, l.latest.Warnings
}

// WithDesk returns the list with the desk's notices too. One of those hides any of the file that has its id.
func (l List) WithDesk(posted []Notice) List {
	onDesk := byID(posted)
	l.latest.Warnings = slices.Clip(l.latest.Warnings)
	all := slices.Clone(posted)
	for _, notice := range l.Notices {
		if onDesk[notice.ID] == nil {
			all = append(all, notice)
		} else {
			l.latest.Warnings = append(l.latest.Warnings, notice.Place()+": the desk has a notice with this id, which is shown in its place; change the id, or delete one of them")
		}
	}
	l.Notices = all
	return l
}

// BoardAt is the function of that name, for the list.
func (l List) BoardAt(since, now int64) Board {
	board := BoardAt(l.Notices, since, now)
	board.IsIncomplete = l.IsIncomplete
	return board
}

// After returns the list once an edition has stood for some time. It reports false while that edition must still wait.
func (l List) After(e Edition, stood time.Duration) (_ List, isDue bool) {
	next := l.with(e)
	next.latest = e
	isCutShort := len(e.Text) < len(l.text) && bytes.HasPrefix(l.text, e.Text)
	takesAway := isCutShort || next.lacksPartOf(l)
	if takesAway && stood < RemovalDelay {
		return l, false
	}
	return next, true
}

// with returns the good notices of an edition, and the list's own form of each that has a fault there.
func (l List) with(e Edition) List {
	spare := byID(l.Notices)
	if e.IsUnreadable {
		isNew := func(id string) bool { return spare[id] == nil }
		l.IsIncomplete = l.IsIncomplete || !l.isLoaded || slices.ContainsFunc(e.Items[0].IDs, isNew)
		l.items = max(l.items, 1)
		return l
	}
	for _, notice := range e.Notices() {
		delete(spare, notice.ID)
	}
	next := List{isLoaded: true, text: e.Text, items: len(e.Items)}
	keep := func(id string) bool {
		old := spare[id]
		if old != nil {
			next.Notices = append(next.Notices, *old)
			delete(spare, id)
		}
		return old != nil
	}
	hasNameless := false
	for _, item := range e.Items {
		if item.Notice != nil {
			next.Notices = append(next.Notices, *item.Notice)
			continue
		}
		hasNameless = hasNameless || len(item.IDs) == 0
		for _, id := range item.IDs {
			if !keep(id) {
				next.IsIncomplete = true
			}
		}
	}
	if hasNameless { // It may be any notice that is missing, or a new one.
		next.IsIncomplete = true
		for _, old := range l.Notices {
			keep(old.ID)
		}
	}
	return next
}

// lacksPartOf reports whether a notice or an update of an older list has gone.
func (l List) lacksPartOf(older List) bool {
	current := byID(l.Notices)
	return l.items < older.items || slices.ContainsFunc(older.Notices, func(old Notice) bool {
		return current[old.ID] == nil || len(current[old.ID].Updates) < len(old.Updates)
	})
}

func byID(all []Notice) map[string]*Notice {
	found := make(map[string]*Notice, len(all))
	for i := range all {
		found[all[i].ID] = &all[i]
	}
	return found
}
