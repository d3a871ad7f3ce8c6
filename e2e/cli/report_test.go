package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// lastMonth counts minutes from the start of last month.
type lastMonth struct {
	start       time.Time
	length, now int
}

func newLastMonth() lastMonth {
	today := e2e.NewTimeline().Start.AddDate(0, 0, 30)
	end := today.AddDate(0, 0, 1-today.Day())
	start := end.AddDate(0, -1, 0)
	return lastMonth{start, int(end.Sub(start).Minutes()), int(e2e.Now().Sub(start).Minutes())}
}

func (m lastMonth) at(minute int) time.Time { return m.start.Add(time.Duration(minute) * time.Minute) }

// series has a sample each minute from two days before the month, but none where the value is NaN.
func (m lastMonth) series(name string, value func(int) float64) testbed.Series {
	made := testbed.Series{Labels: map[string]string{"__name__": "up", "node": name}}
	for minute := -2 * 1440; minute < m.now+10; minute++ {
		if v := value(minute); !math.IsNaN(v) {
			made.Add(m.at(minute).Add(30*time.Second), v)
		}
	}
	return made
}

// truth works out a row of the report from its samples. The row is in service from its first to its last, unless it is listed.
func (m lastMonth) truth(name string, target float64, isListed bool, value func(int) float64, isPlanned func(int) bool) e2e.ReportRow {
	var (
		all, observed, outages, unknown, silence int
		allLost, lost, down, planned             float64
		wasBad                                   bool
	)
	for minute := range m.length {
		v := value(minute)
		if math.IsNaN(v) || v > 1 {
			silence += 60
			continue
		}
		if all > 0 {
			unknown += silence
		}
		silence = 0
		isBad := v < 0.99
		loss := 60 * (1 - v)
		if isBad && !wasBad {
			outages++
		}
		all += 60
		allLost += loss
		wasBad = isBad
		if isPlanned(minute) {
			planned += loss
			continue
		}
		observed += 60
		lost += loss
		if isBad {
			down += loss
		}
	}
	round := func(secs float64) *int { return new(int(math.Round(secs))) }
	if isListed {
		unknown = 60*m.length - all
	}
	budget := (1 - target) * float64(observed+unknown)
	row := e2e.ReportRow{Group: "Nodes", Name: name, Title: name, Target: target, ObservedSecs: observed, BudgetSecs: *round(budget), UnknownSecs: unknown}
	if all > 0 {
		row.Availability = new(1 - lost/float64(observed))
		row.RawAvailability = new(1 - allLost/float64(all))
		if lost > budget || lost+float64(unknown) <= budget {
			row.Met = new(lost <= budget)
		}
		row.DowntimeSecs = round(down)
		row.PlannedSecs = round(planned)
		row.Outages = &outages
		row.BudgetLeftSecs = round(budget - lost)
	}
	return row
}

func during(first, end int, inside float64, outside func(int) float64) func(int) float64 {
	return func(minute int) float64 {
		if first <= minute && minute < end {
			return inside
		}
		return outside(minute)
	}
}

