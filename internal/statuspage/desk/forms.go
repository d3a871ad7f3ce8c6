package desk

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// form is one thing that can be done on the desk.
type form struct {
	Heading, Lead, Button string
	IsDeletion            bool
	Sections              []section

	initial url.Values
	// edit returns what the values make of a notice. key is the same for a form that is sent twice, and for no other.
	edit func(old *notices.Notice, values url.Values, key string) (*notices.Draft, error)
	// fieldOf returns the name of the field that has a fault. It is nil if that is the fault's own.
	fieldOf func(fault notices.Fault, draft *notices.Draft) string
}

// newForm returns the form of a kind for a new notice.
func newForm(kind string, now time.Time) (_ form, found bool) {
	var f form
	switch kind {
	case "incident":
		f = incidentForm(now)
	case "maintenance":
		f = maintenanceForm(now)
	case "disregard":
		f = disregardForm(now)
	default:
		return form{}, false
	}
	fresh := f.edit
	f.edit = func(old *notices.Notice, values url.Values, key string) (*notices.Draft, error) {
		if old != nil {
			return nil, errDone
		}
		return fresh(nil, values, key)
	}
	return f, true
}

func incidentForm(now time.Time) form {
	return form{
		Heading: "Open an incident",
		Button:  "Post",
		Sections: []section{
			{Fields: []field{titleField(), textField("Message"), impactField(), rowsField()}},
			{Fields: []field{statusField(notices.Investigating, notices.Identified, notices.Monitoring), quietField(quietUpdate)}},
			{Title: "Times", Fields: []field{
				timeField("at", "Began", "Leave it empty for now."),
				timeField("ended", "Resolved", "Only if it is over already."),
				zoneField(now),
			}},
			downtimeSection(),
		},
		initial: url.Values{"impact": {notices.Minor.String()}, "status": {notices.Investigating.String()}},
		edit: func(_ *notices.Notice, values url.Values, _ string) (*notices.Draft, error) {
			draft := &notices.Draft{Updates: []notices.DraftUpdate{{At: values.Get("at"), Status: values.Get("status")}}}
			fill(draft, values)
			if values.Get("ended") != "" { // The message is then about all of it.
				draft.Updates = append(draft.Updates, notices.DraftUpdate{At: values.Get("ended"), Status: notices.Resolved.String()})
			} else {
				draft.Updates[0].Text = draft.Text
				draft.Text = ""
			}
			for i := range draft.Updates { // Later updates are not quiet for that.
				draft.Updates[i].IsQuiet = draft.IsQuiet
			}
			draft.IsQuiet = false
			return draft, nil
		},
		fieldOf: func(fault notices.Fault, _ *notices.Draft) string {
			switch {
			case fault.Field() == "updates[1].at":
				return "ended"
			case strings.HasPrefix(fault.Object, "updates"):
				return fault.Key
			}
			return fault.Field()
		},
	}
}

const (
	announceNow = "now"
	quietUpdate = "Post quietly"
	quietNotice = "Send nothing about this notice, now or later"
)

func maintenanceForm(now time.Time) form {
	announce := field{Name: "maintenance.announce", Label: "Announce it", Kind: "radios", Choices: []choice{
		{Value: announceNow, Label: "Now"},
		{Value: "1w", Label: "A week before"},
		{Value: "1d", Label: "A day before"},
	}}
	return form{
		Heading: "Plan maintenance",
		Button:  "Post",
		Sections: []section{
			{Fields: []field{titleField(), textField("Description")}},
			{Fields: append(scheduleFields(now), announce, rowsField(), quietField(quietNotice))},
		},
		initial: url.Values{announce.Name: {announceNow}},
		edit: func(_ *notices.Notice, values url.Values, key string) (*notices.Draft, error) {
			draft := &notices.Draft{ID: key, Maintenance: &notices.DraftMaintenance{}}
			fill(draft, values)
			if draft.Maintenance.Announce != announceNow {
				return draft, nil
			}
			draft.Maintenance.Announce = ""
			planned, _ := draft.Check(time.Time{})
			next := planned.NextPeriods(now.Unix(), 1)
			if next != nil && next[0].Status == notices.Scheduled {
				draft.Updates = []notices.DraftUpdate{{Status: notices.Scheduled.String()}}
			}
			return draft, nil
		},
	}
}

