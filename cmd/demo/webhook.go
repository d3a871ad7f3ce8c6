package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// serveWebhook prints what the service sends to a webhook on loopback, and returns the file that lists it.
func serveWebhook(dir string) (webhooksFile string, stop func(), err error) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			Type string
			Data struct{ Title, Text string }
		}
		if json.NewDecoder(r.Body).Decode(&event) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		fmt.Printf("Webhook: %s\n", safetext.Excerpt(event.Type+" | "+event.Data.Title+" | "+event.Data.Text))
	}))
	webhooksFile = filepath.Join(dir, "webhooks.yaml")
	err = os.WriteFile(webhooksFile, []byte("- url: "+receiver.URL+"\n"), 0o600)
	return webhooksFile, receiver.Close, err
}
