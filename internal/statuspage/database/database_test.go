package database

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const midnight = 20_000 * snapshot.DaySecs

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t testing.TB, got, want T) {
	t.Helper()
	spans := cmp.Transformer("spans", func(t timeline.Timeline) []timeline.Span { return slices.Collect(t.Spans(timeline.Always())) })
	specs := cmp.Transformer("spec", func(s *notices.Schedule) string {
		if s == nil {
			return ""
		}
		return fmt.Sprint(s.Spec(), notices.Notice{Schedule: s}.NextPeriods(0, 60))
	})
	diff := cmp.Diff(want, got, spans, specs, cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(notices.Notice{}))
	if diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func locate(t testing.TB, text string) Location {
	t.Helper()
	location, err := ParseLocation(text)
	must(t, err)
	return location
}

func mustOpen(t testing.TB, location Location) *DB {
	t.Helper()
	db, err := Open(t.Context(), location)
	must(t, err)
	t.Cleanup(db.Close)
	return db
}

// dayOf returns the nth day after midnight, on which each row has every kind of span, and a gap.
func dayOf(n int64, names ...string) status.Day {
	start := midnight + n*snapshot.DaySecs
	day := status.Day{
		Start: start, Until: start + 7000, ReadTo: start + 6000, ReadWith: math.MaxUint64 - 1, Source: "first", LacksMinutes: true,
		Targets: status.Targets{Group: 0.999, Rows: map[string]float64{"a": 0.95}},
	}
	for i, name := range names {
		var spans []timeline.Span
		for kind := timeline.Idle; kind <= timeline.Onset; kind++ {
			from := start + 1000*int64(kind)
			spans = append(spans, timeline.Span{Period: timeline.Period{From: from, To: from + 600}, Kind: kind, Loss: timeline.Loss(i * 1234567 % 1e9)})
		}
		value := []float64{0.5, math.NaN(), math.Inf(1), 100}[i%4]
		day.Rows = append(day.Rows, status.DayOfRow{Name: name, Source: "second", Value: value, Minutes: timeline.Of(spans...)})
	}
	return day
}

func save(t testing.TB, db *DB, header string, days ...status.Day) {
	t.Helper()
	state, err := db.State(t.Context())
	must(t, err)
	var batch Batch
	for _, day := range days {
		batch.AddDay(header, day)
	}
	must(t, db.Save(t.Context(), state.Revision, &batch))
}

func load(t testing.TB, db *DB, header string, revision int64) (days []status.Day) {
	t.Helper()
	for day, err := range db.Days(t.Context(), header, 0, revision) {
		must(t, err)
		days = append(days, day)
	}
	return days
}

func TestKeptDaysComeBackWhateverTheirNames(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, locate(t, testbed.Database(t)))
	odd := []string{"", "1.10", "'; DROP TABLE cluster_health_days; --", "$1 ?", "a\x00b", "\xff", "büro 🚨", "A", "a"}
	for i, header := range odd {
		save(t, db, header, dayOf(int64(i), odd...), dayOf(-1))
	}
	for i, header := range odd {
		expect(t, load(t, db, header, 0), []status.Day{dayOf(-1), dayOf(int64(i), odd...)})
	}
	contents, err := db.Contents(t.Context())
	must(t, err)
	expect(t, len(contents), len(odd))
	expect(t, contents[""], []int64{midnight})
}

