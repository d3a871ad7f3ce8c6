package desk

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// formPage is what form.html shows.
type formPage struct {
	frame
	form
	Action   string // its own address, without any values
	Nonce    string
	Marks    string // see marksField
	Problems []problem
	Rows     []html.BoxGroup
	More     *field // for rows that have no box; nil if all have one

	Notice  *noticeView // as it is; nil for a new one
	Preview *noticeView // as it would be
	Reach   string      // whom the preview would be sent to
	Doomed  string      // the id of the update that the form deletes
}

// problem is a fault, at the top of a form.
type problem struct{ Field, Label, Text string }

type noticeView struct {
	standing
	Newest []notices.Update // all its updates, newest first
	Now    int64
}

// located returns a refusal whose faults have the names of the form's fields as their keys.
func (f form) located(refused *refusal, draft *notices.Draft) *refusal {
	if refused == nil {
		return nil
	}
	for i, fault := range refused.faults {
		name := fault.Field()
		switch {
		case strings.HasPrefix(name, "affects"):
			name = "affects"
		case f.fieldOf != nil && draft != nil:
			name = f.fieldOf(fault, draft)
		}
		if strings.HasPrefix(name, "updates[") { // No field has it.
			name = ""
			fault.Cause = "in another update, " + fault.Cause + ". The links below correct or delete that."
		}
		refused.faults[i] = notices.Fault{Key: name, Cause: fault.Cause}
	}
	return refused
}

func (d *Desk) view(notice *notices.Notice) *noticeView {
	if notice == nil {
		return nil
	}
	now := d.Now().Unix()
	view := &noticeView{standing: standingOf(*notice, now), Newest: slices.Clone(notice.Updates), Now: now}
	view.Subjects = d.Page.Overview().Subjects(notice.Affects)
	slices.SortStableFunc(view.Newest, func(a, b notices.Update) int { return cmp.Compare(a.At, b.At) })
	slices.Reverse(view.Newest)
	return view
}

// showForm writes a form with its values, and each fault beside its field.
func (d *Desk) showForm(ctx context.Context, w http.ResponseWriter, page formPage, values url.Values, refused *refusal) {
	if page.Heading == "" {
		page.Heading = "The notice cannot be shown"
		wasEmpty := func(f field) bool { return values.Get(f.Name) == "" }
		page.Sections = []section{{Fields: slices.DeleteFunc([]field{titleField(), textField("What you typed")}, wasEmpty)}}
	}
	page.frame = d.frame(page.Heading)
	refused = cmp.Or(refused, &refusal{status: http.StatusOK})
	d.fillFields(ctx, &page, values, refused.faults)
	page.Problems = page.problems(refused.faults)
	if page.Preview != nil && d.Notifier != nil {
		page.Reach = d.reachOfChange(ctx, page.Preview.Notice)
	}

	var isWhole bool
	page.Rows, isWhole = html.Picker(locale.English(), d.Page.Overview(), html.TargetsOf(values["affects"]))
	if !isWhole || values.Get("more") != "" {
		page.More = &field{Name: "more", Label: "Other rows", Kind: "text", Hint: "A name or a title on each line.", Value: values.Get("more")}
	}
	d.writePage(w, refused.status, d.form, page)
}

// fillFields gives each field its value and its faults, and opens the folds that have either.
func (d *Desk) fillFields(ctx context.Context, page *formPage, values url.Values, faults []notices.Fault) {
	causes := map[string][]string{}
	for _, fault := range faults {
		causes[fault.Key] = append(causes[fault.Key], format.Capitalize(fault.Cause))
	}
	for i := range page.Sections {
		part := &page.Sections[i]
		for j := range part.Fields {
			f := &part.Fields[j]
			f.Value = values.Get(f.Name)
			f.Faults = causes[f.Name]
			for k := range f.Choices {
				f.Choices[k].IsChosen = f.Choices[k].Value == f.Value
			}
			if f.Kind == "check" {
				d.describeQuiet(ctx, f, page.Notice)
			}
			isFilled := f.Value != "" && f.Name != "timezone" // which has a value from the start
			part.IsOpen = part.IsOpen || isFilled || f.Faults != nil
		}
	}
}

// problems returns the faults for the top of the form, each with a link to its field if the form has that.
func (f form) problems(faults []notices.Fault) (all []problem) {
	labels := map[string]string{}
	for _, part := range f.Sections {
		for _, one := range part.Fields {
			labels[one.Name] = one.Label
		}
	}
	for _, fault := range faults {
		one := problem{Label: cmp.Or(labels[fault.Key], fault.Key), Text: format.Capitalize(fault.Cause)}
		if labels[fault.Key] != "" {
			one.Field = fault.Key
		}
		all = append(all, one)
	}
	return all
}
