package database

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// fuzzStored fuzzes the MessagePack inside some stored values, since hardly any change to the gzip would pass its checksum.
func fuzzStored(f *testing.F, seeds [][]byte, check func(t *testing.T, data []byte)) {
	for _, seed := range seeds {
		unzipper, err := gzip.NewReader(bytes.NewReader(seed))
		must(f, err)
		plain, err := io.ReadAll(unzipper)
		must(f, err)
		f.Add(plain)
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		// The library makes room for as many items as a list claims, so one that is cut short could take all memory.
		err := msgpack.NewDecoder(bytes.NewReader(plain)).Skip()
		if err == nil {
			check(t, encode(msgpack.RawMessage(plain)))
		}
	})
}

func FuzzStoredDay(f *testing.F) {
	oneRow := func(count int, gaps, kinds varints) []byte {
		return encode(storedDay{
			Names:      []string{"a"},
			Sources:    []string{""},
			Values:     []float64{1},
			SpanCounts: []int{count},
			Gaps:       gaps,
			Lengths:    varints{60},
			Kinds:      kinds,
			Losses:     varints{0},
		})
	}
	good := varints{byte(timeline.Good)}
	seeds := [][]byte{
		encodeDay(dayOf(0)),
		encodeDay(dayOf(0, "a", "b", "c")),
		encode(storedDay{Names: []string{"lacks its other columns"}}),
		oneRow(1, bytes.Repeat([]byte{0xff}, 11), good), // a number that overflows
		oneRow(1, varints{0xff, 0xff, 0x7f}, good),      // a span after the day
		oneRow(1, varints{0}, varints{0xff, 1}),         // no kind
		oneRow(math.MaxInt, varints{0}, good),
	}
	fuzzStored(f, seeds, func(t *testing.T, data []byte) {
		day, err := decodeDay(midnight, data)
		if err != nil {
			return
		}
		again, err := decodeDay(midnight, encodeDay(day))
		must(t, err)
		expect(t, again, day)
	})
}

// sampleNotices returns an incident and a maintenance that between them have every stored field.
func sampleNotices(f *testing.F) (all []notices.Notice) {
	hour := &notices.DraftPeriod{Start: "2027-01-10T10:00Z", End: "2027-01-10T11:00Z"}
	drafts := []notices.Draft{{
		ID:        "a",
		Title:     "Errors",
		Text:      "**Bold** [link](https://example.com)",
		Affects:   []notices.DraftTarget{{Group: new("g"), Name: new("n")}},
		Downtime:  hour,
		Disregard: hour,
		Updates:   []notices.DraftUpdate{{ID: "u", At: hour.Start, Status: "identified", Text: "Found", IsQuiet: true}},
	}, {
		ID:    "b",
		Title: "Work",
		Maintenance: &notices.DraftMaintenance{
			Start:    "2027-01-03 02:00",
			End:      "2027-01-03T09:00+05:30",
			Timezone: "Europe/Berlin",
			Repeat:   "FREQ=WEEKLY;COUNT=9",
			Except:   []string{"2027-01-17"},
			Announce: "1d",
		},
		Updates: []notices.DraftUpdate{{At: hour.Start, Date: "2027-01-10", End: hour.End}},
		IsQuiet: true,
	}}
	for _, draft := range drafts {
		notice, faults := draft.Check(time.Time{})
		expect(f, faults, nil)
		all = append(all, notice)
	}
	return all
}

func FuzzStoredArchive(f *testing.F) {
	archive := notices.Archive{
		Notices: sampleNotices(f),
		Pasts:   map[string]notices.Past{"b": {Until: midnight, Periods: []timeline.Period{{From: 1, To: 2}}}},
	}
	fuzzStored(f, [][]byte{encodeArchive(archive), encodeArchive(notices.Archive{})}, func(t *testing.T, data []byte) {
		archive, err := decodeArchive(data)
		if err != nil {
			return
		}
		again, err := decodeArchive(encodeArchive(archive))
		must(t, err)
		expect(t, again.Pasts, archive.Pasts)
		expect(t, len(again.Notices), len(archive.Notices))
		for i, notice := range archive.Notices {
			expect(t, storeNotice(again.Notices[i]), storeNotice(notice))
		}
	})
}

func FuzzStoredNotice(f *testing.F) {
	var seeds [][]byte
	for _, notice := range sampleNotices(f) {
		seeds = append(seeds, encode(storeNotice(notice)))
	}
	fuzzStored(f, seeds, func(t *testing.T, data []byte) {
		notice, err := decodePosted(data)
		if err != nil {
			return
		}
		again, err := decodePosted(encode(storeNotice(*notice)))
		must(t, err)
		expect(t, again.Draft(), notice.Draft())
	})
}

func FuzzStoredMessage(f *testing.F) {
	sample := storedMessage{
		ID:      ids.Of("a"),
		Kind:    "incident",
		During:  timeline.Period{From: midnight, To: timeline.Forever},
		Title:   "Errors",
		HTML:    "<p>büro</p>",
		Affects: []notices.Target{{Group: "g", Name: "n"}},
	}
	fuzzStored(f, [][]byte{encode(sample), encode(storedMessage(events.Message{}))}, func(t *testing.T, data []byte) {
		message, err := decodeMessage(data)
		if err != nil {
			return
		}
		again, err := decodeMessage(encode(storedMessage(message)))
		must(t, err)
		expect(t, again, message)
	})
}

// FuzzParseLocation varies only the password, since the driver opens the files that other parts of a URL name.
func FuzzParseLocation(f *testing.F) {
	for _, before := range []string{"", "12/", "12?host=", "12#", "@", "%", "%2F", " ", "[", "\n"} {
		f.Add(before, "")
		f.Add("", before)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "hunter2"
		password := before + secret + after
		for _, start := range []string{"postgres://u:", "postgresql://:", "postgres:/u:", `"postgres://u:`, "mysql://u:", "password="} {
			location, err := ParseLocation(start + password + "@127.0.0.1:1/db")
			printed := fmt.Sprintf("%v %+v", err, location)
			if strings.Contains(printed, secret) {
				t.Errorf("%q gives %s", start+password, printed)
			}
		}

		if strings.Contains(password, "\x00") { // PostgreSQL has no such password.
			return
		}
		encoded := url.URL{Scheme: "postgres", User: url.UserPassword("u", password), Host: "127.0.0.1:1", Path: "db"}
		location := locate(t, encoded.String())
		expect(t, location.postgres.Password, password)
		expect(t, location.String(), "the PostgreSQL database db on 127.0.0.1")
	})
}