func TestKeptNoticesComeBack(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, locate(t, testbed.Database(t)))
	text, err := notices.NewText("**Bold** <b>")
	must(t, err)
	archive := notices.Archive{
		Notices: []notices.Notice{{
			ID: "a", Title: "Errors", Text: text, Impact: notices.Major, Affects: []notices.Target{{Group: "g", Name: "n"}},
			Updates: []notices.Update{{At: midnight, Status: notices.Postmortem, Text: text}, {At: midnight, Status: notices.Note}},
		}},
		Pasts: map[string]notices.Past{"b": {Until: midnight, Periods: []timeline.Period{{From: 1, To: 2}}}},
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	for _, offset := range []string{"", "Z", "-05:30"} {
		start, err := notices.ParseTime("2027-03-28 02:30"+offset, berlin) // an hour that Berlin skips
		must(t, err)
		end, err := notices.ParseTime("2027-03-28 09:00"+offset, berlin)
		must(t, err)
		schedule, err := notices.NewSchedule(start, end)
		must(t, err)
		schedule, err = schedule.Repeating("weekly")
		must(t, err)
		schedule, err = schedule.Except("2027-04-11", time.Time{})
		must(t, err)
		archive.Notices = append(archive.Notices, notices.Notice{ID: "b" + offset, Schedule: schedule})
	}
	var batch Batch
	batch.SetNotices(notices.Archive{})
	must(t, db.Save(t.Context(), 0, &batch))
	batch.SetNotices(archive)
	must(t, db.Save(t.Context(), 1, &batch))

	got, found, err := db.Notices(t.Context(), 0)
	must(t, err)
	expect(t, found, true)
	expect(t, got, archive)
	_, found, err = db.Notices(t.Context(), 2)
	must(t, err)
	expect(t, found, false)
}

func TestKeptWritesFailUnlessTheirAuthorHasSeenAllOthers(t *testing.T) {
	t.Parallel()
	location := locate(t, testbed.Database(t))
	first := mustOpen(t, location)
	second := mustOpen(t, location)
	save(t, first, "g", dayOf(0, "a"))
	var batch Batch
	batch.AddDay("g", dayOf(0, "b"))
	expect(t, errors.Is(second.Save(t.Context(), 0, &batch), ErrConflict), true)
	expect(t, load(t, second, "g", 0), []status.Day{dayOf(0, "a")})

	save(t, second, "g", dayOf(1, "b"))
	expect(t, load(t, first, "g", 1), []status.Day{dayOf(1, "b")})
}

func TestKeptSchemaIsMigratedOnceByReplicasThatStartTogether(t *testing.T) {
	t.Parallel()
	expect(t, len(migrations()), Version)
	location := locate(t, testbed.Database(t))
	dbs := make([]*DB, 8)
	errs := make([]error, len(dbs))
	together := func(step func(i int)) {
		var running sync.WaitGroup
		for i := range dbs {
			running.Go(func() { step(i) })
		}
		running.Wait()
		must(t, errors.Join(errs...))
	}
	together(func(i int) { dbs[i], errs[i] = Open(t.Context(), location) })
	for _, db := range dbs {
		t.Cleanup(db.Close)
	}
	save(t, dbs[0], "g", dayOf(0, "a"))

	expectError(t, dbs[0].migrate(t.Context(), append(migrations(), "CREATE TABLE later (n BIGINT)", "no statement")), fmt.Sprint("migration ", Version+2))
	next := append(migrations(), "CREATE TABLE later (n BIGINT); INSERT INTO later VALUES (1)")
	together(func(i int) { errs[i] = dbs[i].migrate(t.Context(), next) })
	var count int
	must(t, dbs[0].sql.QueryRow("SELECT count(*) FROM later").Scan(&count))
	expect(t, count, 1)
	expect(t, load(t, dbs[0], "g", 0), []status.Day{dayOf(0, "a")})

	// This release is now the older one, whether it is running or starts.
	_, err := dbs[1].State(t.Context())
	expectError(t, err, fmt.Sprintf("version %d and this release knows only %d", Version+1, Version))
	expectError(t, dbs[1].Save(t.Context(), 1, &Batch{}), "has changed")
	_, err = Open(t.Context(), location)
	expectError(t, err, fmt.Sprintf("version %d and this release knows only %d", Version+1, Version))
}

