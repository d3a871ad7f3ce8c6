package health

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi"
)

// storeDownError returns what the client makes of a store that refuses the connection.
func storeDownError(t *testing.T) error {
	client, err := promapi.NewConnector(promapi.Store{URL: &url.URL{Scheme: "http", Host: "127.0.0.1:0"}, Timeout: time.Minute}).NewClient()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_, err = client.QueryRange(t.Context(), promapi.Request{Query: "up"})
	return err
}

func TestStartState(t *testing.T) {
	results := map[string]error{"success": nil, "down": storeDownError(t), "rejection": errors.New("a bad query")}
	for refreshes, want := range map[string]StartState{
		"":                       Starting,
		"success":                Refreshed,
		"success down":           Refreshed,
		"success rejection":      Refreshed,
		"down":                   StoreDown,
		"down rejection":         StoreDown,
		"down success":           StoreDown,
		"rejection down":         Rejected,
		"rejection success":      Refreshed,
		"rejection success down": Refreshed,
	} {
		s := New(testOptions())
		for result := range strings.FieldsSeq(refreshes) {
			s.swap(t.Context(), Refresh{Err: results[result]})
		}
		if got := s.StartState(); got != want {
			t.Errorf("after %q: got %v, want %v", refreshes, got, want)
		}
	}
}
