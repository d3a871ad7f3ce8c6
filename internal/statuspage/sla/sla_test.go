package sla

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func TestMonths(t *testing.T) {
	march, err := ParseMonth("2028-03", time.UTC)
	if err != nil || march.MonthBefore().Secs() != 29*snapshot.DaySecs {
		t.Errorf("got %v, %v", march, err)
	}
	for p, want := range map[timeline.Period]string{
		{From: march.From, To: march.To - 1}: "[2028-03]", {From: march.From - 61*snapshot.DaySecs, To: march.To}: "[2028-04 2028-03 2028-02 2028-01 2027-12]",
	} {
		if got := fmt.Sprint(MonthsOf(p)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, text := range []string{"", "2026-1", "2026-13", "11-2026", "2026-11-01", "0026-11"} {
		if _, err := ParseMonth(text, time.UTC); err == nil {
			t.Errorf("%q is taken for a month", text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-a": "'-a", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "＝1": "'＝1", "a;=1": "a;'=1", "\t=1": `\u0009=1`,
		"a-b=c": "a-b=c", `büro, "eins"`: `büro, "eins"`, "\x1b[2J\u009b\u202e": `\u001b[2J\u009b\u202e`,
	} {
		report := Report{Term: MonthOf(0), IsRunning: true, overview: &status.Overview{}, Rows: []Row{{Group: name, Name: name, Title: name, Target: 0.999, Availability: new(1e-7), BudgetLeftSecs: new(int64(-5))}}}
		var asCSV, asJSON, asTable strings.Builder
		if err := fmt.Sprint(report.WriteCSV(&asCSV), report.WriteJSON(&asJSON), report.WriteTable(&asTable)); err != "<nil> <nil> <nil>" {
			t.Fatal(err)
		}
		lines, err := csv.NewReader(strings.NewReader(asCSV.String())).ReadAll()
		if err != nil || lines[0][0] != "\ufeffgroup" || strings.Join(lines[1], "|") != strings.Repeat(want+"|", 3)+"0.999|0.0000001||0||||0|-5||1970-01|false|0|0|0|" {
			t.Errorf("%q gives %q, %v", name, lines, err)
		}
		var read struct{ Rows []Row }
		if err := json.Unmarshal([]byte(asJSON.String()), &read); err != nil || read.Rows[0].Name != name {
			t.Errorf("%q gives %s, %v", name, asJSON.String(), err)
		}
		if all := asCSV.String() + asJSON.String() + asTable.String(); strings.ContainsAny(all, "\x1b\u009b\u202e\t") {
			t.Errorf("a terminal would obey %q", all)
		}
	}
}
