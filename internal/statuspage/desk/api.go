package desk

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Notice is one as the JSON has it: the keys of the file, and how it stands.
type Notice struct {
	notices.Draft
	Info Info `json:"info"` // is ignored in a request, so that a reply can be sent back
}

// Info is what follows from a notice.
type Info struct {
	Source   string   `json:"source"` // "desk" or "file"
	Status   string   `json:"status"`
	Start    string   `json:"start"`
	IsOver   bool     `json:"over"`
	IsPublic bool     `json:"public"`
	Warnings []string `json:"warnings,omitzero"`
}

// List is the reply to a request for all notices.
type List struct {
	Notices  []Notice `json:"notices"`
	Faults   []string `json:"faults"` // of the file
	Warnings []string `json:"warnings"`
}

// Failure is the reply to a request that has changed nothing.
type Failure struct {
	Error  string  `json:"error"` // has a line for each fault
	Faults []Fault `json:"faults"`
}

// Fault is what is wrong with one field. That is empty if the fault lies elsewhere.
type Fault struct {
	Field string `json:"field"`
	Cause string `json:"cause"`
}

func (s standing) json() Notice {
	source := "file"
	if s.IsOnDesk {
		source = "desk"
	}
	return Notice{Draft: s.Draft(), Info: Info{
		Source:   source,
		Status:   s.Episode.Status.String(),
		Start:    format.RFC3339(s.Episode.From),
		IsOver:   s.IsOver(),
		IsPublic: s.IsPublic,
	}}
}

func (d *Desk) serveList(w http.ResponseWriter, r *http.Request) {
	list, isCurrent := d.latest(r.Context())
	if !isCurrent {
		writeRefusal(w, new(databaseAway()))
		return
	}
	reply := List{Faults: faultsOf(list), Warnings: d.Page.Warnings(list)}
	for _, s := range standings(list.Notices, d.Now().Unix()) {
		reply.Notices = append(reply.Notices, s.json())
	}
	writeJSON(w, http.StatusOK, reply)
}

func (d *Desk) serveOne(w http.ResponseWriter, r *http.Request) {
	list, isCurrent := d.latest(r.Context())
	notice := find(list, r.PathValue("id"))
	switch {
	case !isCurrent: // An old form, sent back, would undo newer updates.
		writeRefusal(w, new(databaseAway()))
	case notice == nil:
		writeRefusal(w, new(notFound()))
	default:
		d.writeNotice(w, http.StatusOK, notice, nil)
	}
}

func databaseAway() refusal {
	return refuse(http.StatusServiceUnavailable, "", "the database does not answer; ask again in a moment. The service's log has the cause.")
}

func (d *Desk) serveCreate(w http.ResponseWriter, r *http.Request) {
	var body Notice
	if !readJSON(w, r, &body) {
		return
	}
	id := cmp.Or(strings.TrimSpace(body.ID), newID())
	saved, refused := d.save(r.Context(), id, func(old *notices.Notice) (*notices.Draft, error) {
		if old != nil {
			return nil, refuse(http.StatusConflict, "id", "a notice has it already; add an update to that one, or use another id")
		}
		return &body.Draft, nil
	})
	d.writeNotice(w, http.StatusCreated, saved, refused)
}

func (d *Desk) serveReplace(w http.ResponseWriter, r *http.Request) {
	var body Notice
	if !readJSON(w, r, &body) {
		return
	}
	id := r.PathValue("id")
	saved, refused := d.save(r.Context(), id, func(old *notices.Notice) (*notices.Draft, error) {
		switch {
		case old == nil:
			return nil, notFound()
		case cmp.Or(strings.TrimSpace(body.ID), id) != id:
			return nil, refuse(http.StatusBadRequest, "id", "it is not that of the address, and links rest on it; leave it out")
		}
		return &body.Draft, nil
	})
	d.writeNotice(w, http.StatusOK, saved, refused)
}