func TestTheReportMatchesTheSamples(t *testing.T) {
	t.Parallel()
	m := newLastMonth()
	const tenth = 9 * 1440
	up := e2e.Constant(1)
	none := math.NaN()
	rows := []struct {
		name   string
		target float64
		value  func(int) float64
	}{
		{"never", 0.999, e2e.Constant(none)},
		{"strict", 0.99995, during(tenth, tenth+3, 0, up)},
		{"=1+1", 0.999, up},
		{"edges", 0.999, during(-20, 10, 0, during(m.length-15, m.length+1, 0, up))},
		{"flapping", 0.999, func(minute int) float64 { return float64(min((minute+9000)%15, 1)) }}, // more outages than a list holds
		{"gaps", 0.999, during(tenth+610, tenth+640, none, during(tenth+1440, tenth+4*1440+5, none, during(900, 1000, 0.5, up)))},
		{"hole", 0.999, during(tenth, tenth+120, none, up)},
		{"late", 0.999, during(-9999, 19*1440+700, none, during(20*1440, 20*1440+20, 0, up))},
		{"left", 0.999, during(tenth, math.MaxInt, none, during(tenth-30, tenth, 0, up))},
		{"odd", 0.999, e2e.Constant(5)},
		{"planned", 0.999, during(tenth+120, tenth+240, 0, up)},
		{"slight", 0.999, e2e.Constant(0.9995)},
	}
	want := e2e.APIReport{Month: m.start.Format("2006-01"), Complete: true}
	fleet := []testbed.Series{m.series("hidden", up), m.series("after", during(-9999, m.length, none, up))}
	for _, row := range rows {
		isPlanned := func(minute int) bool { return row.name == "planned" && tenth+60 <= minute && minute < tenth+210 }
		want.Rows = append(want.Rows, m.truth(row.name, row.target, row.name == "never" || row.name == "strict", row.value, isPlanned))
		if row.name != "never" {
			fleet = append(fleet, m.series(row.name, row.value))
		}
	}
	store := e2e.StoreWith(t, fleet...)
	env := []string{
		"METRICS_URL=" + store.URL, "HISTORY_DAYS=1",
		e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "rows": []map[string]any{{"name": "never"}, {"name": "strict", "target": 0.99995}, {"name": "hidden", "hide": true}}}),
		"NOTICES_FILE=" + e2e.TempFile(t, fmt.Sprintf("- {id: a, title: A, affects: [{group: Nodes, name: planned}], maintenance: {start: %s, end: %s}}", e2e.Stamp(m.at(tenth+60)), e2e.Stamp(m.at(tenth+210)))),
	}

	asJSON := e2e.RunReport(t, env, "--json")
	asCSV := e2e.RunReport(t, env, "--csv", "--month", want.Month)
	e2e.ExpectEqual(t, e2e.ReadReport(t, asJSON), want)
	e2e.ExpectEqual(t, asJSON.Stderr+asCSV.Stderr, "")
	lines, err := csv.NewReader(strings.NewReader(asCSV.Stdout)).ReadAll()
	e2e.Must(t, err)
	budget := strconv.Itoa(want.Rows[2].BudgetSecs)
	e2e.ExpectEqual(t, lines[3], []string{"Nodes", "'=1+1", "'=1+1", "0.999", "1", "1", strconv.Itoa(60 * m.length), "0", "0", "0", budget, budget, "true", want.Month, "true", "0", "0", "0", ""})
	table := e2e.RunReport(t, env).Stdout
	e2e.ExpectText(t, strings.Join(strings.Fields(table), " "), m.start.Format("January 2006 (UTC) Nodes MET"), "NO 99.99", " 99.995% -", "unknown 100% 99.9% ", " 2 h hole",
		"12 rows: 4 met the target, 5 missed it, 1 unknown since the time with no data could decide it, 2 with no data.")
	thisMonth := m.at(m.length).Format("2006-01")
	e2e.ExpectText(t, e2e.RunReport(t, env, "--month="+thisMonth).Stdout, "Not complete: the period is not over.", "\n  on track ")

	s := e2e.StartBuild(t, e2e.PlainProgram, store.URL, append(env, e2e.WithPage, "HISTORY_DAYS=63", "REFRESH_SECS=3600")...)
	s.AwaitWholePage()
	e2e.ExpectEqual(t, string(s.Get("/api/report").Body), asJSON.Stdout)
	download := s.Get("/report.csv?month=" + want.Month)
	e2e.ExpectEqual(t, string(download.Body), asCSV.Stdout)
	e2e.ExpectHeaders(t, download, "Content-Type", "text/csv; charset=utf-8", "Content-Disposition", "attachment; filename=availability-"+want.Month+".csv")
	e2e.ExpectEqual(t, e2e.AwaitJSON[e2e.APIReport](s, "/api/report?month="+thisMonth, nil).Complete, false)
	e2e.ExpectText(t, s.Text("/report"), `href="report.csv?month=`+want.Month, `href="api/report?month=`+want.Month, `<option value="`+thisMonth)
	e2e.ExpectText(t, s.Text("/row?group=Nodes&name=late"), "Target missed</b>", m.start.Format("January 2006"))
	e2e.ExpectText(t, s.Text("/row?group=Nodes&name=slight"), "Spent: 2")
	e2e.ExpectText(t, s.Text("/row?group=Nodes&name=odd&day="+m.start.Format(time.DateOnly)), "its availability is unknown")
	e2e.ExpectText(t, s.Text("/row?group=Nodes&name=flapping&day="+m.start.Format(time.DateOnly)), "23:45 UTC – 23:46 UTC", "1 h 36 min")

	// This history begins on the 10th, and the month is whole all the same.
	s = e2e.StartBuild(t, e2e.PlainProgram, store.URL, append(env, e2e.WithPage, fmt.Sprint("HISTORY_DAYS=", m.now/1440-9), "REFRESH_SECS=3600")...)
	s.AwaitWholePage()
	e2e.ExpectEqual(t, string(s.Get("/api/report").Body), asJSON.Stdout)
}

