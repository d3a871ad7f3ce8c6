package statuspage

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

func TestTheDesksNoticesAreWrittenAgainToADatabaseThatWasReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "status.db")
	location, err := database.ParseLocation(path)
	must(t, err)
	r := newKeptReplica(t, noStore(), location, nodesGroup(upQuery)).syncAt(hour)
	post := func(id string) {
		must(t, r.ChangeNotice(t.Context(), id, func(*notices.Notice) (*notices.Notice, error) { return new(declaring(id, 0, 2*hour)), nil }))
	}
	post("before")
	r.syncAt(hour).keeper.Close()
	must(t, os.Remove(path))
	r.syncAt(hour)
	post("after")
	for _, each := range []*replica{r, newKeptReplica(t, noStore(), location, nodesGroup(upQuery))} {
		each.syncAt(hour).expectOnPage("Title of before", "Title of after")
	}
}
