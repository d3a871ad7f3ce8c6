package e2e

import (
	"bytes"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func OddNames() []string {
	return []string{"a/b", "a_b", "a b", "a+b", "A.B", "<b>x</b>", "büro 🚨", `"&name=]]>%41#`, strings.Repeat("long", 75)}
}

// OddFleet starts a store with a row for each odd name. Row i was down for i+1 minutes yesterday, and the first is down now.
func OddFleet(t testing.TB, l Timeline) *testbed.Store {
	t.Helper()
	var fleet []testbed.Series
	for i, name := range OddNames() {
		series := l.Series("up", l.Today-1440, func(minute int) float64 {
			if i == 0 && minute >= l.Now-20 {
				return 0
			}
			return UpExcept(l.Today-600, l.Today-599+i)(minute)
		})
		series.Labels["node"] = name
		fleet = append(fleet, series)
	}
	return StoreWith(t, fleet...)
}

const WithPage = "STATUS_PAGE=true"

type APIStatus struct {
	GeneratedAt, Start time.Time
	Stale              bool
	Days               int
	Status             string
	Groups             []struct {
		Header string
		Title  string
		Rows   []APIRow
		Stale  bool
	}
}

type APIRow struct {
	Name, Status  string
	Uptime, Today any
	DaysWithData  int
	Values        []any
	OutOfRange    bool

	Availability any
	ObservedSecs int
	Since        *time.Time
	Retired      bool
	Title        string
	Maintenance  bool
}

type APIOutages struct {
	Truncated bool
	Outages   []APIOutage
}

type APIOutage struct {
	Group, Name  string
	Start        time.Time
	End          *time.Time
	DowntimeSecs int
	SilentSince  *time.Time
	PlannedSecs  int
}

// AwaitJSON returns the first 200 that fits, and refuses a field that T does not have.
func AwaitJSON[T any](s Service, path string, fits func(T) bool) (got T) {
	s.T.Helper()
	err := testbed.Poll(Patiently(s.T), func() (bool, error) {
		reply := s.Get(path)
		if reply.Status != http.StatusOK {
			return false, nil
		}
		got = *new(T)
		decoder := json.NewDecoder(bytes.NewReader(reply.Body))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&got)
		return fits == nil || fits(got), err
	})
	if err != nil {
		s.T.Fatalf("%s: %v; last got %+v", path, err, got)
	}
	return got
}

// AwaitWholePage waits until the past has been fetched, and each group has its states.
func (s Service) AwaitWholePage() {
	s.T.Helper()
	var last Response
	err := testbed.Poll(Patiently(s.T), func() (bool, error) {
		last = s.Get("/")
		return s.IsWhole(last.Body), nil
	})
	if err != nil {
		s.T.Fatalf("the page never became whole: %v", err)
	}
}

// IsWhole reports whether a front page has all of its days, and the reports have the older ones that they need.
func (s Service) IsWhole(front []byte) bool {
	hasDays := bytes.Contains(front, []byte(`id="outages"`)) && !bytes.Contains(front, []byte(`id="incomplete"`))
	return hasDays && !strings.Contains(s.Text("/report")+s.Text("/report?month="+OldestDay().Format("2006-01")), "still being loaded")
}

func (s Service) Status() APIStatus {
	s.T.Helper()
	s.AwaitWholePage()
	return AwaitJSON[APIStatus](s, "/api/status", nil)
}

func (s Service) Outages() APIOutages {
	s.T.Helper()
	s.AwaitWholePage()
	return AwaitJSON[APIOutages](s, "/api/outages", nil)
}

func Objects(groups ...map[string]any) string {
	text, _ := json.Marshal(groups)
	return "GROUPS=" + string(text)
}

// IsHistory reports whether a request is a group's daily query, from the core or from the status page.
func IsHistory(r *http.Request) bool {
	return r.Form.Get("step") == "86400"
}

// IsPast reports whether a request is for the minutes of a day, and not for those of a round.
func IsPast(r *http.Request) bool {
	start, _ := strconv.ParseInt(r.Form.Get("start"), 10, 64)
	return !IsHistory(r) && start < Now().Add(-3*time.Hour).Unix()
}

func PublicPaths() []string {
	return append([]string{
		"/", "/history", "/feed.atom", "/history.atom", "/history.rss", "/badge.svg", "/api/status", "/api/outages", "/api/notices", "/api/v2/incidents.json",
		"/api/v2/scheduled-maintenances.json", "/api/v2/scheduled-maintenances/upcoming.json", "/api/v2/scheduled-maintenances/active.json",
	}, StatePaths()...)
}

// RequestedPaths returns one of each kind of document that is rendered on request, for a row of the group Nodes.
func RequestedPaths(name string) []string {
	row := "?group=Nodes&name=" + url.QueryEscape(name)
	yesterday := "&day=" + Now().AddDate(0, 0, -1).Format(time.DateOnly)
	return []string{"/?q=" + url.QueryEscape(name), "/row" + row, "/row" + row + yesterday, "/day?group=Nodes" + yesterday, "/api/outages" + row, "/api/report", "/report.csv", "/history?q=" + url.QueryEscape(name)}
}

// StatePaths returns the routes that have nothing to say unless a state is known, or a notice is open.
func StatePaths() []string {
	return []string{"/api/v2/summary.json", "/api/v2/status.json", "/api/v2/components.json", "/api/v2/incidents/unresolved.json"}
}

func (s Service) Text(path string) string {
	s.T.Helper()
	return html.UnescapeString(string(s.Get(path).Body))
}
