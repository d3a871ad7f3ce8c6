// Package console serves the node console's own routes: a page for each node, the same as JSON, and the actions.
// It leaves the login to its caller.
package console

import (
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"log/slog"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/nodes/actions"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// maxBodyBytes has room for the UIDs of 3,000 pods.
const maxBodyBytes = 128 << 10

// Options configures a Service.
type Options struct {
	Actions   *actions.Service
	ReadOnly  bool     // actions are off
	Columns   []string // the node labels to show
	PoolLabel string
	Logger    *slog.Logger
}

// Service serves the routes.
type Service struct {
	opts   Options
	page   *template.Template
	policy string
}

// New returns a Service.
func New(opts Options) (*Service, error) {
	page, err := ui.ParsePage(locale.English(), pageFuncs(), files, "node.html", "forms.html")
	return &Service{opts: opts, page: page, policy: ui.SecurityPolicy(brand(), nil)}, err
}

// AddRoutes adds the routes to mux.
func (s *Service) AddRoutes(mux *http.ServeMux) {
	refuse := func(w http.ResponseWriter) {
		s.opts.Logger.Warn("node action", "outcome", "refused", "message", "the request came from another site")
		writeError(w, &actions.Error{
			Kind:    actions.Denied,
			Code:    "cross_origin",
			Message: "the request came from another site; use the console's own page, and let any proxy pass the Host header on",
		})
	}
	mux.HandleFunc("GET /node", s.servePage)
	mux.HandleFunc("GET /node/detail", s.serveDetail)
	mux.Handle("POST /node", web.SameSite(http.MaxBytesHandler(http.HandlerFunc(s.serveForm), maxBodyBytes), refuse))
	mux.Handle("POST /node/actions", web.SameSite(http.MaxBytesHandler(http.HandlerFunc(s.serveAction), maxBodyBytes), refuse))
}

func (s *Service) serveDetail(w http.ResponseWriter, r *http.Request) {
	detail, err := s.opts.Actions.Detail(r.Context(), r.FormValue("cluster"), r.FormValue("node"))
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, detail)
}

func (s *Service) serveAction(w http.ResponseWriter, r *http.Request) {
	req, badJSON := readRequest(r.Body)
	if badJSON != nil {
		writeError(w, &actions.Error{
			Kind:    actions.Invalid,
			Code:    "bad_request",
			Message: "the body is not an action (" + safetext.Excerpt(badJSON.Error()) + `); send JSON such as {"cluster": "eu", "node": "n1", "action": "cordon"}`,
		})
		return
	}
	result, err := s.opts.Actions.Do(r.Context(), req)
	switch {
	case err != nil:
		writeError(w, err)
	case result.Outcome == actions.Started:
		writeJSON(w, http.StatusAccepted, result)
	default:
		writeJSON(w, http.StatusOK, result)
	}
}

// readRequest refuses a field that it does not know, since whoever sends dryRun must not get a real drain.
func readRequest(body io.Reader) (req actions.Request, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&req)
	if err == nil && decoder.More() {
		err = errors.New("more follows the object")
	}
	return req, err
}

func statusOf(err *actions.Error) int {
	return [...]int{
		actions.Invalid:  http.StatusBadRequest,
		actions.Denied:   http.StatusForbidden,
		actions.NotFound: http.StatusNotFound,
		actions.Refused:  http.StatusConflict,
		actions.Broken:   http.StatusBadGateway,
	}[err.Kind]
}

func writeError(w http.ResponseWriter, err *actions.Error) { writeJSON(w, statusOf(err), err) }

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, _ := json.Marshal(value) // Our types hold only plain values.
	web.Uncached(w, status, web.JSON, body)
}

func (s *Service) writePage(w http.ResponseWriter, status int, data pageData) {
	err := ui.WritePage(w, status, s.policy, s.page, data)
	if err != nil {
		s.opts.Logger.Error("node view", "error", err)
	}
}
