package atlassian

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// Export is what some replies of a real Statuspage hold, from its public routes or its account API. Its zero value is empty.
type Export struct {
	TakesSubscribers bool // or else it refuses them

	incidents   map[string]exported
	components  map[string]exportedComponent
	subscribers []exported
}

// exported is an incident or a maintenance. A component or a subscriber decodes as one of these too, with no updates.
type exported struct {
	exportedComponent
	Status         string           `json:"status"`
	Impact         string           `json:"impact"`
	Override       string           `json:"impact_override"`
	CreatedAt      time.Time        `json:"created_at"`
	UpdatedAt      time.Time        `json:"updated_at"`
	StartedAt      time.Time        `json:"started_at"`
	ResolvedAt     time.Time        `json:"resolved_at"`
	ScheduledFor   time.Time        `json:"scheduled_for"`
	ScheduledUntil time.Time        `json:"scheduled_until"`
	Updates        []exportedUpdate `json:"incident_updates"`
	Components     []componentOrID  `json:"components"`

	Postmortem string `json:"postmortem_body"`
	// PostmortemAt is empty if the key is missing, and null while the postmortem is a draft.
	PostmortemAt jsontext.Value `json:"postmortem_published_at"`

	// These are of a subscriber.
	Mode          string `json:"mode"`
	Email         string `json:"email"`
	QuarantinedAt string `json:"quarantined_at"`
}

type exportedUpdate struct {
	ID        string    `json:"id"`
	Status    string    `json:"status"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	DisplayAt time.Time `json:"display_at"`
	Affected  []struct {
		Code string `json:"code"`
		Name string `json:"name"`
	} `json:"affected_components"`
}

type exportedComponent struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	GroupID string `json:"group_id"`
}

// componentOrID is a component as an incident lists it, or its id alone, as its group does.
type componentOrID struct{ exportedComponent }

func (c *componentOrID) UnmarshalJSON(text []byte) error {
	if jsontext.Value(text).Kind() == '"' {
		return json.Unmarshal(text, &c.ID)
	}
	return json.Unmarshal(text, &c.exportedComponent, jsontext.AllowInvalidUTF8(true))
}

// Add takes in a file. That may hold several replies, one after the other.
func (e *Export) Add(data []byte) error {
	routes := "/api/v2/incidents.json, or of /v1/pages/…/incidents"
	if e.TakesSubscribers {
		routes = "/v1/pages/…/subscribers"
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true))
	for count := 0; ; count++ {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) && count > 0 {
			return nil
		}
		if err == nil {
			err = e.addReply(value)
		}
		if err != nil {
			return fmt.Errorf("it is not Statuspage's JSON (%s); save the reply of %s, as it comes", safetext.Excerpt(err.Error()), routes)
		}
	}
}

func (e *Export) addReply(value jsontext.Value) error {
	lenient := jsontext.AllowInvalidUTF8(true)
	var items []exported
	if value.Kind() == '[' {
		err := json.Unmarshal(value, &items, lenient)
		if err != nil {
			return err
		}
		return e.addItems(items)
	}
	var reply struct {
		Incident    *exported  `json:"incident"`
		Incidents   []exported `json:"incidents"`
		Maintenance []exported `json:"scheduled_maintenances"`
		Components  []exported `json:"components"`
		Updates     []struct{} `json:"incident_updates"`
	}
	err := json.Unmarshal(value, &reply, lenient)
	switch {
	case err != nil:
		return err
	case reply.Updates != nil: // It is one incident.
		return e.addReply(slices.Concat([]byte("["), value, []byte("]")))
	case reply.Incident != nil:
		items = []exported{*reply.Incident}
	case reply.Incidents == nil && reply.Maintenance == nil && reply.Components == nil:
		return errors.New("it has no incidents, maintenance or components")
	}
	return e.addItems(slices.Concat(items, reply.Incidents, reply.Maintenance, reply.Components))
}

// addItems keeps the newest form of each incident, since the routes overlap.
func (e *Export) addItems(items []exported) error {
	if e.incidents == nil {
		e.incidents = map[string]exported{}
		e.components = map[string]exportedComponent{}
	}
	for _, item := range items {
		switch {
		case e.TakesSubscribers && item.Mode+item.Email != "":
			e.subscribers = append(e.subscribers, item)
		case item.ID == "" || item.Name == "":
			return errors.New("an item has no id or no name")
		case item.isComponent():
			e.components[item.ID] = item.exportedComponent
		case !item.UpdatedAt.Before(e.incidents[item.ID].UpdatedAt):
			e.incidents[item.ID] = item
		}
		for _, c := range item.Components {
			if c.Name != "" {
				e.components[c.ID] = c.exportedComponent
			}
		}
	}
	return nil
}

func (item exported) isComponent() bool {
	_, err := notices.Named(item.Status, notices.MaintenanceStatuses())
	return item.Updates == nil && err != nil
}
