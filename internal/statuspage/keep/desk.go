package keep

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Desk is the notices that were posted on the desk, as far as this replica has learnt of them.
// Unlike the days, they reach the database before they reach memory. Its zero value is empty, and it is safe for concurrent use.
type Desk struct {
	mu       sync.Mutex
	posted   map[string]database.Posted // by id
	lost     map[string]bool            // those that a database which was replaced may lack
	readTo   int64                      // the revision up to which it has every write
	isLoaded bool
	changes  int64
}

// Notices returns them in order of id. isLoaded is false until the database has been read.
func (d *Desk) Notices() (all []notices.Notice, isLoaded bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(d.posted)) {
		notice := d.posted[id].Notice
		if notice != nil {
			all = append(all, *notice)
		}
	}
	return all, d.isLoaded
}

// Load takes in what has been posted since it last did. It returns a count that moves whenever Notices does.
func (d *Desk) Load(ctx context.Context, db *database.DB) (changes int64, err error) {
	d.mu.Lock()
	since := d.readTo
	d.mu.Unlock()
	news, err := db.PostedSince(ctx, since)
	if err != nil {
		return 0, err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.isLoaded {
		d.isLoaded = true
		d.changes++
	}
	for _, posted := range news {
		d.readTo = max(d.readTo, posted.Revision)
		if !d.lost[posted.ID] {
			d.take(posted)
		}
	}
	return d.changes, nil
}

// Change is DB.ChangeNotice, and then takes the result in.
func (d *Desk) Change(ctx context.Context, db *database.DB, id string, change database.Change) error {
	posted, err := db.ChangeNotice(ctx, id, change)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.lost, id)
	d.take(posted)
	return nil
}

func (d *Desk) take(posted database.Posted) {
	if d.posted == nil {
		d.posted = map[string]database.Posted{}
	}
	if posted.Revision > d.posted[posted.ID].Revision {
		d.posted[posted.ID] = posted
		d.changes++
	}
}

// markLost notes that the database has gone back in time, so that all in memory must be written again.
func (d *Desk) markLost() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readTo = 0
	d.lost = map[string]bool{}
	for id, posted := range d.posted {
		posted.Revision = 0
		d.posted[id] = posted
		d.lost[id] = true
	}
}

// unsaved returns what must be written again, and the function to call once it is.
func (d *Desk) unsaved() (all []database.Posted, markSaved func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id := range d.lost {
		all = append(all, d.posted[id])
	}
	return all, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		clear(d.lost)
	}
}