func TestAMonthOfWhichTheStoreKeepsAPartIsNotComplete(t *testing.T) {
	t.Parallel()
	m := newLastMonth()
	reportFrom := func(url string) (e2e.APIReport, string) {
		env := []string{"METRICS_URL=" + url, e2e.Groups("Nodes", e2e.NodeQuery)}
		return e2e.ReadReport(t, e2e.RunReport(t, env, "--json")), e2e.RunReport(t, env).Stdout
	}
	for first, want := range map[int]string{600: "the data begins on 1 ", 14*1440 + 600: "the data begins on 15 "} {
		got, table := reportFrom(e2e.StoreWith(t, m.series("a", during(-9999, first, math.NaN(), e2e.Constant(1)))).URL)
		e2e.ExpectEqual(t, []any{got.Complete, got.Rows[0].ObservedSecs}, []any{false, 60 * (m.length - first)})
		e2e.ExpectText(t, table, "Not complete: "+want)
	}

	for minutes, want := range map[int]bool{1439: true, 1440: false} {
		got, table := reportFrom(e2e.StoreWith(t, m.series("a", during(2000, 2000+minutes, math.NaN(), e2e.Constant(1)))).URL)
		e2e.ExpectEqual(t, []bool{got.Complete, !strings.Contains(table, "there is no data from 2 ")}, []bool{want, want})
	}

	// Mimir moves the start of a query up to its retention.
	front := e2e.StartProxy(t, e2e.StoreWith(t, m.series("a", e2e.Constant(1))))
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		start, _ := strconv.ParseInt(r.Form.Get("start"), 10, 64)
		e2e.Asking("start", fmt.Sprint(max(start, m.at(14*1440+600).Unix())))(w, r, store)
	})
	got, table := reportFrom(front.URL)
	e2e.ExpectEqual(t, []any{got.Complete, got.Rows[0].ObservedSecs}, []any{false, 60 * (m.length - 15*1440)})
	e2e.ExpectText(t, table, "Not complete: the data begins on 16 ")
}

func TestTheReportCommandSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	env := []string{"METRICS_URL=" + e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery)}
	for want, args := range map[string][]string{
		"--month: not a month":             {"--month", "11/2026"},
		"--month: 2999-01 has not begun":   {"--month", "2999-01"},
		"a report has one format":          {"--csv", "--html"},
		"a report has one period":          {"--year", "2026", "--month", "2026-11"},
		"report [--month 2026-11 |":        {"2026-11"},
		"quotes if it has spaces":          {"--row", "Git", "hosting"},
		"not defined: -zone":               {"--zone", "Asia/Tokyo"},
		`"" for flag -month: it is empty`:  {"--month", ""},
		"-target: it is repeated":          {"--target", "99", "--target", "99.9"},
		"--from and --to: not two days":    {"--from", "2026-11-01"},
		`--timezone: "JST" is not a zone`:  {"--timezone", "JST"},
		`--target: "99,9" is not a target`: {"--target", "99,9"},
		`--target: "101"`:                  {"--target", "101"},
	} {
		e2e.ExpectExit(t, e2e.RunReport(t, env, args...), 2, want)
	}
	e2e.ExpectExit(t, e2e.RunReport(t, env[1:]), 2, "METRICS_URL: not set")
	e2e.ExpectExit(t, e2e.RunReport(t, append(env, "NOTICES_FILE="+e2e.TempFile(t, "- id: a"))), 2, "NOTICES_FILE, line 1")

	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("start") == fmt.Sprint(newLastMonth().at(-11).Unix()) { // the first day, with its margin
			e2e.Asking("query", "(")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	e2e.ExpectExit(t, e2e.RunReport(t, append(env, "METRICS_URL="+front.URL)), 1, `group "Nodes" (#1): the query for the minutes of 20`)

	yesterday := e2e.Now().AddDate(0, 0, -1).Format("2006-01")
	got := e2e.RunReport(t, append(env, e2e.Groups("Daily", "sum by (node) (sum_over_time(up[1d])) / 24")), "--json", "--month", yesterday)
	row := e2e.ReadReport(t, got).Rows[0]
	e2e.ExpectEqual(t, []any{*row.Availability, row.DowntimeSecs == nil, row.Outages == nil}, []any{1.0, true, true})
	e2e.ExpectText(t, got.Stderr, "warning: ", "outages and downtime are unknown")

	cmd := exec.CommandContext(e2e.Patiently(t), e2e.PlainProgram, "report", "--month", yesterday)
	cmd.Env = e2e.Environment(env...)
	terminal, err := pty.Start(cmd)
	e2e.Must(t, err)
	screen, _ := io.ReadAll(terminal) // on Linux, the end of a terminal is an error
	e2e.Must(t, cmd.Wait())
	e2e.Must(t, terminal.Close())
	e2e.ExpectText(t, string(screen), ": 0%", ": 9", "%\r\x1b[K"+e2e.Now().AddDate(0, 0, -1).Format("January 2006 (UTC)"))
}
