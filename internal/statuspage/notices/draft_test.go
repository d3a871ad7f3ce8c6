package notices

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func check(t *testing.T, text string) (Notice, []Fault) {
	t.Helper()
	draft := Draft{ID: "n", Title: "N", Timezone: "UTC"}
	err := json.Unmarshal([]byte("{"+strings.ReplaceAll(text, "'", `"`)+"}"), &draft)
	if err != nil {
		t.Fatal(text, err)
	}
	return draft.Check(time.Time{})
}

func mustCheck(t *testing.T, text string) Notice {
	t.Helper()
	notice, faults := check(t, text)
	if faults != nil {
		t.Fatal(text, faults)
	}
	return notice
}

// updates returns that key for some updates in January 2027, such as "10 02:00 in_progress 'date': '2027-01-10'".
func updates(all ...string) string {
	var items []string
	for _, one := range all {
		parts := append(strings.SplitN(one, " ", 4), "'text': ''")
		items = append(items, fmt.Sprintf("{'at': '2027-01-%s %s', 'status': '%s', %s}", parts[0], parts[1], parts[2], parts[3]))
	}
	return "'updates': [" + strings.Join(items, ", ") + "]"
}

const (
	once   = "'maintenance': {'start': '2027-01-10 02:00', 'end': '2027-01-10 04:00'}, "
	weekly = "'maintenance': {'start': '2027-01-10 02:00', 'end': '2027-01-10 04:00', 'repeat': 'weekly'}, "
	soon   = "'maintenance': {'start': '2027-01-10 02:00', 'end': '2027-01-10 04:00', 'repeat': 'weekly', 'announce': '1h'}, "
)

func TestUpdatesOnMaintenanceMeanWhatTheySay(t *testing.T) {
	for _, c := range []struct{ name, notice, now, episodes, planned string }{
		{"not announced", once + updates(), "01 00:00", "", ""},
		{"announced by its key", "'maintenance': {'start': '2027-01-15 02:00', 'end': '2027-01-15 04:00', 'announce': '15d'}", "01 00:00", "Scheduled", "01-15 02:00 2h"},
		{"announced by an update", once + updates("01 00:00 scheduled"), "01 00:00", "Scheduled", "01-10 02:00 2h"},
		{"announced late", soon + updates(), "10 00:59", "", ""},
		{"begun early", once + updates("10 01:00 in_progress"), "10 01:30", "In progress", "01-10 02:00 2h"},
		{"begun by mistake", once + updates("09 01:00 in_progress", "09 01:05 scheduled"), "09 02:00", "Scheduled", "01-10 02:00 2h"},
		{"verifying", once + updates("10 03:00 verifying"), "10 03:30", "Verifying", "01-10 02:00 2h"},
		{"completed early", once + updates("10 03:00 completed"), "10 03:30", "Completed", "01-10 02:00 1h"},
		{"called off", once + updates("09 00:00 cancelled"), "10 03:00", "Called off", ""},
		{"called off before it is announced", once + updates("01 00:00 cancelled"), "10 03:00", "", ""},
		{"called off after its start", once + updates("10 02:10 cancelled"), "10 03:00", "Called off", ""},
		{"called off, and on again", once + updates("08 00:00 cancelled", "09 00:00 scheduled"), "10 03:00", "In progress", "01-10 02:00 2h"},
		{"not ended by the clock", once + updates("10 03:55 in_progress"), "10 05:00", "In progress, running over", "01-10 02:00 2h"},
		{"ended by the clock", once + updates("10 03:55 monitoring"), "10 05:00", "Completed", "01-10 02:00 2h"},
		{"running over", weekly + updates("10 04:05 in_progress"), "10 09:00", "In progress, running over; Scheduled", "01-10 02:00 2h, 01-17 02:00 2h"},
		{"run over", weekly + updates("10 04:05 in_progress", "10 08:00 note", "10 09:00 completed"), "10 10:00", "Completed; Scheduled", "01-10 02:00 2h, 01-17 02:00 2h"},
		{"never completed", weekly + updates("10 04:05 in_progress"), "17 02:00", "Completed; In progress; Scheduled", "01-10 02:00 2h, 01-17 02:00 2h, 01-24 02:00 2h"},
		{"the next begun early", weekly + updates("17 01:00 in_progress", "17 01:30 completed"), "17 01:45", "Completed; Completed", "01-10 02:00 2h"},
		{"extended", weekly + updates("10 04:05 note 'end': '2027-01-10 06:00'"), "10 05:00", "In progress; Scheduled", "01-10 02:00 4h, 01-17 02:00 2h"},
		{"the next called off", weekly + updates("11 00:00 cancelled"), "18 00:00", "Completed; Called off; Scheduled", "01-10 02:00 2h, 01-24 02:00 2h"},
		{"the next called off before it is announced", soon + updates("11 00:00 cancelled"), "12 00:00", "Completed", "01-10 02:00 2h"},
		{"a later one called off", weekly + updates("05 00:00 cancelled 'date': '2027-01-17'"), "18 00:00", "Completed; Scheduled", "01-10 02:00 2h, 01-24 02:00 2h"},
		{"a postmortem after the next is called off", weekly + updates("11 00:00 cancelled", "12 00:00 postmortem"), "13 00:00", "Completed; Called off", "01-10 02:00 2h"},
	} {
		board := BoardAt([]Notice{mustCheck(t, c.notice)}, 0, unix("2027-01-"+c.now))
		var labels []string
		for _, post := range board.Posts {
			for _, episode := range post.Episodes {
				labels = append(labels, episode.Label(locale.English()))
			}
		}
		planned := describe(board.Effects("").Maintenance.For("a")...)
		if strings.Join(labels, "; ") != c.episodes || planned != c.planned {
			t.Errorf("%s: %q, with %q planned; want %q and %q", c.name, labels, planned, c.episodes, c.planned)
		}
	}
}

