package desk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// These bound one notice, as the size of the file does there.
const (
	maxIDLength    = 100
	maxTitleLength = 300
	maxUpdates     = 500
	maxTargets     = 1000
)

// edit returns what is to become of a notice. In both, nil stands for none.
type edit func(old *notices.Notice) (*notices.Draft, error)

// errDone means that an edit has been made already, by a request that was sent twice.
var errDone = errors.New("already done")

// save applies an edit to the latest form of a notice. It returns the result, or else a refusal.
func (d *Desk) save(ctx context.Context, id string, change edit) (saved *notices.Notice, _ *refusal) {
	// An author whose phone loses the connection must not leave the write half sure.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writePatience)
	defer cancel()
	err := d.changeNotice(ctx, id, func(old *notices.Notice) (_ *notices.Notice, err error) {
		saved, err = d.apply(id, old, change)
		return saved, err
	})
	refused, isRefusal := errors.AsType[*refusal](err)
	switch {
	case isRefusal:
		return nil, refused
	case errors.Is(err, errDone):
	case err != nil:
		d.Logger.Error("desk", "result", "failure", "error", err)
		return nil, refuse(http.StatusServiceUnavailable, "", "the database did not confirm it; send it again in a moment. The service's log has the cause.")
	case saved == nil:
		d.Logger.Info("desk", "result", "deleted", "notice", id)
	default:
		d.Logger.Info("desk", "result", "saved", "notice", id, "updates", len(saved.Updates))
	}
	return saved, nil
}

func (d *Desk) changeNotice(ctx context.Context, id string, change database.Change) error {
	write := func() error { return d.Page.ChangeNotice(ctx, id, change) }
	if d.Notifier == nil {
		return write()
	}
	return d.Notifier.Around(ctx, write)
}

// apply returns the notice that an edit makes of an old one, once it has passed every check.
func (d *Desk) apply(id string, old *notices.Notice, change edit) (*notices.Notice, error) {
	namesake := find(d.Page.Notices(), id)
	if old == nil && namesake != nil && !namesake.IsOnDesk {
		return nil, readOnly()
	}
	draft, err := change(old)
	if err != nil {
		return old, err
	}
	if draft == nil {
		return nil, nil
	}
	now := d.Now()
	previous := cmp.Or(old, &notices.Notice{})
	faults := checkSize(*draft)
	if faults != nil {
		return nil, &refusal{http.StatusBadRequest, faults}
	}

	faults = d.resolveTargets(draft, previous.Affects)
	draft.ID = id
	for i := range draft.Updates {
		draft.Updates[i].At = cmp.Or(strings.TrimSpace(draft.Updates[i].At), format.RFC3339(now.Unix()))
	}
	var keptUntil time.Time
	if old != nil {
		keptUntil = now
	}
	notice, ofKeys := draft.Check(keptUntil)
	faults = append(faults, ofKeys...)
	if draft.Maintenance != nil && draft.Impact != "" && notice.Impact != notices.None {
		faults = append(faults, notices.Fault{Key: "impact", Cause: "maintenance never raises the headline, so it would have no effect; remove it"})
	}
	if faults == nil {
		notice.IsOnDesk = true
		giveIDs(notice.Updates, previous.Updates)
		notice = notice.Replacing(*previous, now.Unix())
		faults = notice.Slips(*previous, now.Unix())
	}
	if faults != nil {
		return nil, &refusal{http.StatusBadRequest, faults}
	}
	return &notice, nil
}

func checkSize(draft notices.Draft) (faults []notices.Fault) {
	limits := []struct {
		key, unit   string
		count, most int
	}{
		{"id", "characters", utf8.RuneCountInString(draft.ID), maxIDLength},
		{"title", "characters", utf8.RuneCountInString(draft.Title), maxTitleLength},
		{"affects", "rows", len(draft.Affects), maxTargets},
		{"updates", "updates", len(draft.Updates), maxUpdates},
	}
	for _, limit := range limits {
		if limit.count > limit.most {
			faults = append(faults, notices.Fault{Key: limit.key, Cause: fmt.Sprintf("it is over the limit of %d %s; shorten it", limit.most, limit.unit)})
		}
	}
	return faults
}

// resolveTargets gives each target of a draft its header and its name, so that a later change of titles leaves it as it is.
// One that matches nothing is a fault, unless the notice has had it before.
func (d *Desk) resolveTargets(draft *notices.Draft, before []notices.Target) (faults []notices.Fault) {
	var names []string
	for _, written := range draft.Affects {
		if written.Name != nil {
			names = append(names, safetext.MaskSecrets(*written.Name))
		}
	}
	directory := d.Page.Directory(names)
	var all []notices.Target
	for i, written := range draft.Affects {
		found, fault := directory.Match(written)
		hadIt := len(found) == 1 && slices.Contains(before, found[0])
		if fault.Cause != "" && !hadIt {
			fault.Object = notices.ItemOf("affects", i)
			faults = append(faults, fault)
		}
		for _, target := range found {
			if !slices.Contains(all, target) {
				all = append(all, target)
			}
		}
	}
	draft.Affects = nil
	for _, target := range all {
		draft.Affects = append(draft.Affects, target.Draft())
	}
	return faults
}

// giveIDs gives one to each update that has none: that of an earlier update with its time and status, or else a new one.
func giveIDs(updates, earlier []notices.Update) {
	isUsed := func(id string) bool {
		return slices.ContainsFunc(updates, func(u notices.Update) bool { return u.ID == id })
	}
	for i := range updates {
		update := &updates[i]
		for _, old := range earlier {
			if update.ID == "" && old.At == update.At && old.Status == update.Status && !isUsed(old.ID) {
				update.ID = old.ID
			}
		}
		update.ID = cmp.Or(update.ID, newID())
	}
}

const idLength = 12

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }

// withUpdate returns a notice with one more update, unless it has one with that id.
func withUpdate(old *notices.Notice, update notices.DraftUpdate) (*notices.Draft, error) {
	if old == nil {
		return nil, notFound()
	}
	if old.PlaceOf(strings.TrimSpace(update.ID)) >= 0 {
		return nil, errDone
	}
	isNote := update.Status == "" || update.Status == notices.Note.String()
	if old.IsMaintenance() && isNote && strings.TrimSpace(update.Text+update.End) == "" {
		return nil, refuse(http.StatusBadRequest, "text", "the update says nothing; give it a text, a status or a new end")
	}
	draft := old.Draft()
	draft.Updates = append(draft.Updates, update)
	return &draft, nil
}
