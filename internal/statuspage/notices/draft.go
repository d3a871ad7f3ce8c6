package notices

import (
	"cmp"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Draft is a notice as it is written: in the file, in the desk's JSON or in one of its forms. Any of it may be wrong.
type Draft struct {
	ID          string            `json:"id" yaml:"id"`
	Title       string            `json:"title" yaml:"title"`
	Text        string            `json:"text,omitzero" yaml:"text,omitempty"`
	Impact      string            `json:"impact,omitzero" yaml:"impact,omitempty"`
	Affects     []DraftTarget     `json:"affects,omitzero" yaml:"affects,omitempty"`
	Maintenance *DraftMaintenance `json:"maintenance,omitzero" yaml:"maintenance,omitempty"`
	Downtime    *DraftPeriod      `json:"downtime,omitzero" yaml:"downtime,omitempty"`
	Disregard   *DraftPeriod      `json:"disregard,omitzero" yaml:"disregard,omitempty"`
	Updates     []DraftUpdate     `json:"updates,omitzero" yaml:"updates,omitempty"`
	Timezone    string            `json:"timezone,omitzero" yaml:"timezone,omitempty"`
	IsQuiet     bool              `json:"quiet,omitzero" yaml:"quiet,omitempty"`
}

// DraftTarget is a Target as it is written. Its keys may be missing, which is not the same as empty.
type DraftTarget struct {
	Group *string `json:"group" yaml:"group"`
	Name  *string `json:"name,omitzero" yaml:"name,omitempty"`
}

// DraftUpdate is an Update as it is written.
type DraftUpdate struct {
	ID       string `json:"id,omitzero" yaml:"id,omitempty"`
	At       string `json:"at" yaml:"at"`
	Status   string `json:"status,omitzero" yaml:"status,omitempty"`
	Text     string `json:"text,omitzero" yaml:"text,omitempty"`
	Date     string `json:"date,omitzero" yaml:"date,omitempty"`
	End      string `json:"end,omitzero" yaml:"end,omitempty"`
	Timezone string `json:"timezone,omitzero" yaml:"timezone,omitempty"`
	IsQuiet  bool   `json:"quiet,omitzero" yaml:"quiet,omitempty"`
}

// DraftMaintenance is a Schedule as it is written.
type DraftMaintenance struct {
	Start    string   `json:"start" yaml:"start"`
	End      string   `json:"end" yaml:"end"`
	Timezone string   `json:"timezone,omitzero" yaml:"timezone,omitempty"`
	Repeat   string   `json:"repeat,omitzero" yaml:"repeat,omitempty"`
	Except   []string `json:"except,omitzero" yaml:"except,omitempty"`
	Announce string   `json:"announce,omitzero" yaml:"announce,omitempty"`
}

// DraftPeriod is the time of a Correction as it is written.
type DraftPeriod struct {
	Start    string `json:"start" yaml:"start"`
	End      string `json:"end,omitzero" yaml:"end,omitempty"`
	Timezone string `json:"timezone,omitzero" yaml:"timezone,omitempty"`
}

// Draft returns a draft that gives the same notice. Its times are in UTC, but for those of the schedule.
func (n Notice) Draft() Draft {
	d := Draft{
		ID:        n.ID,
		Title:     n.Title,
		Text:      n.Text.Markdown,
		Downtime:  draftPeriod(n.Downtime),
		Disregard: draftPeriod(n.Disregard),
		IsQuiet:   n.IsQuiet,
	}
	if n.IsIncident() {
		d.Impact = n.Impact.String()
	}
	if n.IsMaintenance() {
		d.Maintenance = n.Schedule.draft()
	}
	for _, target := range n.Affects {
		d.Affects = append(d.Affects, target.Draft())
	}
	for _, update := range n.Updates {
		d.Updates = append(d.Updates, update.Draft())
	}
	return d
}

// Draft returns the target as it is written.
func (t Target) Draft() DraftTarget {
	if t.Name == "" {
		return DraftTarget{Group: &t.Group}
	}
	return DraftTarget{Group: &t.Group, Name: &t.Name}
}

// Draft returns the update as it is written.
func (u Update) Draft() DraftUpdate {
	d := DraftUpdate{
		ID:      u.ID,
		At:      format.RFC3339(u.At),
		Status:  u.Status.String(),
		Text:    u.Text.Markdown,
		IsQuiet: u.IsQuiet,
	}
	if u.Date != 0 {
		d.Date = dateOfDay(u.Date)
	}
	if u.End != 0 {
		d.End = format.RFC3339(u.End)
	}
	return d
}

func draftPeriod(p timeline.Period) *DraftPeriod {
	switch p.To {
	case 0:
		return nil
	case timeline.Forever:
		return &DraftPeriod{Start: format.RFC3339(p.From)}
	}
	return &DraftPeriod{Start: format.RFC3339(p.From), End: format.RFC3339(p.To)}
}

func (s *Schedule) draft() *DraftMaintenance {
	d := &DraftMaintenance{
		Timezone: cmp.Or(s.start.zone.String(), s.end.zone.String()),
		Repeat:   s.repeat,
	}
	d.Start = s.start.textIn(d.Timezone)
	d.End = s.end.textIn(d.Timezone)
	for _, day := range s.except {
		d.Except = append(d.Except, dateOfDay(day))
	}
	if s.announce != defaultAnnounce {
		d.Announce = model.Duration(time.Duration(s.announce) * time.Second).String()
	}
	return d
}
