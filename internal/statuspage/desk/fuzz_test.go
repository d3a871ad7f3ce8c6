package desk

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const weekly = "{'id': 'w', 'title': 'Work', 'maintenance': {'start': '2027-01-03 11:00', 'end': '2027-01-03 13:00', 'timezone': 'Europe/Berlin', 'repeat': 'weekly'}, " +
	"'updates': [{'id': 'u', 'text': 'Soon', 'date': '2027-01-17'}]}"

// dryDesk returns a desk whose apply checks an edit as the replica's does. That saves nothing, so no input depends on another.
func (r *replica) dryDesk() *Desk {
	return &Desk{Options: Options{Page: r.page, Now: func() time.Time { return time.Unix(r.now.Load(), 0) }}}
}

// expectEditable fails unless a notice that the desk has taken can be fetched as JSON and sent back. Every later edit does as much.
func expectEditable(t *testing.T, d *Desk, notice *notices.Notice) {
	t.Helper()
	reply := httptest.NewRecorder()
	d.writeNotice(reply, http.StatusOK, notice, nil)
	text := reply.Body.String()
	var body Notice
	must(t, json.Unmarshal([]byte(text), &body, json.RejectUnknownMembers(true)))
	again, err := d.apply(notice.ID, notice, func(*notices.Notice) (*notices.Draft, error) { return &body.Draft, nil })
	if err != nil {
		t.Fatalf("%s is refused: %v", text, err)
	}
	facts := func(n *notices.Notice) string {
		return fmt.Sprint(n.ID, n.Title, n.Affects, n.Downtime, n.Disregard, len(n.Updates), standingOf(*n, d.Now().Unix()).json().Info)
	}
	expect(t, facts(again), facts(notice))
}

func FuzzJSONBody(f *testing.F) {
	for _, seed := range []string{
		incident,
		weekly,
		"\ufeff{'title': 'T', 'impact': 'major', 'affects': [{'name': 'API'}, {'group': 'Services'}], 'downtime': {'start': '2027-01-10T10:00Z'}, " +
			"'updates': [{'at': '2027-01-10T10:00+01:00', 'status': 'identified', 'text': '*a*'}, {'status': 'resolved', 'quiet': true}]}",
		"{'title': 'T', 'disregard': {'start': '2027-01-09 10:00', 'end': '2027-01-11 10:00'}, 'timezone': 'Asia/Tokyo', 'info': {'over': true}}",
		"{'title': 'T', 'disregard': {'start': '2000-01-01T00:00+01:00', 'end': '2027-01-10T10:00Z'}}",
		"{'title': 'T', 'updates': [{'status': 'identified'}, {'status': 'resolved', 'at': '9999-12-31T23:59-05:00'}]}",
		"{'updates': [{'quiet': 'yes'}], 'other': 1}",
		"[",
	} {
		f.Add(strings.ReplaceAll(seed, "'", `"`))
	}
	d := newReplica(f, testbed.Database(f)).dryDesk()
	f.Fuzz(func(t *testing.T, text string) {
		reply := httptest.NewRecorder()
		var body Notice
		if !readJSON(reply, httptest.NewRequest(http.MethodPost, Path, strings.NewReader(text)), &body) {
			var failure Failure
			must(t, json.Unmarshal(reply.Body.Bytes(), &failure))
			expect(t, reply.Code, http.StatusBadRequest)
			expect(t, len(failure.Faults), 1)
			return
		}
		notice, err := d.apply("a", nil, func(*notices.Notice) (*notices.Draft, error) { return &body.Draft, nil })
		if err == nil {
			expectEditable(t, d, notice)
		}
	})
}

func FuzzForms(f *testing.F) {
	r := start(f, testbed.Database(f))
	r.call("POST", "notices", strings.Replace(incident, "[{", "[{'id': 'u', ", 1), 201)
	r.call("POST", "notices", weekly, 201)
	for address, pairs := range map[string][]string{
		"kind=incident":             {"title", "T", "at", "2027-01-10T10:00", "ended", "2027-01-10T11:00", "more", "API"},
		"kind=maintenance":          {"title", "T", "maintenance.start", "2027-02-01T01:00", "maintenance.end", "2027-02-01T02:00", "maintenance.repeat", "daily"},
		"kind=disregard":            {"title", "T", "disregard.start", "2027-01-10T10:00", "disregard.end", "2027-01-10T11:00"},
		"kind=update&id=a":          {"text", "*a*", "status", "resolved", "impact", "major"},
		"kind=update&id=w":          {"status", "in_progress", "end", "2027-01-10T15:00"},
		"kind=edit&id=a":            {"downtime.start", "2027-01-10T10:00", "quiet", "yes"},
		"kind=edit&id=w":            {"maintenance.except", "2027-01-24, 2027-01-31"},
		"kind=edit&id=a&update=u":   {"at", "2027-01-10T09:00", "timezone", "Asia/Tokyo"},
		"kind=delete&id=w&update=u": nil,
	} {
		f.Add(address, r.open("form?"+address, pairs...).Encode())
	}
	d := r.dryDesk()
	f.Fuzz(func(t *testing.T, address, body string) {
		query, _ := url.ParseQuery(address) // It gives the pairs that it can read.
		sent, _ := url.ParseQuery(body)
		sent.Set("preview", "yes")
		reply := r.post("form?"+query.Encode(), sent)
		if reply.Code >= http.StatusInternalServerError {
			t.Fatalf("the preview gives %d", reply.Code)
		}
		if reply.Code != http.StatusOK {
			return
		}
		expectText(t, reply.Body.String(), "</main>")

		old := find(r.page.Notices(), query.Get("id"))
		chosen, _ := d.formFor(query, old)
		id := "new"
		if old != nil {
			id = old.ID
		}
		notice, err := d.apply(id, old, func(old *notices.Notice) (*notices.Draft, error) { return chosen.edit(old, typed(sent), "key") })
		if err == nil && notice != nil {
			expectEditable(t, d, notice)
		}
	})
}
