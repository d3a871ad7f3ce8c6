package keep

import (
	"sync"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Notices joins what the notices file gives with what the database has of it. It is safe for concurrent use.
type Notices struct {
	isKept bool

	mu      sync.Mutex
	file    notices.List
	fileAt  int64 // when that was set
	archive notices.Archive
	// Only a change to the file is saved. Replicas whose files differ for a while would otherwise overwrite each other without end.
	changes, saved int
}

// NewNotices returns those of an empty file, at a time. With no database, they are always the file's alone.
func NewNotices(isKept bool, now int64) *Notices {
	return &Notices{isKept: isKept, fileAt: now, changes: 1}
}

// SetFile takes what the file gives from a time on.
func (n *Notices) SetFile(list notices.List, now int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.file = list
	n.fileAt = now
	n.changes++
	if n.isKept {
		n.archive = n.archive.With(list, now)
	}
}

// List returns the notices to show.
func (n *Notices) List() notices.List {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.archive.Apply(n.file)
}

func (n *Notices) restore(archive notices.Archive) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.archive = archive
	if n.changes > n.saved {
		n.archive = archive.With(n.file, n.fileAt)
	}
}

// unsaved returns the archive, and the function to call once that is saved. That is nil if it need not be.
func (n *Notices) unsaved() (_ notices.Archive, markSaved func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	changes := n.changes
	if changes == n.saved {
		return n.archive, nil
	}
	return n.archive, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.saved = changes
	}
}

func (n *Notices) markUnsaved() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changes++
}
