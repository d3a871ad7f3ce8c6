package desk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/web"
)

// formPage is what form.html shows.
type formPage struct {
	frame
	form
	Action   string // its own address, without any values
	Nonce    string
	Problems []problem
	Rows     []rowGroup
	More     *field // for rows that have no box; nil if all have one

	Notice  *noticeView // as it is; nil for a new one
	Preview *noticeView // as it would be
	Doomed  string      // the id of the update that the form deletes
}

// problem is a fault, at the top of a form.
type problem struct{ Field, Label, Text string }

type noticeView struct {
	standing
	Newest []notices.Update // all its updates, newest first
	Now    int64
}

// serveForm shows a form, previews it, or carries it out and leads home, so that a reload does not repeat it.
// The address picks the form, and may fill in its fields.
func (d *Desk) serveForm(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	if err != nil {
		writeRefusal(w, new(unreadable(err)))
		return
	}
	query := r.URL.Query()
	list, isCurrent := d.latest(r.Context())
	notice := find(list, query.Get("id"))
	f, found := d.formFor(query, notice)
	page := formPage{form: f, Nonce: cmp.Or(r.PostForm.Get("nonce"), rand.Text()), Notice: d.view(notice)}
	page.Action = "form?" + url.Values{"kind": {query.Get("kind")}, "id": {query.Get("id")}, "update": {query.Get("update")}}.Encode()
	if query.Get("kind") == "delete" {
		page.Doomed = query.Get("update")
	}

	values := url.Values{"timezone": {"UTC"}}
	maps.Copy(values, f.initial)
	maps.Copy(values, query)
	if r.Method == http.MethodPost {
		values = typed(r.PostForm)
	}
	var refused *refusal
	switch {
	case !found && !isCurrent:
		refused = new(databaseAway())
	case !found:
		refused = new(notFound())
	case r.Method == http.MethodPost:
		key := ids.Of("form", page.Action, page.Nonce, values.Encode()).Short()[:idLength]
		id := cmp.Or(query.Get("id"), key)
		var draft *notices.Draft
		change := func(old *notices.Notice) (_ *notices.Draft, err error) {
			draft, err = f.edit(old, values, key)
			return draft, err
		}
		if r.PostForm.Has("preview") {
			page.Preview, refused = d.preview(id, notice, change)
		} else {
			_, refused = d.save(r.Context(), id, change)
		}
		if refused == nil && !r.PostForm.Has("preview") {
			done := map[bool]string{true: "deleted", false: "saved"}[f.IsDeletion]
			web.Redirect(w, "./?"+url.Values{"done": {done}, "id": {id}}.Encode())
			return
		}
		refused = f.located(refused, draft)
	}
	d.showForm(w, page, values, refused)
}

// formFor returns the form that an address names. Without its notice, it has at most a place for what was typed.
func (d *Desk) formFor(query url.Values, notice *notices.Notice) (_ form, found bool) {
	now := d.Now()
	kind := query.Get("kind")
	updateID := query.Get("update")
	switch {
	case query.Get("id") == "":
		return newForm(kind, now)
	case notice != nil && !notice.IsOnDesk:
		return readOnlyForm(), true
	case kind == "delete" && updateID == "":
		return deleteForm(), true
	case kind == "delete":
		return deleteUpdateForm(updateID), true
	case notice == nil:
	case kind == "update":
		return updateForm(*notice, now), true
	case kind == "edit" && updateID == "":
		return noticeForm(*notice, now), true
	case kind == "edit" && placeOf(notice, updateID) >= 0:
		return correctionForm(*notice, notice.Updates[placeOf(notice, updateID)], now), true
	}
	return form{}, false
}

// typed returns the values of a form that was sent, without those that say what to do with it.
func typed(sent url.Values) url.Values {
	values := url.Values{}
	for name, all := range sent {
		for _, value := range all {
			values.Add(name, strings.ToValidUTF8(value, "\ufffd"))
		}
	}
	values.Del("nonce")
	values.Del("preview")
	return values
}

func (d *Desk) preview(id string, old *notices.Notice, change edit) (*noticeView, *refusal) {
	notice, err := d.apply(id, old, change)
	refused, isRefusal := errors.AsType[refusal](err)
	if isRefusal {
		return nil, &refused
	}
	return d.view(notice), nil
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
		refused.faults[i] = notices.Fault{Key: name, Cause: fault.Cause}
	}
	return refused
}

func (d *Desk) view(notice *notices.Notice) *noticeView {
	if notice == nil {
		return nil
	}
	view := &noticeView{standing: standingOf(*notice, d.Now().Unix()), Newest: slices.Clone(notice.Updates), Now: d.Now().Unix()}
	view.Subjects = d.Page.Overview().Subjects(*notice)
	slices.SortStableFunc(view.Newest, func(a, b notices.Update) int { return cmp.Compare(a.At, b.At) })
	slices.Reverse(view.Newest)
	return view
}

// showForm writes a form with its values, and each fault beside its field.
func (d *Desk) showForm(w http.ResponseWriter, page formPage, values url.Values, refused *refusal) {
	if page.Heading == "" {
		page.Heading = "The notice cannot be shown"
		if values.Get("text") != "" {
			page.Sections = []section{{Fields: []field{{Name: "text", Label: "What you typed", Kind: "text"}}}}
		}
	}
	page.frame = d.frame(page.Heading)
	labels := map[string]string{}
	faults := map[string][]string{}
	refused = cmp.Or(refused, &refusal{status: http.StatusOK})
	for _, fault := range refused.faults {
		faults[fault.Key] = append(faults[fault.Key], format.Capitalize(fault.Cause))
	}
	for i := range page.Sections {
		part := &page.Sections[i]
		for j := range part.Fields {
			f := &part.Fields[j]
			f.Value = values.Get(f.Name)
			f.Faults = faults[f.Name]
			for k := range f.Choices {
				f.Choices[k].IsChosen = f.Choices[k].Value == f.Value
			}
			labels[f.Name] = f.Label
			part.IsOpen = part.IsOpen || f.Faults != nil || f.Value != "" && f.Name != "timezone"
		}
	}
	for _, fault := range refused.faults {
		one := problem{Label: cmp.Or(labels[fault.Key], fault.Key), Text: format.Capitalize(fault.Cause)}
		if labels[fault.Key] != "" {
			one.Field = fault.Key
		}
		page.Problems = append(page.Problems, one)
	}

	var isWhole bool
	page.Rows, isWhole = picker(d.Page.Overview(), values)
	if !isWhole || values.Get("more") != "" {
		page.More = &field{Name: "more", Label: "Other rows", Kind: "text", Hint: "A name or a title on each line.", Value: values.Get("more")}
	}
	d.writePage(w, refused.status, d.form, page)
}
