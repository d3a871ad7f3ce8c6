package testbed

import (
	"os"
	"path/filepath"
	"testing"
)

// UsesPostgres reports whether Database gives PostgreSQL. make test-system runs the tests named TestKept… again that way.
func UsesPostgres() bool { return os.Getenv("TEST_POSTGRES") != "" }

// Database returns a value for DATABASE that no other test has. It holds nothing yet.
func Database(t testing.TB) string {
	t.Helper()
	if !UsesPostgres() {
		return filepath.Join(t.TempDir(), "a folder", "status?#%41.db")
	}
	server, err := StartPostgres(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Remove)
	return server.URL
}
