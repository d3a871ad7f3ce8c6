package notices

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func unix(text string) int64 {
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return at.Unix()
}

func describe(periods ...timeline.Period) string {
	var parts []string
	for _, w := range periods {
		parts = append(parts, time.Unix(w.From, 0).UTC().Format("01-02 15:04")+" "+strings.TrimSuffix((time.Duration(w.Secs())*time.Second).String(), "0m0s"))
	}
	return strings.Join(parts, ", ")
}

func describeEpisodes(episodes []Episode) string {
	var periods []timeline.Period
	for _, episode := range episodes {
		periods = append(periods, episode.Period)
	}
	return describe(periods...)
}

func schedule(start, end, zoneName, repeat string) (*Schedule, error) {
	var zone *time.Location
	if zoneName != "" {
		zone, _ = time.LoadLocation(zoneName)
	}
	from, err := ParseTime(start, zone)
	if err != nil {
		return nil, err
	}
	to, err := ParseTime(end, zone)
	if err != nil {
		return nil, err
	}
	s, err := NewSchedule(from, to)
	if err != nil || repeat == "" {
		return s, err
	}
	return s.Repeating(repeat)
}

func mustSchedule(t *testing.T, start, end, zone, repeat string) *Schedule {
	t.Helper()
	s, err := schedule(start, end, zone, repeat)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{
		"2026-12-06T09:15:00Z", "2026-12-06t09:15z", "2026-12-06 09:15 UTC", "2026-12-06 9:15Z", "2026-12-06T09:15:00.250Z",
		"2026-12-06T10:15+01:00", "2026-12-06 10:15:00 +0100", "2026-12-06 01:15-08", " 2026-12-06  14:45 +05:30 ",
	} {
		if got, err := ParseTime(text, nil); err != nil || got.Unix() != unix("2026-12-06 09:15") {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"2026-12-06 09:15": "add an offset", "2026-12-06": "not a date with a time", "2026-12-06 09:15 CET": "not a date", "06/12/2026 09:15Z": "not a date",
		"2026-02-30T09:15Z": "not a date", "0226-12-06T09:15Z": "correct the year",
	} {
		if _, err := ParseTime(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestPeriods(t *testing.T) {
	const berlin, newYork = "Europe/Berlin", "America/New_York"
	for _, c := range []struct{ start, end, zone, repeat, want string }{
		// The clocks skip 02:00 on 28 March, and show it twice on 31 October. In New York that is 14 March and 7 November.
		{"2027-03-21 02:00", "2027-03-21 04:00", berlin, "weekly", "03-21 01:00 2h, 03-28 01:00 2h, 04-04 00:00 2h"},
		{"2027-03-28 02:00", "2027-03-28 03:00", berlin, "Weekly", "03-28 01:00 1h, 04-04 00:00 1h, 04-11 00:00 1h"},
		{"2027-10-24 02:00", "2027-10-24 04:00", berlin, "weekly", "10-24 00:00 2h, 10-31 00:00 3h, 11-07 01:00 2h"},
		{"2027-03-13 02:00", "2027-03-13 03:00", newYork, "daily", "03-13 07:00 1h, 03-14 07:00 1h, 03-15 06:00 1h"},
		{"2027-11-06 01:00", "2027-11-06 03:00", newYork, "daily", "11-06 05:00 2h, 11-07 05:00 3h, 11-08 06:00 2h"},
		{"2027-03-21T01:00Z", "2027-03-21T03:00Z", berlin, "FREQ=WEEKLY;INTERVAL=2", "03-21 01:00 2h, 04-04 00:00 2h, 04-18 00:00 2h"},
		{"2027-03-27T03:00+01:00", "2027-03-27T03:00Z", "", "daily", "03-27 02:00 1h, 03-28 02:00 1h, 03-29 02:00 1h"},
		{"2027-10-31T02:00+01:00", "2027-10-31 04:00", berlin, "", "10-31 01:00 2h"},
		{"2027-01-03 19:40", "2027-01-04 06:40", "UTC", "daily", "01-03 19:40 11h, 01-04 19:40 11h, 01-05 19:40 11h"},
		{"2027-01-30 00:30", "2027-01-30 01:30", berlin, "monthly", "01-29 23:30 1h, 02-27 23:30 1h, 03-29 22:30 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", "UTC", "RRULE:freq=monthly; byday=2TU;", "01-12 22:00 1h, 02-09 22:00 1h, 03-09 22:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", newYork, "FREQ=DAILY;UNTIL=20270102", "01-02 03:00 1h, 01-03 03:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", newYork, "FREQ=DAILY;UNTIL=20270103T025959Z", "01-02 03:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", "UTC", "FREQ=DAILY;COUNT=2;BYHOUR=23", "01-01 23:00 1h, 01-02 23:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", "UTC", "FREQ=MONTHLY;COUNT=10;BYDAY=1MO, -1FR", "01-04 22:00 1h, 01-29 22:00 1h, 02-01 22:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", "UTC", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "01-29 22:00 1h, 02-26 22:00 1h, 03-31 22:00 1h"},
		{"2027-01-01 22:00", "2027-01-01 23:00", "UTC", "FREQ=YEARLY;BYDAY=10MO", "03-08 22:00 1h, 03-06 22:00 1h, 03-05 22:00 1h"},
	} {
		if got := describe(mustSchedule(t, c.start, c.end, c.zone, c.repeat).first(3)...); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestRulesThatAreRefused(t *testing.T) {
	for repeat, want := range map[string]string{
		"hourly": "write daily, weekly", "FREQ=HOURLY": "more than once a day", "FREQ=DAILY;BYHOUR=1,13": "more than once a day",
		"FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30": "never occurs", "FREQ=WEEKLY;UNTIL=20200101": "never occurs", "FREQ=MONTHLY;BYDAY=9MO": "more than five",
		"DTSTART:20270101T000000Z\nRRULE:FREQ=WEEKLY": "DTSTART", "daily": "before the first period has ended",
		"FREQ=WEEKLY;BYDAY=2TU": "INTERVAL=2", "FREQ=DAILY;BYDAY=-1FR": "within a month", "FREQ=YEARLY;BYWEEKNO=3;BYDAY=1MO": "within a month",
		"FREQ=WEEKLY;COUNT=0": "from 1", "FREQ=WEEKLY;COUNT=-2": "from 1", "FREQ=WEEKLY;INTERVAL=00": "from 1", "FREQ=MONTHLY;BYDAY=0TU": "from 1",
		"FREQ=MONTHLY;BYDAY=1MO,FR": "cannot be mixed", "FREQ=WEEKLY;BYDAY=MO;BYDAY=TH": "comes twice", "FREQ=MONTHLY;BYMONTHDAY=1 5": `"1 5"`,
		"FREQ=WEEKLY;BYMONTHDAY=3": "does not go with", "FREQ=MONTHLY;BYWEEKNO=2": "need FREQ=YEARLY", "FREQ=WEEKLY;BYYEARDAY=9": "need FREQ=YEARLY",
		"FREQ=MONTHLY;BYSETPOS=-1": "BYSETPOS picks", "FREQ=WEEKLY;BYDAY=MO,SU;BYSETPOS=2": "BYSETPOS picks",
	} {
		if _, err := schedule("2027-01-03 02:00", "2027-01-05 02:00", "UTC", repeat); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", repeat, err)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, rule := range []string{"monthly", "FREQ=YEARLY;BYDAY=53MO,-53SU;BYSETPOS=-1", "FREQ=YEARLY;BYWEEKNO=53,-53;WKST=SU", "FREQ=WEEKLY;INTERVAL=9;BYYEARDAY=-366"} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		s, err := schedule("2027-01-31 02:00", "2027-01-31 03:00", "Europe/Berlin", rule)
		if err != nil {
			return
		}
		last := int64(0)
		for _, period := range s.first(30) {
			if period.From < last+22*3600 || period.Secs() <= 0 {
				t.Fatalf("%s follows one at %d", describe(period), last)
			}
			last = period.From
		}
	})
}

func TestAnIncidentFollowsItsUpdatesAndTheClock(t *testing.T) {
	notice := Notice{Impact: Major, Updates: []Update{
		{At: 500, Status: Postmortem}, {At: 400, Status: Resolved}, {At: 400, Status: Monitoring}, {At: 300, Status: Identified},
		{At: 200, Status: Resolved}, {At: 100, Status: Investigating},
	}}
	for now, want := range map[int64]string{
		99: "none 100", 100: "major 200 investigating 1", 299: "none 300 resolved 2 to 200", 300: "major 400 identified 3",
		400: "none 500 resolved 5 to 400", 9999: "none 0 postmortem 6 to 400",
	} {
		board := BoardAt([]Notice{notice}, 0, now)
		got := fmt.Sprint(board.Impact(), " ", board.Expires)
		for _, post := range board.Posts {
			episode := post.Current()
			got += fmt.Sprint(" ", episode.Status, " ", len(post.Updates))
			if episode.Status.IsOver() {
				got += fmt.Sprint(" to ", episode.To)
			}
		}
		if got != want {
			t.Errorf("at %d: %s, want %s", now, got, want)
		}
	}
}

func TestMaintenanceIsAnnouncedRunsAndEnds(t *testing.T) {
	notice := Notice{Impact: Critical, Schedule: mustSchedule(t, "2027-01-10 19:40", "2027-01-11 06:40", "UTC", "FREQ=WEEKLY;COUNT=2"), Updates: []Update{
		{At: unix("2027-01-17 20:40"), Status: Resolved},
	}}
	for now, want := range map[string]string{
		"2027-01-03 19:39": "until 01-03 19:40",
		"2027-01-03 19:40": "scheduled 01-10 19:40 11h, until 01-10 19:40",
		"2027-01-11 03:00": "in_progress 01-10 19:40 11h, scheduled 01-17 19:40 11h, until 01-11 06:40",
		"2027-01-11 06:40": "completed 01-10 19:40 11h, scheduled 01-17 19:40 11h, until 01-17 19:40",
		"2027-01-17 20:40": "completed 01-10 19:40 11h, completed 01-17 19:40 1h, until 01-01 00:00",
		"2027-02-12 00:00": "completed 01-17 19:40 1h, until 01-01 00:00",
	} {
		board := BoardAt([]Notice{notice}, unix(now)-30*snapshot.DaySecs, unix(now))
		got := ""
		for _, post := range board.Posts {
			for _, episode := range post.Episodes {
				got += fmt.Sprint(episode.Status, " ", describe(episode.Period), ", ")
			}
		}
		got += time.Unix(board.Expires, 0).UTC().Format("until 01-02 15:04")
		if got != want || board.Impact() != None {
			t.Errorf("at %s: %s, with impact %s; want %s", now, got, board.Impact(), want)
		}
	}
}

// BenchmarkBoard reports the periods that a board has room for, which must not grow with the age of a repeat.
func BenchmarkBoard(b *testing.B) {
	now := unix("2026-12-30 12:00")
	for _, day := range []string{"2026-11-01", "2021-01-01"} {
		daily, _ := schedule(day+" 02:00", day+" 03:00", "Europe/Berlin", "daily")
		b.Run("since "+day, func(b *testing.B) {
			for b.Loop() {
				board := BoardAt([]Notice{{Schedule: daily}}, now-30*snapshot.DaySecs, now)
				b.ReportMetric(float64(cap(board.Posts[0].Episodes)), "periods")
			}
		})
	}
}

func TestUpdatesGoToThePeriodThatTheyAreAbout(t *testing.T) {
	weekly, err := mustSchedule(t, "2027-01-03 00:30", "2027-01-03 02:30", "Europe/Berlin", "weekly").Except("2027-01-17", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	notice := Notice{Schedule: weekly, Updates: []Update{
		{At: unix("2027-01-03 02:00"), Status: Investigating}, {At: unix("2027-01-03 03:00"), Status: Resolved},
		{At: unix("2027-01-08 12:00"), Status: Note},
	}}
	now := unix("2027-01-09 12:00")
	got := ""
	for _, episode := range BoardAt([]Notice{notice}, 0, now).Posts[0].Episodes {
		got += fmt.Sprint(episode.Status, " ", len(episode.Updates), ", ")
	}
	got += describeEpisodes(notice.NextPeriods(now, 2))
	if got != "completed 2, scheduled 1, 01-09 23:30 2h, 01-23 23:30 2h" {
		t.Error(got)
	}
	notice.Updates = []Update{{At: unix("2026-12-01 00:00"), Status: Resolved}, {At: unix("2026-12-02 00:00"), Status: Note}}
	if got := describeEpisodes(notice.NextPeriods(unix("2026-12-03 00:00"), 1)); got != "01-09 23:30 2h" {
		t.Errorf("with the first period called off, the next is %s", got)
	}
}

func TestARowIsInTheMaintenanceOfItsNameItsGroupAndThePage(t *testing.T) {
	work := func(from, to string, affects ...Target) Notice {
		return Notice{Affects: affects, Schedule: mustSchedule(t, "2027-01-01 "+from, "2027-01-01 "+to, "UTC", "")}
	}
	calledOff := work("20:00", "21:00")
	calledOff.Updates = []Update{{At: unix("2027-01-01 10:00"), Status: Resolved}}
	board := BoardAt([]Notice{work("01:00", "03:00", Target{"A", "x"}), work("02:00", "04:00", Target{Group: "A"}), work("09:00", "10:00"), calledOff}, 0, unix("2027-01-01 12:00"))
	for row, want := range map[Target]string{
		{"A", "x"}: "01-01 01:00 3h, 01-01 09:00 1h", {"A", "y"}: "01-01 02:00 2h, 01-01 09:00 1h", {"B", "x"}: "01-01 09:00 1h",
	} {
		if got := describe(board.Effects(row.Group).Maintenance.For(row.Name)...); got != want {
			t.Errorf("%v has %s, want %s", row, got, want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	for markdown, want := range map[string]string{
		"**Fixed.** [Why](https://example.com/pm?a=1&b=2)": `<p><strong>Fixed.</strong> <a href="https://example.com/pm?a=1&amp;b=2">Why</a></p>`,
		"See https://example.com or ops@example.com.":      `<p>See <a href="https://example.com">https://example.com</a> or <a href="mailto:ops@example.com">ops@example.com</a>.</p>`,
		"# Cause\n- `a<b`":                   "<h4>Cause</h4>\n<ul>\n<li><code>a&lt;b</code></li>\n</ul>",
		"<script>alert(1)</script>":          "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"Use <b onclick=x>it</b> <!-- c -->": "<p>Use &lt;b onclick=x&gt;it&lt;/b&gt; &lt;!-- c --&gt;</p>",
		"[x](javascript:alert(1))":           "<p>[x](javascript:alert(1))</p>",
		`[*x*](<java&#115;cript:"\<i>)`:      "<p>[<em>x</em>](javascript:&quot;&lt;i)</p>",
		"[x][1]\n\n[1]: data:text/html,y":    "<p>[x](data:text/html,y)</p>",
		"[x](/admin) [y](//example.com)":     "<p>[x](/admin) [y](//example.com)</p>",
		"<vbscript:x> ftp://example.com/a":   "<p>vbscript:x ftp://example.com/a</p>",
		"![alt](https://example.com/a.png)":  "<p>![alt](https://example.com/a.png)</p>",
	} {
		if got, err := NewText(markdown); got.HTML != want {
			t.Errorf("%q gives %s, %v", markdown, got.HTML, err)
		}
	}
}

func TestLinksThatRepeatALongAddress(t *testing.T) {
	long := strings.Repeat("x", 8000)
	for _, definition := range []string{"https://example.com/" + long, "ftp://example.com/" + long, `https://example.com/ "` + long + `"`} {
		for _, link := range []string{"[a] ", "![a] "} {
			if _, err := NewText(strings.Repeat(link, 4000) + "\n\n[a]: " + definition); err == nil {
				t.Errorf("4,000 times %s to %.30s is not refused", link, definition)
			}
			if _, err := NewText(strings.Repeat(link, 10) + "\n\n[a]: " + definition); err != nil {
				t.Errorf("10 times %s to %.30s is refused: %v", link, definition, err)
			}
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("[![a](b)](https://c \"d\") <e:f> ~~g~~\n\n```h\"\n<i>\n```\n3. j  \nk")
	allowed := regexp.MustCompile(`</?(p|em|strong|del|code|pre|ul|ol|li|h4|hr|br|blockquote|a)>|<ol start="\d+">|<code class="language-[^"<>]*">|` +
		`<a href="(?i:https?://|mailto:)[^"<>]*"( title="[^"<>]*")?>`)
	f.Fuzz(func(t *testing.T, markdown string) {
		if text, _ := NewText(markdown); strings.Contains(allowed.ReplaceAllString(text.HTML, ""), "<") {
			t.Errorf("%q gives %s", markdown, text.HTML)
		}
	})
}