func (d *Desk) serveUpdate(w http.ResponseWriter, r *http.Request) {
	var update notices.DraftUpdate
	if !readJSON(w, r, &update) {
		return
	}
	place := -1
	saved, refused := d.save(r.Context(), r.PathValue("id"), func(old *notices.Notice) (*notices.Draft, error) {
		if old != nil {
			place = len(old.Updates)
		}
		return withUpdate(old, update)
	})
	if refused != nil {
		for i, fault := range refused.faults {
			refused.faults[i] = notices.Fault{Key: fieldInUpdate(fault, place), Cause: fault.Cause}
		}
	}
	d.writeNotice(w, http.StatusCreated, saved, refused)
}

func (d *Desk) serveDelete(w http.ResponseWriter, r *http.Request) {
	_, refused := d.save(r.Context(), r.PathValue("id"), func(old *notices.Notice) (*notices.Draft, error) {
		if old == nil {
			return nil, notFound()
		}
		return nil, nil
	})
	if refused != nil {
		writeRefusal(w, refused)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// readJSON fills a value from the body, or else answers the request. A key that it does not know is a fault, as in the file.
func readJSON(w http.ResponseWriter, r *http.Request, into any) (ok bool) {
	body, err := io.ReadAll(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		writeRefusal(w, new(unreadable(err)))
		return false
	}
	err = json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if err != nil {
		writeRefusal(w, new(explain(err)))
	}
	return err == nil
}

func unreadable(err error) refusal {
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	if isTooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "", "the request is over the limit of 1 MiB; shorten its texts")
	}
	return refuse(http.StatusBadRequest, "", "the request did not arrive whole; send it again")
}

// explain rewrites an error of the library, which names Go types.
func explain(err error) refusal {
	wrong, isValidJSON := errors.AsType[*json.SemanticError](err)
	if !isValidJSON {
		return refuse(http.StatusBadRequest, "", "the body is not JSON in UTF-8 ("+safetext.Excerpt(err.Error())+"); correct it")
	}
	field := ""
	for token := range wrong.JSONPointer.Tokens() {
		place, err := strconv.Atoi(token)
		if err == nil {
			field = notices.ItemOf(field, place)
		} else {
			field += "." + safetext.Excerpt(token)
		}
	}
	cause := "it must be a text in quotes"
	switch {
	case errors.Is(err, json.ErrUnknownName):
		cause = "no such key is known there; the keys are " + keysOf(wrong.GoType)
	case wrong.GoType.Kind() == reflect.Slice:
		cause = "it must be a list"
	case wrong.GoType.Kind() == reflect.Bool:
		cause = "it must be true or false, with no quotes"
	case wrong.GoType.Kind() == reflect.Struct:
		cause = "it must be an object, with keys from " + keysOf(wrong.GoType)
	}
	return refuse(http.StatusBadRequest, strings.TrimPrefix(field, "."), cause)
}

func keysOf(object reflect.Type) string {
	var keys []string
	for _, field := range reflect.VisibleFields(object) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

func (d *Desk) writeNotice(w http.ResponseWriter, status int, notice *notices.Notice, refused *refusal) {
	if refused != nil {
		writeRefusal(w, refused)
		return
	}
	now := d.Now().Unix()
	reply := standingOf(*notice, now).json()
	reply.Info.Warnings = d.Page.Warnings(notices.List{Notices: []notices.Notice{*notice}})
	reply.Info.Warnings = append(reply.Info.Warnings, notice.Waiting(now)...)
	writeJSON(w, status, reply)
}

func writeRefusal(w http.ResponseWriter, refused *refusal) {
	reply := Failure{Error: refused.Error()}
	for _, fault := range refused.faults {
		reply.Faults = append(reply.Faults, Fault{Field: fault.Field(), Cause: fault.Cause})
	}
	writeJSON(w, refused.status, reply)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, _ := json.Marshal(value, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true)) // Our types hold only plain values.
	web.Uncached(w, status, web.JSON, append(body, '\n'))
}
