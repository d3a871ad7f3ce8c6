package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const WebhookSecret = "whsec_dGhlIHNlY3JldCBvZiBhIHRlc3QncyB3ZWJob29r"

// Webhook is a receiver that checks each signature.
type Webhook struct {
	Entry string // in WEBHOOKS_FILE
	t     testing.TB
	mu    sync.Mutex
	got   []WebhookEvent
}

type WebhookEvent struct {
	Type string
	Data struct{ ID, Thread, Title, Text string }
	Body []byte
}

func StartWebhook(t testing.TB) *Webhook {
	hook := &Webhook{t: t}
	verifier, err := standardwebhooks.NewWebhook(WebhookSecret)
	Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // The sender has been killed.
			return
		}
		event := WebhookEvent{Body: body}
		if verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil || event.Data.ID != r.Header.Get("Webhook-Id") {
			t.Errorf("a webhook got %v with %s", r.Header, body)
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		hook.got = append(hook.got, event)
	}))
	t.Cleanup(server.Close)
	hook.Entry = "- {url: '" + server.URL + "/private-path', secret: " + WebhookSecret + "}\n"
	return hook
}

// Await returns all that it has got, once that includes an event of a type.
func (h *Webhook) Await(eventType string) (got []WebhookEvent) {
	h.t.Helper()
	err := testbed.Poll(Patiently(h.t), func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		got = slices.Clone(h.got)
		return slices.ContainsFunc(got, func(e WebhookEvent) bool { return e.Type == eventType }), nil
	})
	if err != nil {
		h.t.Fatalf("no %s among %s", eventType, got)
	}
	return got
}
