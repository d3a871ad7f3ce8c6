package notices

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	maxTextBytes = 32 << 10 // Some Markdown takes time by the square of its length.
	maxAnnounce  = 366 * snapshot.Day
)

// Fault is what is wrong with one key of a draft.
type Fault struct {
	Object string // that has the key, such as "updates[0]" or "maintenance"; empty for the notice itself
	Key    string
	Cause  string // with the remedy
}

// Field returns the whole path of the key.
func (f Fault) Field() string { return strings.TrimPrefix(f.Object+"."+f.Key, ".") }

// ItemOf returns the Object of an item in a list.
func ItemOf(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }

// Check returns the notice that a draft stands for. That is of no use if there is any fault.
// keptUntil is the time up to which a database has the past of each maintenance, or zero.
func (d Draft) Check(keptUntil time.Time) (Notice, []Fault) {
	var faults []Fault
	top := reader{faults: &faults, keptUntil: keptUntil}.enter("", d.Timezone)
	notice := Notice{
		ID:      strings.TrimSpace(top.require("id", d.ID)),
		Title:   strings.Join(strings.Fields(top.require("title", d.Title)), " "),
		Text:    top.text(d.Text),
		Impact:  choose(top, "impact", cmp.Or(d.Impact, Minor.String()), Impacts()),
		IsQuiet: d.IsQuiet,
	}
	for i, target := range d.Affects {
		notice.Affects = append(notice.Affects, top.enter(ItemOf("affects", i), "").target(target))
	}

	inner := top
	if d.Maintenance != nil {
		inner = top.enter("maintenance", d.Maintenance.Timezone)
		notice.Schedule = inner.schedule(*d.Maintenance)
	}
	if d.Downtime != nil {
		mayBeOpen := d.Maintenance == nil
		notice.Downtime = inner.enter("downtime", d.Downtime.Timezone).period(*d.Downtime, mayBeOpen)
	}
	if d.Disregard != nil {
		notice.Disregard = inner.enter("disregard", d.Disregard.Timezone).period(*d.Disregard, false)
	}

	isUsed := map[string]bool{}
	for i, written := range d.Updates {
		r := inner.enter(ItemOf("updates", i), written.Timezone)
		update := r.update(written, d.Maintenance != nil, notice.Schedule)
		if isUsed[update.ID] {
			r.refuse("id", update.ID, "is that of another update; give this one its own")
		}
		isUsed[update.ID] = update.ID != ""
		notice.Updates = append(notice.Updates, update)
	}
	onlyDisregards := d.Disregard != nil && d.Downtime == nil
	if len(d.Updates) == 0 && d.Maintenance == nil && !onlyDisregards {
		top.fault("updates", "an incident needs one; add updates: [{at: …, status: investigating, text: …}], or maintenance: {start: …, end: …}")
	}
	return notice, faults
}

// reader reads the keys of one object in a draft.
type reader struct {
	object    string
	zone      *time.Location // of its times, or nil
	keptUntil time.Time
	faults    *[]Fault
}

// enter returns the reader of an object within this one. With no zone of its own, that has this one's.
func (r reader) enter(object, zone string) reader {
	r.object = object
	name := strings.TrimSpace(zone)
	if name == "" {
		return r
	}
	location, err := time.LoadLocation(name)
	r.zone = cmp.Or(location, time.UTC)       // so that its times draw no further faults
	if err != nil || location == time.Local { // Replicas may differ in that.
		r.refuse("timezone", zone, "is not a zone of the IANA database; write one such as Europe/Berlin, America/New_York or UTC")
	}
	return r
}

func (r reader) fault(key, cause string) {
	*r.faults = append(*r.faults, Fault{Object: r.object, Key: key, Cause: cause})
}

// refuse adds a fault that quotes a value, and goes on to say what is wrong with it.
func (r reader) refuse(key, value, fault string) { r.fault(key, safetext.Quote(value)+" "+fault) }

