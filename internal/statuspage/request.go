package statuspage

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	frontPath     = "/"
	rowPath       = "/row"
	groupDayPath  = "/day"
	outagesPath   = "/api/outages"
	feedPath      = "/feed.atom"
	historyPath   = "/history"
	noticePath    = "/" + notices.PathPrefix // and then the notice
	subscribePath = "/" + html.SubscribePath
)

// request names a document that is rendered only when it is asked for. It has only the parameters that its path uses,
// so no others can fill the cache.
type request struct {
	path                            string
	group, name, day, month, search string
	notice                          string
	home                            string // leads from a notice's address to the front page
	isAdmin                         bool   // it has come to the admin port
}

func isAlwaysOnRequest(path string) bool {
	return slices.Contains([]string{rowPath, groupDayPath, subscribePath}, path) || isReport(path) || strings.HasPrefix(path, noticePath)
}

// rowName returns the row that an address names, as written or as masked.
func rowName(query url.Values) string { return safetext.MaskSecrets(query.Get("name")) }

// readRequest returns what an address asks for, unless that is rendered in advance.
func readRequest(address *url.URL) (wanted request, isOnRequest bool) {
	notice, isNotice := strings.CutPrefix(address.Path, noticePath)
	if isNotice {
		return request{path: noticePath, notice: strings.TrimSuffix(notice, "/"), home: html.HomeFrom(address.EscapedPath())}, true
	}
	wanted.path = address.Path
	if address.RawQuery == "" {
		return wanted, isAlwaysOnRequest(wanted.path)
	}
	query := address.Query()
	switch wanted.path {
	case frontPath, historyPath:
		wanted.search = html.CleanQuery(query.Get("q"))
		return wanted, wanted.search != ""
	case outagesPath:
		wanted.group = query.Get("group")
		wanted.name = rowName(query)
		return wanted, wanted.group+wanted.name != ""
	case rowPath:
		wanted.group = query.Get("group")
		wanted.name = rowName(query)
		wanted.day = query.Get("day")
	case groupDayPath:
		wanted.group = query.Get("group")
		wanted.day = query.Get("day")
	case subscribePath:
		wanted.group = query.Get("group")
		wanted.name = rowName(query)
	case reportPath, reportJSONPath, reportCSVPath:
		wanted.month = query.Get("month")
	}
	return wanted, isAlwaysOnRequest(wanted.path)
}

// answer renders a document, or returns a refusal.
func (s site) answer(overview *status.Overview, wanted request) (*web.Response, error) {
	switch {
	case wanted.path == frontPath:
		return s.packer.Pack(web.HTML, func(w io.Writer) error { return s.Search(w, overview, wanted.search) })
	case wanted.path == historyPath:
		return s.packer.Pack(web.HTML, func(w io.Writer) error { return s.History(w, overview, wanted.search) })
	case wanted.path == subscribePath:
		var form html.SubscribeForm
		if wanted.group+wanted.name != "" {
			form.Rows = publicRows(overview, []notices.Target{{Group: wanted.group, Name: wanted.name}})
		}
		return s.packer.Pack(web.HTML, func(w io.Writer) error { return s.Subscribe(w, overview, form) })
	case wanted.path == noticePath:
		return s.answerNotice(overview, overview, wanted)
	case !overview.HasData():
		return nil, s.unavailable()
	case isReport(wanted.path):
		return s.answerReport(overview, wanted)
	}
	group, row, err := s.findRow(overview, wanted)
	if err != nil {
		return nil, err
	}
	if wanted.path == outagesPath {
		outages := group.Outages
		if row != nil {
			outages = row.Outages()
		}
		// An empty list must not pass for a clean record where outages cannot be known.
		outages.Incomplete = outages.Incomplete || group.HistoryOnly
		return s.packer.Pack(web.JSON, func(w io.Writer) error { return outagesJSON(w, outages) })
	}
	day, err := s.findDay(overview, wanted)
	if err != nil {
		return nil, err
	}
	return s.packer.Pack(web.HTML, func(w io.Writer) error {
		if row == nil {
			return s.GroupDay(w, overview, group, day)
		}
		return s.Row(w, overview, group, row, day)
	})
}

// answerNotice renders the page of a notice, with the outages that another overview has. That may be nil.
func (s site) answerNotice(overview, measured *status.Overview, wanted request) (*web.Response, error) {
	post, found := overview.Notices.Find(wanted.notice)
	switch {
	case found:
		return s.packer.Pack(web.HTML, func(w io.Writer) error { return s.Notice(w, overview, measured, post, wanted.home) })
	case overview.Notices.IsIncomplete:
		return nil, refusal{
			status:  http.StatusServiceUnavailable,
			text:    "some notices cannot be shown",
			heading: s.Say("Some notices cannot be shown"),
			advice:  s.Say("This may be one of them."),
		}
	}
	return nil, refusal{
		status:  http.StatusNotFound,
		text:    "no such notice",
		heading: s.Say("No such notice"),
		advice:  s.Say("It may have been deleted. The history lists all the others."),
	}
}

// findRow returns the group of a request, and its row unless it is about the whole group.
func (s site) findRow(overview *status.Overview, wanted request) (status.Group, *status.Row, error) {
	for _, group := range overview.Groups {
		if group.Header != wanted.group {
			continue
		}
		row := group.Row(wanted.name)
		wantsGroup := wanted.name == "" && wanted.path != rowPath
		if row != nil || wantsGroup {
			return group, row, nil
		}
		if group.HistoryAt.IsZero() { // The row may well exist.
			return group, nil, s.unavailable()
		}
	}
	return status.Group{}, nil, refusal{
		status:  http.StatusNotFound,
		text:    noSuchRow,
		heading: s.Say("No such component"),
		advice:  s.Say("It may have been renamed, or have had no data for as long as the history goes back."),
	}
}

// findDay returns the place of a request's day on the grid.
func (s site) findDay(overview *status.Overview, wanted request) (int, error) {
	if wanted.day == "" && wanted.path == rowPath {
		return html.NoDay, nil
	}
	day, err := time.Parse(time.DateOnly, wanted.day)
	switch {
	case err != nil:
		return 0, refusal{
			status:  http.StatusBadRequest,
			text:    "not a day; write one such as 2026-12-06",
			heading: s.Say("No such day"),
			advice:  s.Say("Write one such as %s.", "2026-12-06"),
		}
	case day.Unix() < overview.Grid.Start || day.Unix() > overview.Grid.End():
		return 0, refusal{
			status:  http.StatusNotFound,
			text:    "no such day in the history",
			heading: s.Say("No such day"),
			advice:  s.Say("It is too long ago, or has not begun in UTC."),
		}
	}
	return int((day.Unix() - overview.Grid.Start) / snapshot.DaySecs), nil
}
