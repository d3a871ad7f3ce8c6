package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// noticeKeys is a notice as it is written. Its times stay text until their zone is known.
type noticeKeys struct {
	ID          string      `yaml:"id"`
	Title       string      `yaml:"title"`
	Text        markdown    `yaml:"text"`
	Impact      impact      `yaml:"impact"`
	Affects     []yaml.Node `yaml:"affects"`     // of subjectKeys
	Updates     []yaml.Node `yaml:"updates"`     // of updateKeys
	Maintenance yaml.Node   `yaml:"maintenance"` // maintenanceKeys
	Timezone    zone        `yaml:"timezone"`
}

type subjectKeys struct {
	Group string `yaml:"group"`
	Name  string `yaml:"name"`
}

type updateKeys struct {
	At       string       `yaml:"at"`
	Status   updateStatus `yaml:"status"`
	Text     markdown     `yaml:"text"`
	Timezone zone         `yaml:"timezone"`
}

type maintenanceKeys struct {
	Start    string      `yaml:"start"`
	End      string      `yaml:"end"`
	Timezone zone        `yaml:"timezone"`
	Repeat   string      `yaml:"repeat"`
	Except   []yaml.Node `yaml:"except"` // of dates
}

// readNotice reads one notice. keptUntil is as in Schedule.Except.
func readNotice(node *yaml.Node, keptUntil time.Time, faults *lineFaults) (notices.Notice, object) {
	keys := noticeKeys{Impact: impact(notices.Minor)}
	entry := decode(node, &keys, faults)
	entry.require("id", "title")
	notice := notices.Notice{
		ID:     strings.TrimSpace(keys.ID),
		Title:  strings.Join(strings.Fields(keys.Title), " "),
		Text:   notices.Text(keys.Text),
		Impact: notices.Impact(keys.Impact),
		Line:   node.Line,
	}
	for _, subject := range keys.Affects {
		notice.Affects = append(notice.Affects, readSubject(&subject, faults))
	}

	isMaintenance := entry.has("maintenance")
	outerZone := keys.Timezone
	if isMaintenance {
		notice.Schedule, outerZone = readMaintenance(&keys.Maintenance, outerZone, keptUntil, faults)
	}
	for _, node := range keys.Updates {
		if update, ok := readUpdate(&node, outerZone, isMaintenance, faults); ok {
			notice.Updates = append(notice.Updates, update)
		}
	}
	if !isMaintenance && entry.listsNothing("updates") {
		entry.fault("updates", errors.New("it has no time; add updates: [{at: …, status: investigating, text: …}], or maintenance: {start: …, end: …}"))
	}
	return notice, entry
}

func readSubject(node *yaml.Node, faults *lineFaults) notices.Target {
	var keys subjectKeys
	entry := decode(node, &keys, faults)
	entry.requireEvenEmpty("group")
	entry.forbidEmpty("name") // It would widen the notice to the whole group.
	return notices.Target{Group: keys.Group, Name: safetext.MaskSecrets(keys.Name)}
}

func readUpdate(node *yaml.Node, outer zone, isMaintenance bool, faults *lineFaults) (_ notices.Update, ok bool) {
	keys := updateKeys{Status: updateStatus(notices.Note), Timezone: outer}
	entry := decode(node, &keys, faults)
	at, ok := readTime(entry, "at", keys.At, keys.Timezone)
	if !isMaintenance {
		entry.require("status")
	}
	if !ok {
		return notices.Update{}, false
	}
	return notices.Update{At: at.Unix(), Status: notices.Status(keys.Status), Text: notices.Text(keys.Text)}, true
}

// readMaintenance returns the schedule, which is nil after a fault, and its zone, which holds for the updates too.
func readMaintenance(node *yaml.Node, outer zone, keptUntil time.Time, faults *lineFaults) (*notices.Schedule, zone) {
	keys := maintenanceKeys{Timezone: outer}
	entry := decode(node, &keys, faults)
	return readSchedule(entry, keys, keptUntil), keys.Timezone
}

func readSchedule(entry object, keys maintenanceKeys, keptUntil time.Time) *notices.Schedule {
	start, hasStart := readTime(entry, "start", keys.Start, keys.Timezone)
	end, hasEnd := readTime(entry, "end", keys.End, keys.Timezone)
	if !hasStart || !hasEnd {
		return nil
	}
	schedule, err := notices.NewSchedule(start, end)
	if err != nil {
		entry.refuse("end", keys.End, err.Error())
		return nil
	}
	if keys.Repeat != "" {
		schedule, err = schedule.Repeating(keys.Repeat)
		if err != nil {
			entry.refuse("repeat", keys.Repeat, err.Error())
			return nil
		}
	}
	for _, node := range keys.Except {
		date := resolve(&node).Value
		schedule, err = schedule.Except(date, keptUntil)
		if err != nil {
			entry.faults.add(node.Line, fmt.Errorf("except: %w", badValue([]byte(date), err.Error())))
			return nil
		}
	}
	return schedule
}

func readTime(entry object, key, text string, in zone) (_ notices.LocalTime, ok bool) {
	entry.require(key)
	at, err := notices.ParseTime(text, in.location)
	if err != nil && strings.TrimSpace(text) != "" {
		entry.refuse(key, text, err.Error())
	}
	return at, err == nil
}

// zone is a time zone. An empty text leaves it as it is.
type zone struct{ location *time.Location }

func (z *zone) UnmarshalText(text []byte) error {
	name := strings.TrimSpace(string(text))
	if name == "" {
		return nil
	}
	location, err := time.LoadLocation(name)
	z.location = cmp.Or(location, time.UTC)   // so that its times draw no further faults
	if err != nil || location == time.Local { // Replicas may differ in that.
		return badValue(text, "is not a zone of the IANA database; write one such as Europe/Berlin, America/New_York or UTC")
	}
	return nil
}

type impact notices.Impact

func (i *impact) UnmarshalText(text []byte) error {
	return parseChoice((*notices.Impact)(i), text, notices.Critical)
}

type updateStatus notices.Status

func (s *updateStatus) UnmarshalText(text []byte) error {
	return parseChoice((*notices.Status)(s), text, notices.Postmortem)
}

// parseChoice finds the value, from 0 up to last, that a text names in any letter case.
func parseChoice[T notices.Choice](into *T, text []byte, last T) error {
	value, err := notices.Named(strings.ToLower(strings.TrimSpace(string(text))), last)
	if err != nil {
		return badValue(text, err.Error())
	}
	*into = value
	return nil
}

type markdown notices.Text

func (m *markdown) UnmarshalText(text []byte) error {
	const maxBytes = 32 << 10 // Some Markdown takes time by the square of its length.
	if len(text) > maxBytes {
		return valueError{errors.New("it is over the limit of 32 KiB; shorten it, and link to the rest")}
	}
	rendered, err := notices.NewText(strings.TrimSpace(string(text)))
	if err != nil {
		return valueError{err}
	}
	*m = markdown(rendered)
	return nil
}
