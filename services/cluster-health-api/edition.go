package healthapi

import (
	"net/http"
	"sync"

	"github.com/cluster-health/cluster-health/internal/page"
	"github.com/cluster-health/cluster-health/internal/status"
)

const badgePath = "/badge.svg"

// edition is the status page of one round, ready to send.
type edition struct {
	answers map[string]*answer // by path; nil for one that is 503
	badges  map[badgeKey]*badge
	hasData bool
	policy  []string
}

// badgeKey has no name for a whole group, and neither part for everything.
type badgeKey struct{ group, name string }

// badge is drawn when it is first asked for, since few of a large fleet's ever are.
type badge struct {
	label   string
	summary status.Summary
	once    sync.Once
	answer  *answer
}

// newEdition takes a nil report before any data, and then the headers of the groups.
func newEdition(site page.Site, headers []string, report *status.Report) (*edition, error) {
	documents, err := site.Render(report)
	if err != nil {
		return nil, err
	}
	e := &edition{answers: map[string]*answer{}, badges: map[badgeKey]*badge{}, hasData: report != nil, policy: []string{page.SecurityPolicy()}}
	for path, document := range documents {
		if e.answers[path] = nil; document.Body != nil {
			e.answers[path] = answerWith(document.ContentType, document.Body)
		}
	}
	if report == nil {
		report = &status.Report{}
		for _, header := range headers {
			report.Groups = append(report.Groups, status.Group{Header: header})
		}
	}
	for _, group := range report.Groups {
		e.badges[badgeKey{group: group.Header}] = &badge{label: group.Header, summary: status.Summarize(group.Rows)}
		for name, summary := range group.SummaryByName() {
			e.badges[badgeKey{group.Header, name}] = &badge{label: name, summary: summary}
		}
	}
	e.badges[badgeKey{}] = &badge{label: site.Title, summary: report.Summary()}
	return e, nil
}

func (e *edition) has(path string) bool {
	_, ok := e.answers[path]
	return ok || path == badgePath
}

func (e *edition) send(w http.ResponseWriter, r *http.Request) int {
	w.Header()["Content-Security-Policy"] = e.policy
	found := e.answers[r.URL.Path]
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		return sendJSONError(w, http.StatusMethodNotAllowed, "method not allowed")
	case r.URL.Path == badgePath:
		return e.sendBadge(w, r)
	case found == nil:
		return sendJSONError(w, http.StatusServiceUnavailable, "status data unavailable")
	}
	return found.send(w, r)
}

func (e *edition) sendBadge(w http.ResponseWriter, r *http.Request) int {
	query := r.URL.Query()
	key := badgeKey{query.Get("group"), query.Get("name")}
	if !e.hasData {
		key.name = "" // The row may well exist, and its group's badge says "no data" as well.
	}
	b := e.badges[key]
	if b == nil {
		return sendJSONError(w, http.StatusNotFound, "no such group or row")
	}
	b.once.Do(func() { b.answer = answerWith(page.SVG, page.Badge(b.label, b.summary)) })
	return b.answer.send(w, r)
}

// sendJSONError takes text that needs no escaping.
func sendJSONError(w http.ResponseWriter, status int, text string) int {
	return sendFailure(w, status, page.JSON, []byte(`{"error":"`+text+`"}`))
}