func TestKeptDaysAreForgottenByRowGroupOrDate(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, locate(t, testbed.Database(t)))
	for _, header := range []string{"g", "h", ""} {
		save(t, db, header, dayOf(0, "a", "b"), dayOf(1, "a", "b"), dayOf(2, "a", "b"))
	}
	forget := func(s Selection) (left []string) {
		found, err := db.Find(t.Context(), s)
		must(t, err)
		must(t, db.Forget(t.Context(), s, found))
		for _, header := range []string{"g", "h", ""} {
			text := header + ":"
			for _, day := range load(t, db, header, 0) {
				text += fmt.Sprint(" ", (day.Start-midnight)/snapshot.DaySecs)
				for _, row := range day.Rows {
					text += row.Name
				}
			}
			left = append(left, text)
		}
		return left
	}
	secondDay := timeline.Period{From: midnight + snapshot.DaySecs, To: midnight + 2*snapshot.DaySecs}
	expect(t, forget(Selection{Header: new("g"), Row: "b", Days: secondDay}), []string{"g: 0ab 1a 2ab", "h: 0ab 1ab 2ab", ": 0ab 1ab 2ab"})
	expect(t, forget(Selection{Header: new(""), Days: timeline.Always()}), []string{"g: 0ab 1a 2ab", "h: 0ab 1ab 2ab", ":"})
	expect(t, forget(Selection{Days: secondDay}), []string{"g: 0ab 2ab", "h: 0ab 2ab", ":"})
	expect(t, forget(Selection{Row: "a", Days: timeline.Always()}), []string{"g: 0b 2b", "h: 0b 2b", ":"})
	expect(t, load(t, db, "g", 0)[0].Targets.Rows, nil)
}

func TestKeptDaysOutliveOneThatIsDamaged(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, locate(t, testbed.Database(t)))
	save(t, db, "g", dayOf(0, "a"), dayOf(1, "a"))
	data := encodeDay(dayOf(0, "a"))
	data[len(data)/2] ^= 1
	_, err := db.sql.Exec("UPDATE cluster_health_days SET data = $1 WHERE day = $2", data, midnight)
	must(t, err)
	var days []status.Day
	for day, dayErr := range db.Days(t.Context(), "g", 0, 0) {
		days = append(days, day)
		err = dayErr
	}
	expect(t, days[0], dayOf(1, "a"))
	expectError(t, err, `forget --group "g" --from 2024-10-04 --to 2024-10-04`)

	remedy := Selection{Header: new("g"), Days: timeline.Period{From: midnight, To: midnight + snapshot.DaySecs}}
	found, err := db.Find(t.Context(), remedy)
	must(t, err)
	must(t, db.Forget(t.Context(), remedy, found))
	expect(t, load(t, db, "g", 0), []status.Day{dayOf(1, "a")})
}

func TestALocationNeverShowsItsPassword(t *testing.T) {
	for text, isValid := range map[string]bool{
		"postgres://u:hunter2@127.0.0.1:1/db":                          true,
		"postgresql://u:hunter2%2F%40@127.0.0.1:1/db":                  true,
		"postgres://u:hunter2@x@127.0.0.1:1/db":                        false,
		"postgres://u@127.0.0.1:1/db?password=hunter2":                 true,
		"postgres://u@127.0.0.1:1/db&password=hunter2":                 false,
		"postgres://u@127.0.0.1:1/db;password=hunter2":                 false,
		"postgres://u@127.0.0.1&password=hunter2":                      false,
		"postgres://u@127.0.0.1:1/db?sslmode=disable?password=hunter2": false,
		"postgres://u:hunter2@127.0.0.1:1/db?sslmode=maybe":            false,
		"postgres://u:hunter2@127.0.0.1:port/db":                       false,
		"postgres://u:12/hunter2@127.0.0.1:1/db":                       false,
		"postgres://u:12?hunter2@127.0.0.1:1/db":                       false,
		"postgres://u:12#hunter2@127.0.0.1:1/db":                       false,
		"postgres://u:hunter2%@127.0.0.1:1/db":                         false,
		"postgres:/u:hunter2@127.0.0.1:1/db":                           false,
		`"postgres://u:hunter2@127.0.0.1:1/db"`:                        false,
		"mysql://u:hunter2@127.0.0.1:1/db":                             false,
		"host=127.0.0.1 password=hunter2":                              false,
		"~/status.db":                                                  false,
	} {
		location, err := ParseLocation(text)
		if (err == nil) != isValid {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if isValid {
			_, err = Open(t.Context(), location)
			expectError(t, err, "DATABASE: the PostgreSQL database db on 127.0.0.1")
		}
		if printed := fmt.Sprintf("%v %+v", err, location); strings.Contains(printed, "hunter2") {
			t.Errorf("%s gives %s", text, printed)
		}
	}
}