func disregardForm(now time.Time) form {
	return form{
		Heading: "Mark a false alarm",
		Lead:    "What was measured in this time is left out of the figures. The page and the reports say so, with this notice.",
		Button:  "Post",
		Sections: []section{
			{Fields: []field{titleField(), textField("Reason")}},
			{Fields: append(disregardFields(), zoneField(now), rowsField())},
		},
		edit: func(_ *notices.Notice, values url.Values, _ string) (*notices.Draft, error) {
			draft := &notices.Draft{}
			fill(draft, values)
			draft.Disregard = cmp.Or(draft.Disregard, &notices.DraftPeriod{})
			return draft, nil
		},
	}
}

// noticeForm corrects all of a notice but its updates, which have a form each.
func noticeForm(notice notices.Notice, now time.Time) form {
	main := []field{titleField(), textField("Text above the updates")}
	switch {
	case notice.IsMaintenance():
		main = slices.Concat(main, scheduleFields(now), []field{
			{Name: "maintenance.except", Label: "Skip", Kind: "line", Hint: "The dates of periods to leave out, such as 2027-01-10, with spaces between them."},
			{Name: "maintenance.announce", Label: "Announce it", Kind: "line", Hint: "How long before each start, such as 3d. Leave it empty for a week."},
		})
	case notice.IsIncident():
		main = append(main, impactField(), zoneField(now))
	default:
		main = append(main, zoneField(now))
	}
	return form{
		Heading: "Correct the notice",
		Button:  "Save",
		Sections: []section{
			{Fields: append(main, rowsField(), quietField(quietNotice))},
			downtimeSection(),
			{Title: "Disregard what was measured", Fields: disregardFields()},
		},
		initial: valuesOf(notice),
		edit: func(old *notices.Notice, values url.Values, _ string) (*notices.Draft, error) {
			if old == nil {
				return nil, notFound()
			}
			draft := old.Draft()
			fill(&draft, over(valuesOf(*old), values))
			if old.IsMaintenance() && !old.Schedule.Repeats() {
				planAnew(&draft, *old, now)
			}
			return &draft, nil
		},
	}
}

// planAnew keeps the updates on maintenance that does not repeat from overruling new times that a draft gives it.
func planAnew(draft *notices.Draft, old notices.Notice, now time.Time) {
	bare := *draft
	bare.Updates = nil
	moved, faults := bare.Check(now)
	if faults != nil || moved.Schedule.Spec().Times == old.Schedule.Spec().Times {
		return
	}
	for i := range draft.Updates {
		draft.Updates[i].Date = ""
		draft.Updates[i].End = ""
	}
	next := moved.NextPeriods(now.Unix(), 1)
	isAhead := next != nil && next[0].Status == notices.Scheduled
	if isAhead && standingOf(old, now.Unix()).Episode.Status != notices.Scheduled {
		draft.Updates = append(draft.Updates, notices.DraftUpdate{Status: notices.Scheduled.String()})
	}
}

func deleteForm() form {
	return form{
		Heading:    "Delete the notice",
		Lead:       "This removes it and its updates for good, from the page, the feed and the figures. Links to it will no longer work.",
		Button:     "Delete",
		IsDeletion: true,
		edit: func(old *notices.Notice, _ url.Values, _ string) (*notices.Draft, error) {
			if old == nil {
				return nil, errDone
			}
			return nil, nil
		},
	}
}

func readOnlyForm() form {
	return form{
		Heading: "Read-only notice",
		Lead:    "It is in NOTICES_FILE. To change it, edit that file.",
		edit:    func(*notices.Notice, url.Values, string) (*notices.Draft, error) { return nil, readOnly() },
	}
}
