package e2e

import (
	"fmt"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// IncidentTitle is that of a RunningIncident.
const IncidentTitle = "An incident during faults"

// RunningIncident is posted on the desk while things fail. Its webhook must get each update once, and in order.
type RunningIncident struct {
	s     Service
	hook  *Webhook
	texts []string
}

// StartIncident opens an incident.
func (s Service) StartIncident(hook *Webhook) *RunningIncident {
	s.T.Helper()
	body := fmt.Sprintf(`{"id": "faults", "title": %q, "impact": "none", "updates": [{"status": "investigating", "text": "0"}]}`, IncidentTitle)
	ExpectEqual(s.T, s.Desk(http.MethodPost, "notices", body).Status, http.StatusCreated)
	return &RunningIncident{s: s, hook: hook, texts: []string{"0"}}
}

// Update posts one, and tries again for as long as the database is away.
func (i *RunningIncident) Update() {
	i.s.T.Helper()
	i.post("monitoring")
}

func (i *RunningIncident) post(status string) {
	i.s.T.Helper()
	text := fmt.Sprint(len(i.texts))
	body := fmt.Sprintf(`{"id": %q, "status": %q, "text": %[1]q}`, text, status)
	Must(i.s.T, testbed.Poll(Patiently(i.s.T), func() (bool, error) {
		return i.s.Desk(http.MethodPost, "notices/faults/updates", body).Status == http.StatusCreated, nil
	}))
	i.texts = append(i.texts, text)
}

// Resolve ends the incident, checks what the webhook has got, and returns the number of posts.
func (i *RunningIncident) Resolve() int {
	i.s.T.Helper()
	i.post("resolved")
	var got []string
	for _, event := range i.hook.Await("incident.resolved") {
		if event.Data.Title == IncidentTitle {
			got = append(got, event.Data.Text)
		}
	}
	ExpectEqual(i.s.T, got, i.texts)
	return len(i.texts)
}
