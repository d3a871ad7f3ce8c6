package desk

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// updateForm adds an update.
func updateForm(notice notices.Notice, now time.Time) form {
	s := standingOf(notice, now.Unix())
	first := notices.Update{Status: s.lastingStatus()}
	switch {
	case notice.IsMaintenance():
		first.Status = notices.Note
	case notice.IsIncident() && first.Status == notices.Resolved:
		first.Status = notices.Postmortem
	}
	initial := url.Values{"status": {first.Status.String()}, "timezone": {cmp.Or(zoneOf(notice), time.UTC).String()}}
	if notice.IsMaintenance() && s.Episode.Planned.To != 0 {
		initial.Set("date", notice.Schedule.DateOf(cmp.Or(s.JustEnded.From, s.Episode.Planned.From)))
	}
	f := form{
		Heading:  "Post an update",
		Button:   "Post",
		Sections: updateSections(notice, first, now),
		initial:  initial,
		edit: func(old *notices.Notice, values url.Values, key string) (*notices.Draft, error) {
			update := updateOf(values, key)
			keepsStatus := isUntouched(values, "status") && update.Status != notices.Postmortem.String()
			if old != nil && old.IsIncident() && keepsStatus {
				update.Status = standingOf(*old, now.Unix()).lastingStatus().String()
			}
			draft, err := withUpdate(old, update)
			if err == nil {
				draft.Impact = cmp.Or(values.Get("impact"), draft.Impact)
			}
			return draft, err
		},
		fieldOf: func(fault notices.Fault, draft *notices.Draft) string {
			return fieldInUpdate(fault, len(draft.Updates)-1)
		},
	}
	f.Sections[0].Fields = append(f.Sections[0].Fields, quietField(quietUpdate))
	if notice.IsIncident() {
		impact := impactField()
		impact.Choices = slices.Insert(impact.Choices, 0, choice{Label: "As it is"})
		f.Sections = append(f.Sections, section{Title: "Change the impact", Fields: []field{impact}})
	}
	return f
}

// correctionForm corrects an update, which keeps its id.
func correctionForm(notice notices.Notice, update notices.Update, now time.Time) form {
	return form{
		Heading:  "Correct the update",
		Button:   "Save",
		Sections: updateSections(notice, update, now),
		initial:  valuesOfUpdate(notice, update),
		edit: func(old *notices.Notice, values url.Values, _ string) (*notices.Draft, error) {
			if old == nil {
				return nil, notFound()
			}
			place := old.PlaceOf(update.ID)
			if place < 0 {
				return nil, notFound()
			}
			draft := old.Draft()
			latest := valuesOfUpdate(*old, old.Updates[place])
			draft.Updates[place] = updateOf(over(latest, values), update.ID)
			draft.Updates[place].IsQuiet = old.Updates[place].IsQuiet
			return &draft, nil
		},
		fieldOf: func(fault notices.Fault, draft *notices.Draft) string {
			return fieldInUpdate(fault, slices.IndexFunc(draft.Updates, func(u notices.DraftUpdate) bool { return u.ID == update.ID }))
		},
	}
}

func deleteUpdateForm(id string) form {
	return form{
		Heading:    "Delete the update",
		Lead:       "This removes it for good. Readers and subscribers may have seen it.",
		Button:     "Delete",
		IsDeletion: true,
		edit: func(old *notices.Notice, _ url.Values, _ string) (*notices.Draft, error) {
			switch {
			case old == nil || old.PlaceOf(id) < 0:
				return nil, errDone
			case old.IsIncident() && len(old.Updates) == 1 && old.Disregard.To == 0:
				return nil, refuse(http.StatusBadRequest, "", "an incident needs an update; correct this one, or delete the whole notice")
			}
			draft := old.Draft()
			draft.Updates = slices.DeleteFunc(draft.Updates, func(u notices.DraftUpdate) bool { return u.ID == id })
			return &draft, nil
		},
	}
}

// updateSections returns the fields for an update, with a choice for any status and date that it has.
func updateSections(notice notices.Notice, update notices.Update, now time.Time) []section {
	statuses := notices.IncidentStatuses()
	times := section{Title: "Time", Fields: []field{timeField("at", "Time of the update", "Leave it empty for now.")}}
	var period []field
	if notice.IsMaintenance() {
		statuses = []notices.Status{notices.Note, notices.Scheduled, notices.InProgress, notices.Verifying, notices.Completed, notices.Cancelled}
		times.Title = "Extend it, or give a time"
		times.Fields = slices.Insert(times.Fields, 0, timeField("end", "New end", "Downtime until then is planned. It changes only this period."))
	}
	if notice.IsMaintenance() && notice.Schedule.Repeats() || update.Date != 0 {
		period = []field{periodField(notice, update.Draft().Date, now.Unix())}
	}
	if !slices.Contains(statuses, update.Status) {
		statuses = append(statuses, update.Status)
	}
	times.Fields = append(times.Fields, zoneField(now))
	status := statusField(statuses...)
	if notice.IsMaintenance() {
		status.Hint = "If the work runs over, pick In progress. It then stays open until you complete it."
	}
	return []section{{Fields: append(period, status, textField("Message"))}, times}
}
