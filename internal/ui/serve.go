package ui

import (
	"bytes"
	"html/template"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/web"
)

// WritePage answers with a page that no cache may keep. If that cannot be rendered, it answers 500 and returns why.
func WritePage(w http.ResponseWriter, status int, policy string, page *template.Template, data any) error {
	var html bytes.Buffer
	err := page.Execute(&html, data)
	if err != nil {
		web.JSONError(w, http.StatusInternalServerError, "the page cannot be rendered")
		return err
	}
	w.Header().Set("Content-Security-Policy", policy)
	web.Uncached(w, status, web.HTML, html.Bytes())
	return nil
}