func TestAnUpdateJustAfterAPeriodIsAboutThatPeriod(t *testing.T) {
	notice := mustCheck(t, weekly+updates("10 04:05 note", "11 00:00 note"))
	episodes := BoardAt([]Notice{notice}, 0, unix("2027-01-12 00:00")).Posts[0].Episodes
	if len(episodes[0].Updates) != 1 || len(episodes[1].Updates) != 1 {
		t.Errorf("%+v", episodes)
	}
}

func TestUpdatesWithIDsKeepTheirOrderWithinASecond(t *testing.T) {
	notice := mustCheck(t, updates("10 02:00 resolved 'id': 'a'", "10 02:00 investigating 'id': 'b'"))
	got := BoardAt([]Notice{notice}, 0, timeline.Forever).Posts[0].Current().Status
	if got != Investigating {
		t.Error(got)
	}
}

func TestFaultsAndSlipsNameTheirField(t *testing.T) {
	open := updates("10 02:00 identified")
	for text, want := range map[string]string{
		updates("10 02:00 in_progress"):                                                            "updates[0].status",
		updates("10 02:00 identified 'end': '2027-01-10 03:00'"):                                   "updates[0].end",
		updates("10 02:00 identified 'id': 'a'", "10 02:00 resolved 'id': 'a'"):                    "updates[1].id",
		weekly + updates("10 02:00 cancelled 'date': '2027-01-11'"):                                "updates[0].date",
		"'maintenance': {'start': '2027-01-10 02:00', 'end': '2027-01-10 04:00', 'announce': '7'}": "maintenance.announce",
		once + "'downtime': {'start': '2027-01-10 02:00'}":                                         "downtime.end",
		"'disregard': {'start': '2027-01-10 02:00'}":                                               "disregard.end",
		"'disregard': {'start': '2027-01-10 02:00', 'end': '2027-01-10 01:00'}":                    "disregard.end",
		"'downtime': {'start': '2027-01-10 02:00', 'end': '2027-01-10 03:00'}":                     "updates",
		"'affects': [{'group': 'A', 'name': ' '}], " + open:                                        "affects[0].name",

		updates("10 04:00 identified"):                                                  "slip updates[0].at",
		updates("10 02:30 identified", "10 02:00 resolved"):                             "slip updates[1].at",
		"'downtime': {'start': '2027-01-10 04:00'}, " + open:                            "slip downtime.start",
		"'downtime': {'start': '2027-01-10 02:30'}, " + updates("10 02:00 resolved"):    "slip downtime.start",
		once + updates("10 02:30 note 'end': '2027-01-10 01:00'"):                       "slip updates[0].end",
		weekly + updates("10 02:30 note 'end': '2027-01-17 03:00'"):                     "slip updates[0].end",
		updates("10 02:30 identified", "10 02:00 resolved", "10 09:00 resolved"):        "slip updates[1].at",
		"'downtime': {'start': '2027-01-10 02:00', 'end': '2027-01-11 02:00'}, " + open: "slip downtime.end",
		"'disregard': {'start': '2027-01-10 02:00', 'end': '2062-01-10 03:00'}":         "slip disregard.end",
		weekly + updates("10 02:30 completed 'date': '2027-01-17'"):                     "slip updates[0].status",
		weekly + updates("10 02:30 in_progress 'date': '2027-01-17'"):                   "slip updates[0].status",

		once + updates("10 01:00 in_progress", "10 01:30 completed"):                      "",
		updates("10 02:00 identified", "10 02:10 resolved", "10 02:30 identified"):        "",
		updates("10 02:00 resolved", "10 02:30 postmortem"):                               "",
		updates("10 02:00 identified", "10 09:00 resolved"):                               "",
		weekly + updates("10 02:30 note 'end': '2027-01-17 05:00', 'date': '2027-01-17'"): "",
	} {
		notice, faults := check(t, text)
		var got []string
		for _, fault := range faults {
			got = append(got, fault.Field())
		}
		if faults == nil {
			for _, slip := range notice.Slips(Notice{}, unix("2027-01-10 03:00")) {
				got = append(got, "slip "+slip.Field())
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestANoticeComesBackFromItsDraft(t *testing.T) {
	for _, text := range []string{
		soon + updates("05 00:00 cancelled 'date': '2027-01-17'", "10 03:00 note 'end': '2027-01-10 06:00', 'id': 'x'"),
		"'timezone': 'Europe/Berlin', 'maintenance': {'start': '2027-03-28 02:30', 'end': '2027-03-28 04:00', 'repeat': 'daily', 'except': ['2027-03-30']}",
		"'timezone': 'Europe/Berlin', 'maintenance': {'start': '2027-10-31T02:00+01:00', 'end': '2027-10-31 04:00', 'announce': '0'}",
		"'timezone': '', 'maintenance': {'start': '2027-03-27T03:00+05:30', 'end': '2027-03-27T03:00Z', 'repeat': 'daily'}",
		"'impact': 'critical', 'text': 'a\\nb', 'affects': [{'group': ''}, {'group': 'A', 'name': 'x'}], 'downtime': {'start': '2027-01-10 01:00'}, " + updates("10 02:00 resolved"),
		"'disregard': {'start': '2027-01-10 02:00:07', 'end': '2027-01-10 03:00', 'timezone': 'Asia/Tokyo'}",
	} {
		notice := mustCheck(t, text)
		again, faults := notice.Draft().Check(time.Time{})
		if faults != nil || !reflect.DeepEqual(again.NextPeriods(0, 5), notice.NextPeriods(0, 5)) {
			t.Errorf("%s gives %v and %v", text, faults, again.NextPeriods(0, 5))
		}
		again.Schedule = notice.Schedule
		if !reflect.DeepEqual(again, notice) {
			t.Errorf("%s gives\n%+v, not\n%+v", text, again, notice)
		}
	}
}

func TestATitleStandsForItsRowUnlessARowHasItAsAName(t *testing.T) {
	directory := Directory{{
		Header:   "svc",
		Title:    "Services",
		Listed:   []Row{{Name: "api-1", Title: "API"}, {Name: "api-2", Title: "API"}, {Name: "web-2", Title: "web"}},
		Unlisted: map[string]bool{"web": true},
	}}
	for target, want := range map[Target]string{
		{"services", "api"}: "[{svc api-1} {svc api-2}] false",
		{"svc", "web"}:      "[{svc web}] false",
		{"Services", ""}:    "[{svc }] false",
		{"svc", "db"}:       "[{svc db}] true",
		{"other", "API"}:    "[{other API}] true",
	} {
		found, cause := directory.Resolve(target)
		got := fmt.Sprint(found, " ", cause != "")
		if got != want {
			t.Errorf("%v gives %s, want %s", target, got, want)
		}
	}
}
