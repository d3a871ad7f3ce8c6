package notices

import (
	"strings"
	"testing"
	"time"
)

// sundays returns weekly maintenance from 3 January 2027.
func sundays(t *testing.T, id, start, end string) Notice {
	return Notice{ID: id, Schedule: mustSchedule(t, "2027-01-03 "+start, "2027-01-03 "+end, "UTC", "weekly")}
}

func inJanuary(day, hour int) int64 { return time.Date(2027, 1, day, hour, 0, 0, 0, time.UTC).Unix() }

func listOf(all ...Notice) List { return List{Notices: all} }

// january returns the periods of that month, as days and hours.
func january(a Archive, l List) string {
	var parts []string
	for _, notice := range a.Apply(l).Notices {
		for period := range notice.Schedule.periods() {
			if period.From >= inJanuary(32, 0) {
				break
			}
			parts = append(parts, time.Unix(period.From, 0).UTC().Format("2:15-")+time.Unix(period.To, 0).UTC().Format("15"))
		}
	}
	return strings.Join(parts, " ")
}

func TestPeriodsThatAreOverStayWhenTheScheduleIsEdited(t *testing.T) {
	mondays := Notice{ID: "a", Schedule: mustSchedule(t, "2027-01-04 02:00", "2027-01-04 03:00", "UTC", "weekly")}
	excepted := mondays
	var err error
	excepted.Schedule, err = mondays.Schedule.Except("2027-01-10", time.Unix(inJanuary(20, 0), 0))
	if err != nil {
		t.Fatal(err)
	}
	once := Notice{ID: "a", Schedule: mustSchedule(t, "2027-01-03 02:00", "2027-01-03 04:00", "UTC", "")}
	for name, c := range map[string]struct {
		edited Notice
		at     int64
		want   string
	}{
		"moved":                   {sundays(t, "a", "04:00", "06:00"), inJanuary(20, 0), "3:02-04 10:02-04 17:02-04 24:04-06 31:04-06"},
		"made longer":             {sundays(t, "a", "02:00", "09:00"), inJanuary(20, 0), "3:02-04 10:02-04 17:02-04 24:02-09 31:02-09"},
		"made longer as it runs":  {sundays(t, "a", "02:00", "09:00"), inJanuary(17, 3), "3:02-04 10:02-04 17:02-09 24:02-09 31:02-09"},
		"made longer just after":  {sundays(t, "a", "02:00", "09:00"), inJanuary(17, 5), "3:02-04 10:02-04 17:02-04 24:02-09 31:02-09"},
		"made shorter as it runs": {sundays(t, "a", "02:00", "03:00"), inJanuary(17, 3), "3:02-04 10:02-04 17:02-03 24:02-03 31:02-03"},
		"moved to another day":    {mondays, inJanuary(20, 0), "3:02-04 10:02-04 17:02-04 25:02-03"},
		"moved, with an except":   {excepted, inJanuary(20, 0), "3:02-04 17:02-04 25:02-03"},
		"no longer repeated":      {once, inJanuary(20, 0), "3:02-04 10:02-04 17:02-04"},
		"given a new id":          {sundays(t, "b", "04:00", "06:00"), inJanuary(20, 0), "3:04-06 10:04-06 17:04-06 24:04-06 31:04-06"},
	} {
		archive := Archive{}.With(listOf(sundays(t, "a", "02:00", "04:00")), inJanuary(1, 0)).With(listOf(c.edited), c.at)
		archive = archive.With(listOf(c.edited), inJanuary(30, 0)) // as at a restart
		if got := january(archive, listOf(c.edited)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMaintenanceThatDoesNotRepeatMovesAsAWhole(t *testing.T) {
	once := func(day string) List {
		return listOf(Notice{ID: "a", Schedule: mustSchedule(t, day+" 02:00", day+" 04:00", "UTC", "")})
	}
	archive := Archive{}.With(once("2027-01-03"), inJanuary(20, 0)).With(once("2027-01-05"), inJanuary(21, 0))
	if got := january(archive, once("2027-01-05")); got != "5:02-04" {
		t.Error(got)
	}
}

func TestAFileThatIsRolledBackDestroysNoPast(t *testing.T) {
	moved := listOf(sundays(t, "a", "04:00", "06:00"))
	archive := Archive{}.With(listOf(sundays(t, "a", "02:00", "04:00")), inJanuary(1, 0)).With(moved, inJanuary(5, 0))
	archive = archive.With(List{}, inJanuary(12, 0))
	if got := january(archive, List{}); got != "" {
		t.Error(got)
	}
	if got := january(archive.With(moved, inJanuary(13, 0)), moved); got != "3:02-04 10:04-06 17:04-06 24:04-06 31:04-06" {
		t.Error(got)
	}
}

func TestAStartTakesTheLastGoodFormFromTheArchive(t *testing.T) {
	archive := Archive{Notices: []Notice{{ID: "a", Title: "old"}, {ID: "b", Title: "old"}}}
	good := Item{Notice: &Notice{ID: "a", Title: "new"}}
	for want, edition := range map[string]Edition{
		"a=new":                  {Items: []Item{good}},
		"a=new b=old":            {Items: []Item{good, {IDs: []string{"b"}}}},
		"a=new incomplete":       {Items: []Item{good, {IDs: []string{"c"}}}},
		"a=old b=old":            {Items: []Item{{}}, IsUnreadable: true},
		"a=old b=old incomplete": {Items: []Item{{IDs: []string{"a", "c"}}}, IsUnreadable: true},
	} {
		list, _ := List{}.After(edition, 0)
		list = archive.With(list, 0).Apply(list)
		var parts []string
		for _, notice := range list.Notices {
			parts = append(parts, notice.ID+"="+notice.Title)
		}
		if list.IsIncomplete {
			parts = append(parts, "incomplete")
		}
		if got := strings.Join(parts, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
