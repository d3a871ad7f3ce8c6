package database

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const writerVariable = "TEST_WRITER_OF"

// written returns the days of the write with some revision. It adds one, and replaces the first with one that names the revision.
func written(revision int64) []status.Day {
	names := make([]string, 300) // enough for several pages of the file
	random := rand.New(rand.NewPCG(1, uint64(revision)))
	for i := range names {
		names[i] = strconv.FormatUint(random.Uint64(), 36)
	}
	return []status.Day{dayOf(0, names...), dayOf(revision, "a")}
}

// TestKeptWritesSurviveKills runs itself as a writer that never ends, and kills that. The first kills may hit the migration.
func TestKeptWritesSurviveKills(t *testing.T) {
	t.Parallel()
	if text := os.Getenv(writerVariable); text != "" {
		fmt.Println("opening")
		db := mustOpen(t, locate(t, text))
		for {
			state, err := db.State(t.Context())
			must(t, err)
			save(t, db, "g", written(state.Revision+1)...)
			fmt.Println("confirmed", state.Revision+1)
		}
	}

	text := testbed.Database(t)
	random := rand.New(rand.NewPCG(2, 9))
	var revision int64
	for kill := range 50 {
		writer, err := testbed.Start(os.Args[0], []string{writerVariable + "=" + text}, "-test.run=^"+t.Name()+"$")
		must(t, err)
		awaited := "confirmed"
		if kill < 10 {
			awaited = "opening"
		}
		_, err = writer.Await(t.Context(), awaited)
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		_ = writer.Stop(os.Kill)
		must(t, err)
		if kill < 5 {
			continue // The next writer is the first to find what this one has left.
		}

		words := strings.Fields(writer.Stdout())
		confirmed, _ := strconv.ParseInt(words[len(words)-1], 10, 64)
		db := mustOpen(t, locate(t, text))
		_, err = db.sql.Exec("UPDATE cluster_health_state SET revision = revision") // waits for a commit that was on its way
		must(t, err)
		state, err := db.State(t.Context())
		must(t, err)
		days := load(t, db, "g", 0)
		db.Close()
		if state.Revision < max(confirmed, revision) {
			t.Fatalf("after kill %d the revision is %d, but %d was confirmed", kill, state.Revision, max(confirmed, revision))
		}
		revision = state.Revision
		if revision > 0 {
			expect(t, int64(len(days)), revision+1)
			expect(t, []status.Day{days[0], days[len(days)-1]}, written(revision))
		}
	}
}
