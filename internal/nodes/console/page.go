package console

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/actions"
	"github.com/cluster-health/cluster-health/internal/nodes/render"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

//go:embed node.html forms.html node.css
var files embed.FS

// How often the page asks again. Each time is many requests to the API server.
const (
	refreshWhileMoving = 3 * time.Second
	refreshAtRest      = 15 * time.Second
)

// pageData is what node.html shows.
type pageData struct {
	ui.Frame
	Detail    actions.Detail // has no UID if the node could not be read
	Facts     []fact
	ReadOnly  bool
	PoolLabel string

	Form    actions.Request // the action that the reader is asked about, if any, with what they have typed
	Problem *actions.Error  // why the form was not carried out, or the node could not be read
	// Obstacle is what a guard says against the action. It is in a part that refreshes, so it goes when its cause does.
	Obstacle *actions.Error
}

// fact is a cell of the node's row in the table.
type fact struct {
	Heading string
	render.Cell
}

func brand() ui.Brand {
	style, _ := files.ReadFile("node.css") // It is embedded.
	return ui.Brand{CSS: string(style)}
}

func pageFuncs() template.FuncMap {
	return template.FuncMap{
		"count":     format.Count,
		"maxReason": func() int { return actions.MaxReason },
		"minus": func(total int, parts ...int) int {
			for _, part := range parts {
				total -= part
			}
			return total
		},
	}
}

// Link returns the address of a node's page, relative to /nodes.
func Link(key nodes.Key) string {
	return "node?" + url.Values{"cluster": {key.Cluster}, "node": {key.Name}}.Encode()
}

// servePage shows a node. An action in the address only opens the form for it.
func (s *Service) servePage(w http.ResponseWriter, r *http.Request) {
	s.show(w, r, actions.Request{
		Cluster: r.FormValue("cluster"),
		Node:    r.FormValue("node"),
		Action:  actions.Action(r.FormValue("action")),
	}, nil)
}

// serveForm carries out an action, and leads back to the page, so that a reload does not repeat it.
func (s *Service) serveForm(w http.ResponseWriter, r *http.Request) {
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	req := actions.Request{
		Cluster:     r.FormValue("cluster"),
		Node:        r.FormValue("node"),
		UID:         field("uid"),
		Action:      actions.Action(field("action")),
		Confirm:     field("confirm"),
		Reason:      field("reason"),
		Pool:        field("pool"),
		Force:       field("force") != "",
		Pods:        strings.Split(field("pods"), " "), // never nil, so a form that showed no pod covers none
		SparesDrain: field("stops") == "",
	}
	if _, err := s.opts.Actions.Do(r.Context(), req); err != nil {
		s.show(w, r, req, err)
		return
	}
	web.Redirect(w, Link(nodes.Key{Cluster: req.Cluster, Name: req.Node}))
}

// show writes a node's page. refusal is why its form was not carried out, or nil.
func (s *Service) show(w http.ResponseWriter, r *http.Request, form actions.Request, refusal *actions.Error) {
	detail, err := s.opts.Actions.Detail(r.Context(), form.Cluster, form.Node)
	data := pageData{
		Frame:     ui.Frame{Title: "Nodes", Subject: form.Node, Home: "nodes", Brand: brand()},
		Detail:    detail,
		ReadOnly:  s.opts.ReadOnly,
		PoolLabel: s.opts.PoolLabel,
		Problem:   cmp.Or(refusal, err),
	}
	if err == nil {
		data.State = render.ToneOf(detail.Node).String()
		data.Facts = s.facts(detail.Node)
		data.Refresh = refreshAtRest
		if detail.Recovery != nil {
			data.Refresh = refreshWhileMoving
		}
		// A form for a node that has been replaced must not come back filled in for the new one.
		if slices.Contains(detail.Actions, form.Action) && cmp.Or(form.UID, detail.UID) == detail.UID {
			data.Form = form
		}
	}
	if err != nil && err.Kind == actions.Broken && r.Method == http.MethodGet {
		w.Header().Set("Refresh", fmt.Sprint(refreshAtRest.Seconds()))
	}
	code := http.StatusOK
	showsDeletion := refusal == nil && detail.IsDeleted
	if data.Problem != nil && !showsDeletion {
		code = statusOf(data.Problem)
	}
	data.Obstacle = detail.Obstacles[form.Action]
	if err == nil && refusal != nil && refusal.Kind == actions.Refused {
		data.Obstacle = refusal
		data.Problem = nil
	}
	s.writePage(w, code, data)
}

func (s *Service) facts(n nodes.Node) (facts []fact) {
	if n.ReportsReadAt.IsZero() {
		n.Capacity.Pods = nil // With no reports it would read "? of 110", above a list of the pods.
	}
	table := render.NewTable(nodes.View{At: n.ListedAt, Nodes: []nodes.Node{n}}, s.opts.Columns)
	for i, cell := range table.Rows[0].Cells {
		if !cell.IsName && !cell.IsState {
			facts = append(facts, fact{table.Headings[i], cell})
		}
	}
	return facts
}

// Running reports whether a drain or a terminate is under way.
func (d pageData) Running() bool {
	return d.Detail.Progress != nil && d.Detail.Progress.Outcome == actions.Started
}

// PodsThat returns how many pods a drain would treat in any of the given ways.
func (d pageData) PodsThat(ways ...actions.OnDrain) (count int) {
	for _, pod := range d.Detail.Pods {
		if slices.Contains(ways, pod.OnDrain) {
			count++
		}
	}
	return count
}

// ShownPods returns the UIDs of the pods that the form's action would lose, separated by spaces.
func (d pageData) ShownPods() string {
	var uids []string
	for _, pod := range d.Detail.Pods {
		isTerminated := d.Form.Action == actions.Terminate && pod.OnDrain != actions.Skip
		if pod.OnDrain == actions.Refuse || isTerminated {
			uids = append(uids, pod.UID)
		}
	}
	return strings.Join(uids, " ")
}

// KnowsPods tells a node with no pods from one whose pods the account may not list.
func (d pageData) KnowsPods() bool { return d.Detail.Pods != nil }
