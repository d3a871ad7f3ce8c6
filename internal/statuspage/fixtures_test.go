package statuspage

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// fixture returns a copy of the database that the release with some version of the schema wrote. Never write those files again.
func fixture(t *testing.T, version int) database.Location {
	text := testbed.Database(t)
	name := fmt.Sprint("testdata/version", version)
	if testbed.UsesPostgres() {
		dump, err := os.ReadFile(name + ".sql")
		must(t, err)
		db, err := sql.Open("pgx", text)
		must(t, err)
		_, err = db.Exec(string(dump))
		must(t, err)
		must(t, db.Close())
	} else {
		data, err := os.ReadFile(name + ".db")
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(text), 0o700))
		must(t, os.WriteFile(text, data, 0o600))
	}
	location, err := database.ParseLocation(text)
	must(t, err)
	return location
}

// Each fixture was last written at 10:00 on 3 December 2026, with twoRows and a row that had errors on the 1st alone.
// Half an hour before, the target had been raised from 99%, and the nightly work on b had been moved from 07:00 to 05:00 in Berlin.
// From version 2 on, the desk has an incident that corrects b on the 2nd, and work that was moved. It has deleted another notice.
// From version 3 on, it has a quiet notice too, a mail waits for a subscriber, and another address waits to be confirmed.
func TestKeptDatabasesOfEveryVersionOpenWhole(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 12, 3, 10, 0, 0, 0, time.UTC)
	for version := 1; version <= database.Version; version++ {
		r := newKeptReplica(t, noStore(), fixture(t, version), nodesGroup(upQuery))
		r.SetNotices(notices.List{IsIncomplete: true})
		r.syncAt(now.Sub(midnight()))
		if version >= 3 {
			expectTheFixturesOutbox(r)
		}
		if version >= 2 {
			expectTheFixturesDesk(r)
		}

		rows, _, _ := strings.Cut(r.past(), "; a ")
		expect(t, rows, "a [1,1,0.9583333333333334,1,1] 7200 of 468000; b [1,0.9930555555555556,1,1,1] 0 of 446400; "+
			"büro [null,null,null,0.9958124999999955,null] 362 of 86400")
		expect(t, join(r.outages(), func(o jsonOutage) string {
			return fmt.Sprint(o.Name, o.Start.Format(" 2 15:04 "), o.DowntimeSecs, " ", o.PlannedSecs, " ", o.End == nil)
		}), "a 3 09:00 3600 0 true; büro 1 07:00 360 0 false; a 30 02:00 3600 0 false; b 29 06:00 600 600 false")
		expect(t, r.verdicts(sla.MonthOf(now.Unix()).MonthBefore()), "false a [0.99,null,3600,0]; b [0.99,null,0,600]")
		r.expectOnPage("a is down", "We are <strong>looking</strong> into it.", "Nightly work", "2026-12-05T04:00:00Z")
	}
}

// expectTheFixturesDesk checks the notices of the desk, and then deletes them.
func expectTheFixturesDesk(r *replica) {
	posted, _ := r.desk.Notices()
	expect(r.t, join(posted, func(n notices.Notice) string {
		text, _ := json.Marshal(n.Draft(), json.Deterministic(true))
		return string(text)
	}), deskOfFixtures)
	expect(r.t, posted[1].Schedule.Spec().Past.Periods[0].From, time.Date(2026, 11, 25, 20, 0, 0, 0, time.UTC).Unix())
	for _, notice := range posted {
		must(r.t, r.ChangeNotice(r.t.Context(), notice.ID, func(*notices.Notice) (*notices.Notice, error) { return nil, nil }))
	}
}

const deskOfFixtures = `{"id":"dns","title":"DNS","text":"Two\nlines","impact":"major","affects":[{"group":"Nodes","name":"b"}],` +
	`"downtime":{"start":"2026-12-02T10:00:00Z"},"disregard":{"start":"2026-12-02T09:00:00Z","end":"2026-12-02T12:00:00Z"},` +
	`"updates":[{"id":"u1","at":"2026-12-02T10:30:00Z","status":"resolved","text":"Fixed."}]}; ` +
	`{"id":"weekly","title":"Weekly work","maintenance":{"start":"2026-11-25T22:00:00","end":"2026-11-25T23:00:00","timezone":"Europe/Berlin","repeat":"weekly","announce":"3d"},` +
	`"updates":[{"id":"u2","at":"2026-12-03T09:00:00Z","status":"scheduled","date":"2026-12-09","end":"2026-12-09T23:00:00Z"}]}`

func messageOfFixtures() events.Message {
	return events.Message{
		ID: ids.Of("event"), Thread: ids.Of("thread"), First: ids.Of("first"), Kind: events.Incident, Status: "identified", Impact: "major",
		At: 3, During: timeline.Period{From: 1, To: 2}, Notice: "dns", Title: "DNS", Label: "Identified", Text: "Text", HTML: "<p>Text</p>", Path: "incidents/dns",
		Affects: []notices.Target{{Group: "Nodes", Name: "b"}}, IsPageWide: true,
	}
}

// expectTheFixturesOutbox checks what version 3 has added, and then deletes its notice.
func expectTheFixturesOutbox(r *replica) {
	ctx := r.t.Context()
	db := r.keeper.DB()
	waiting, err := db.Exchange(ctx, database.Exchange{Room: map[string]int{database.Mail: 9}, Orphans: 1})
	must(r.t, err)
	expect(r.t, fmt.Sprint(len(waiting), waiting[0].Address, *waiting[0].Message), fmt.Sprint(1, "ann@example.com", messageOfFixtures()))
	must(r.t, db.Tell(ctx, database.Mail, r.now.Unix(), func(told database.Told) []database.Telling {
		expect(r.t, told.Has(ids.Of("event")) && !told.IsNew, true)
		return nil
	}))
	_, err = db.Confirm(ctx, r.confirmations()[0].Recipient, r.now.Unix())
	must(r.t, err)
	expect(r.t, r.subscribers(), "ann@example.com[{Nodes b}]; bo@example.com[{Nodes }]")
	must(r.t, r.ChangeNotice(ctx, "quiet", func(old *notices.Notice) (*notices.Notice, error) {
		expect(r.t, old.IsQuiet && old.Updates[0].IsQuiet, true)
		return nil, nil
	}))
}