func (r reader) require(key, value string) string {
	if isBlank(value) {
		r.fault(key, "it is missing or has no value; add one")
	}
	return value
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func choose[T fmt.Stringer](r reader, key, name string, choices []T) T {
	choice, err := Named(r.require(key, name), choices)
	if err != nil && !isBlank(name) {
		r.refuse(key, name, err.Error())
	}
	return choice
}

func (r reader) text(markdown string) Text {
	markdown = strings.ReplaceAll(markdown, "\r\n", "\n")
	if len(markdown) > maxTextBytes {
		r.fault("text", "it is over the limit of 32 KiB; shorten it, and link to the rest")
		return Text{}
	}
	text, err := NewText(strings.TrimSpace(markdown))
	if err != nil {
		r.fault("text", err.Error())
	}
	return text
}

func (r reader) time(key, text string) (_ LocalTime, ok bool) {
	at, err := ParseTime(r.require(key, text), r.zone)
	if err != nil && !isBlank(text) {
		r.refuse(key, text, err.Error())
	}
	return at, err == nil
}

// unix is time for a moment. It returns 0 after a fault.
func (r reader) unix(key, text string) int64 {
	at, ok := r.time(key, text)
	if !ok {
		return 0
	}
	// Notice.Draft writes a moment in UTC, and the desk reads that again for each edit.
	year := time.Unix(at.Unix(), 0).UTC().Year()
	if year < firstYear || year > lastYear {
		r.refuse(key, text, "is not within the years 2000 to 9999 in UTC; correct the date")
		return 0
	}
	return at.Unix()
}

func (r reader) target(d DraftTarget) (target Target) {
	if d.Group == nil {
		r.fault("group", "it is missing or has no value; add the group's header or title")
	} else {
		target.Group = *d.Group
	}
	if d.Name != nil { // An empty one would widen the notice to the whole group.
		target.Name = safetext.MaskSecrets(r.require("name", *d.Name))
	}
	return target
}

func (r reader) period(d DraftPeriod, mayBeOpen bool) timeline.Period {
	period := timeline.Period{From: r.unix("start", d.Start), To: timeline.Forever}
	if mayBeOpen && isBlank(d.End) {
		return period
	}
	period.To = r.unix("end", d.End)
	if period.To != 0 && period.Secs() <= 0 {
		r.refuse("end", d.End, "is not after the start; correct one of them")
	}
	return period
}

// update reads one. The schedule of maintenance is nil if that has a fault.
func (r reader) update(d DraftUpdate, isMaintenance bool, schedule *Schedule) Update {
	update := Update{
		ID:      strings.TrimSpace(d.ID),
		At:      r.unix("at", d.At),
		Text:    r.text(d.Text),
		IsQuiet: d.IsQuiet,
	}
	if !isMaintenance {
		update.Status = choose(r, "status", d.Status, IncidentStatuses())
		const remedy = "only an update on maintenance has this key; remove it"
		if d.Date != "" {
			r.fault("date", remedy)
		}
		if d.End != "" {
			r.fault("end", remedy)
		}
		return update
	}

	update.Status = choose(r, "status", cmp.Or(d.Status, Note.String()), MaintenanceStatuses())
	if d.End != "" {
		update.End = r.unix("end", d.End)
	}
	if d.Date != "" && schedule != nil {
		var err error
		update.Date, err = schedule.parseDay(d.Date, r.keptUntil)
		if err != nil {
			r.refuse("date", d.Date, err.Error())
		}
	}
	return update
}

// schedule returns nil after a fault.
func (r reader) schedule(d DraftMaintenance) *Schedule {
	start, hasStart := r.time("start", d.Start)
	end, hasEnd := r.time("end", d.End)
	if !hasStart || !hasEnd {
		return nil
	}
	schedule, err := NewSchedule(start, end)
	if err != nil {
		r.refuse("end", d.End, err.Error())
		return nil
	}
	if d.Announce != "" {
		length, err := model.ParseDuration(strings.TrimSpace(d.Announce))
		if err != nil || time.Duration(length) > maxAnnounce {
			r.refuse("announce", d.Announce, "is not a length of up to a year; write one such as 12h, 3d or 2w")
		}
		schedule.announce = int64(time.Duration(length).Seconds())
	}
	if d.Repeat != "" {
		schedule, err = schedule.Repeating(d.Repeat)
		if err != nil {
			r.refuse("repeat", d.Repeat, err.Error())
			return nil
		}
	}
	for _, date := range d.Except {
		schedule, err = schedule.Except(date, r.keptUntil)
		if err != nil {
			r.refuse("except", date, err.Error())
			return nil
		}
	}
	return schedule
}
