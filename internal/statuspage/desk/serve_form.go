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

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/web"
)

// serveForm shows a form, previews it, or carries it out and leads home, so that a reload does not repeat it.
// The address picks the form, and may fill in its fields.
func (d *Desk) serveForm(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	if err != nil {
		writeRefusal(w, unreadable(err))
		return
	}
	query := r.URL.Query()
	list, isCurrent := d.latest(r.Context())
	notice := find(list, query.Get("id"))
	f, found := d.formFor(query, notice)
	page := formPage{
		form:   f,
		Action: "form?" + url.Values{"kind": {query.Get("kind")}, "id": {query.Get("id")}, "update": {query.Get("update")}}.Encode(),
		Nonce:  cmp.Or(r.PostForm.Get("nonce"), rand.Text()),
		Notice: d.view(notice),
	}
	if query.Get("kind") == "delete" {
		page.Doomed = query.Get("update")
	}

	values := url.Values{"timezone": {"UTC"}}
	maps.Copy(values, f.initial)
	page.Marks = marksOf(values)
	maps.Copy(values, query)
	if query.Has("together") {
		values["affects"] = rowsOf(d.Page.Overview(), query)
	}
	if r.Method == http.MethodPost {
		values = typed(r.PostForm)
		page.Marks = values.Get(marksField)
	}

	// A key has a part for the form, and a part for what was typed into it.
	const formPart = 8
	ofForm := ids.Of("form", page.Action, page.Nonce).Short()[:formPart]
	key := ofForm + ids.Of("values", values.Encode()).Short()[:idLength-formPart]
	id := cmp.Or(query.Get("id"), key)
	var draft *notices.Draft
	change := func(old *notices.Notice) (_ *notices.Draft, err error) {
		draft, err = f.edit(old, values, key)
		return draft, err
	}
	isItsEarlierPost := func(n notices.Notice) bool { return strings.HasPrefix(n.ID, ofForm) && n.ID != key }
	var refused *refusal
	switch {
	case !found && !isCurrent:
		refused = databaseAway()
	case !found:
		refused = notFound()
	case r.Method != http.MethodPost:
	case r.PostForm.Has("preview"):
		page.Preview, refused = d.preview(id, notice, change)
	case slices.ContainsFunc(list.Notices, isItsEarlierPost):
		page.Nonce = rand.Text()
		refused = refuse(http.StatusConflict, "", "this form has posted a notice already; go back to the desk to correct that one, or send this again for a second")
	default:
		_, refused = d.save(r.Context(), id, change)
		if refused == nil {
			done := "saved"
			if f.IsDeletion {
				done = "deleted"
			}
			web.Redirect(w, "./?"+url.Values{"done": {done}, "id": {id}}.Encode())
			return
		}
	}
	d.showForm(r.Context(), w, page, values, f.located(refused, draft))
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
	case kind == "edit" && notice.PlaceOf(updateID) >= 0:
		return correctionForm(*notice, notice.Updates[notice.PlaceOf(updateID)], now), true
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
	refused, isRefusal := errors.AsType[*refusal](err)
	if isRefusal {
		return nil, refused
	}
	return d.view(notice), nil
}
