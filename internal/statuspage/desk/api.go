package desk

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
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
		writeRefusal(w, databaseAway())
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
		writeRefusal(w, databaseAway())
	case notice == nil:
		writeRefusal(w, notFound())
	default:
		d.writeNotice(w, http.StatusOK, notice, nil)
	}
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
