package keep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// listInterval is how often the months are listed. A new one stays in memory for much longer than that.
const listInterval = time.Hour

// Sync takes in what the database has, and then saves what it lacks. In that order, a replica never replaces a day with less of it.
// After a failure it closes the database, so that the next try checks it anew.
func (k *Keeper) Sync(ctx context.Context) error {
	if k.DB() == nil {
		db, err := database.Open(ctx, k.opts.Location)
		if err != nil {
			return err
		}
		k.db.Store(db)
	}
	for {
		isDone := false
		err := k.load(ctx)
		if err == nil {
			isDone, err = k.save(ctx)
		}
		if err != nil && !errors.Is(err, database.ErrConflict) {
			k.Close()
			return err
		}
		if isDone {
			return nil
		}
	}
}

// load takes in what has been written since it last did.
func (k *Keeper) load(ctx context.Context) error {
	state, err := k.DB().State(ctx)
	if err != nil {
		return err
	}
	if !k.hasSeen {
		k.hasSeen = true
		k.seen.Forgets = state.Forgets
	}
	trackers := k.opts.Trackers()
	isNewPage := !slices.Equal(trackers, k.trackers)
	hasForgotten := state.Forgets > k.seen.Forgets
	switch {
	case hasForgotten:
		for _, t := range trackers {
			t.ForgetPast()
		}
		defer k.opts.OnForget()
	case state.Revision < k.seen.Revision: // It has been replaced, or restored from a backup.
		k.seen.Revision = 0
		k.opts.Notices.markUnsaved()
		k.opts.Desk.markLost()
		for _, t := range trackers {
			t.WithRecord((*status.Record).MarkUnsaved)
		}
	}

	hasNews := state != k.seen || k.trackers == nil // An empty database is news too, the first time.
	if hasNews {
		defer k.opts.OnChange()
		err = k.loadNotices(ctx)
	}
	for _, t := range trackers { // A day that is damaged must not cost the other groups theirs.
		err = cmp.Or(err, k.loadDays(ctx, t, hasNews))
	}
	isListOld := isNewPage || hasForgotten || k.opts.Now().Sub(k.listedAt) >= listInterval
	if err == nil && isListOld {
		defer k.opts.OnChange()
		err = k.listMonths(ctx, trackers, isNewPage)
	}
	if err != nil {
		return err
	}
	k.seen = state
	k.trackers = trackers
	return nil
}

func (k *Keeper) loadNotices(ctx context.Context) error {
	archive, found, err := k.DB().Notices(ctx, k.seen.Revision)
	if found && err == nil {
		k.opts.Notices.restore(archive)
	}
	_, deskErr := k.opts.Desk.Load(ctx, k.DB())
	return cmp.Or(err, deskErr)
}

// loadDays gives a tracker all of its days if it lacks them, and otherwise any news.
func (k *Keeper) loadDays(ctx context.Context, t *collect.Tracker, hasNews bool) error {
	now := k.opts.Now()
	first := t.FirstDay(now)
	var isRestored bool
	t.WithRecord(func(r *status.Record) {
		r.KeepFrom(first)
		isRestored = r.IsRestored()
	})
	since := k.seen.Revision
	switch {
	case !isRestored:
		since = 0
	case !hasNews:
		return nil
	}
	defer k.opts.OnChange()
	for day, err := range k.DB().Days(ctx, t.Header, first, since) {
		if err != nil {
			return err
		}
		t.WithRecord(func(r *status.Record) { r.Restore(day, now) })
	}
	if !isRestored {
		t.WithRecord(func(r *status.Record) { r.MarkRestored(first) })
	}
	return nil
}

// listMonths finds the months that have a report. With warns, it tells of the groups that only the database has.
func (k *Keeper) listMonths(ctx context.Context, trackers []*collect.Tracker, warns bool) error {
	contents, err := k.DB().Contents(ctx)
	if err != nil {
		return err
	}
	months := map[sla.Term]bool{}
	for _, t := range trackers {
		for _, start := range contents[t.Header] {
			months[sla.MonthOf(start)] = true
		}
		delete(contents, t.Header)
	}
	newestFirst := slices.SortedFunc(maps.Keys(months), func(a, b sla.Term) int { return cmp.Compare(b.From, a.From) })
	k.months.Store(&newestFirst)
	k.listedAt = k.opts.Now()
	if !warns {
		return nil
	}
	for _, header := range slices.Sorted(maps.Keys(contents)) {
		k.opts.Logger.Warn("database warning", "warning", fmt.Sprintf(
			`DATABASE has days of a group with the header %s, which the groups lack, so they are kept but not shown; `+
				`to rename a group, leave its header and give it a "title"; to remove the days, run forget --group`, safetext.Quote(header)))
	}
	return nil
}

// save writes one batch of what is new. isDone means that nothing had to wait for the next.
func (k *Keeper) save(ctx context.Context) (isDone bool, err error) {
	var batch database.Batch
	lost, markFound := k.opts.Desk.unsaved()
	batch.AddPosted(lost)
	onSaved := []func(){markFound}
	archive, markSaved := k.opts.Notices.unsaved()
	if markSaved != nil {
		batch.SetNotices(archive)
		onSaved = append(onSaved, markSaved)
	}
	for _, t := range k.trackers {
		onSaved = append(onSaved, addUnsavedDays(&batch, t)...)
	}
	if batch.IsEmpty() {
		return true, nil
	}
	err = k.DB().Save(ctx, k.seen.Revision, &batch)
	if err != nil {
		return false, err
	}
	k.seen.Revision++
	for _, mark := range onSaved {
		mark()
	}
	return !batch.IsFull(), nil
}

// addUnsavedDays adds as many of a tracker's as the batch has room for. It returns the functions to call once they are saved.
func addUnsavedDays(batch *database.Batch, t *collect.Tracker) (onSaved []func()) {
	var starts []int64
	t.WithRecord(func(r *status.Record) { starts = r.Unsaved() })
	for _, start := range starts {
		if batch.IsFull() {
			break
		}
		var day status.Day
		var version status.Version
		var maySave bool
		t.WithRecord(func(r *status.Record) {
			maySave = r.MaySave(start)
			if maySave {
				day, version = r.Day(start)
			}
		})
		if !maySave {
			continue
		}
		batch.AddDay(t.Header, day)
		onSaved = append(onSaved, func() {
			t.WithRecord(func(r *status.Record) { r.MarkSaved(version) })
		})
	}
	return onSaved
}
