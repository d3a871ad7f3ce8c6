package database

import (
	"errors"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

type storedArchive struct {
	Notices []storedNotice        `msgpack:"notices"`
	Pasts   map[string]storedPast `msgpack:"pasts"`
}

// storedNotice has its texts as Markdown, so that a later release renders them by its own rules.
type storedNotice struct {
	ID       string          `msgpack:"id"`
	Title    string          `msgpack:"title"`
	Text     string          `msgpack:"text"`
	Impact   string          `msgpack:"impact"`
	Affects  []storedTarget  `msgpack:"affects"`
	Updates  []storedUpdate  `msgpack:"updates"`
	Schedule *storedSchedule `msgpack:"schedule"`

	Downtime  storedPeriod `msgpack:"downtime"`
	Disregard storedPeriod `msgpack:"disregard"`
	IsQuiet   bool         `msgpack:"quiet"`
}

type storedTarget struct {
	Group string `msgpack:"group"`
	Name  string `msgpack:"name"`
}

type storedUpdate struct {
	ID      string `msgpack:"id"`
	At      int64  `msgpack:"at"`
	Status  string `msgpack:"status"`
	Text    string `msgpack:"text"`
	Date    int64  `msgpack:"date"`
	End     int64  `msgpack:"end"`
	IsQuiet bool   `msgpack:"quiet"`
}

type storedSchedule struct {
	Start    storedTime `msgpack:"start"`
	End      storedTime `msgpack:"end"`
	Repeat   string     `msgpack:"repeat"`
	Except   []int64    `msgpack:"except"`
	Announce *int64     `msgpack:"announce"`
	Past     storedPast `msgpack:"past"` // of a notice on the desk
}

type storedTime struct {
	Clock  int64  `msgpack:"clock"`
	Zone   string `msgpack:"zone"`
	Offset int64  `msgpack:"offset"`
}

type storedPast struct {
	Until   int64          `msgpack:"until"`
	Periods []storedPeriod `msgpack:"periods"`
}

type storedPeriod struct {
	From int64 `msgpack:"from"`
	To   int64 `msgpack:"to"`
}

func encodeArchive(archive notices.Archive) []byte {
	stored := storedArchive{Pasts: map[string]storedPast{}}
	for _, notice := range archive.Notices {
		stored.Notices = append(stored.Notices, storeNotice(notice))
	}
	for id, past := range archive.Pasts {
		stored.Pasts[id] = storePast(past)
	}
	return encode(stored)
}

func storePast(past notices.Past) storedPast {
	stored := storedPast{Until: past.Until}
	for _, period := range past.Periods {
		stored.Periods = append(stored.Periods, storedPeriod(period))
	}
	return stored
}

func (stored storedPast) past() notices.Past {
	past := notices.Past{Until: stored.Until}
	for _, period := range stored.Periods {
		past.Periods = append(past.Periods, timeline.Period(period))
	}
	return past
}

func storeNotice(notice notices.Notice) storedNotice {
	stored := storedNotice{
		ID:        notice.ID,
		Title:     notice.Title,
		Text:      notice.Text.Markdown,
		Impact:    notice.Impact.String(),
		Downtime:  storedPeriod(notice.Downtime),
		Disregard: storedPeriod(notice.Disregard),
		IsQuiet:   notice.IsQuiet,
	}
	for _, target := range notice.Affects {
		stored.Affects = append(stored.Affects, storedTarget(target))
	}
	for _, update := range notice.Updates {
		stored.Updates = append(stored.Updates, storedUpdate{
			ID:      update.ID,
			At:      update.At,
			Status:  update.Status.String(),
			Text:    update.Text.Markdown,
			Date:    update.Date,
			End:     update.End,
			IsQuiet: update.IsQuiet,
		})
	}
	if notice.IsMaintenance() {
		spec := notice.Schedule.Spec()
		stored.Schedule = &storedSchedule{
			Start:    storedTime(spec.Start),
			End:      storedTime(spec.End),
			Repeat:   spec.Repeat,
			Except:   spec.Except,
			Announce: spec.Announce,
			Past:     storePast(spec.Past),
		}
	}
	return stored
}

func decodeArchive(data []byte) (notices.Archive, error) {
	var stored storedArchive
	err := decode(data, &stored)
	if err != nil {
		return notices.Archive{}, err
	}
	archive := notices.Archive{Pasts: map[string]notices.Past{}}
	for _, one := range stored.Notices {
		notice, err := one.notice()
		if err != nil {
			return notices.Archive{}, err
		}
		archive.Notices = append(archive.Notices, notice)
	}
	for id, one := range stored.Pasts {
		archive.Pasts[id] = one.past()
	}
	return archive, nil
}

// decodePosted reads a notice of the desk. One that has been deleted has no data, and is nil.
func decodePosted(data []byte) (*notices.Notice, error) {
	if data == nil {
		return nil, nil
	}
	var stored storedNotice
	err := decode(data, &stored)
	if err != nil {
		return nil, errDamaged
	}
	notice, err := stored.notice()
	if err != nil {
		return nil, errDamaged
	}
	notice.IsOnDesk = true
	return &notice, nil
}

func (stored storedNotice) notice() (notices.Notice, error) {
	text, textErr := notices.NewText(stored.Text)
	impact, impactErr := notices.Named(stored.Impact, notices.Impacts())
	errs := []error{textErr, impactErr}
	notice := notices.Notice{
		ID:        stored.ID,
		Title:     stored.Title,
		Text:      text,
		Impact:    impact,
		Downtime:  timeline.Period(stored.Downtime),
		Disregard: timeline.Period(stored.Disregard),
		IsQuiet:   stored.IsQuiet,
	}
	for _, target := range stored.Affects {
		notice.Affects = append(notice.Affects, notices.Target(target))
	}
	for _, update := range stored.Updates {
		text, textErr := notices.NewText(update.Text)
		status, statusErr := notices.Named(update.Status, notices.MaintenanceStatuses())
		errs = append(errs, textErr, statusErr)
		notice.Updates = append(notice.Updates, notices.Update{
			ID:      update.ID,
			At:      update.At,
			Status:  status,
			Text:    text,
			Date:    update.Date,
			End:     update.End,
			IsQuiet: update.IsQuiet,
		})
	}
	if stored.Schedule != nil {
		schedule, err := stored.Schedule.spec().Schedule()
		errs = append(errs, err)
		notice.Schedule = schedule
	}
	return notice, errors.Join(errs...)
}

func (stored storedSchedule) spec() notices.Spec {
	return notices.Spec{
		Times: notices.Times{
			Start:  notices.ClockTime(stored.Start),
			End:    notices.ClockTime(stored.End),
			Repeat: stored.Repeat,
		},
		Except:   stored.Except,
		Announce: stored.Announce,
		Past:     stored.Past.past(),
	}
}
