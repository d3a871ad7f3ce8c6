package database

import (
	"bytes"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func modeOf(t *testing.T, path string) fs.FileMode {
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode().Perm()
}

func TestAFileThatCannotBeTrustedIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	run := func(path, statement string) {
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.Exec(statement)
		must(t, err)
		must(t, db.Close())
	}
	ours := func(path string) []byte {
		db := mustOpen(t, locate(t, path))
		for n := range int64(100) {
			save(t, db, "g", dayOf(n, "a", "b", "c"))
		}
		db.Close()
		data, err := os.ReadFile(path)
		must(t, err)
		return data
	}
	sound := ours(filepath.Join(t.TempDir(), "sound.db"))
	write := func(path string, data []byte) { must(t, os.WriteFile(path, data, 0o644)) }
	for name, c := range map[string]struct {
		prepare func(path string)
		want    string
	}{
		"text":                  {func(path string) { write(path, []byte("- header: Nodes\n")) }, "no database of cluster-health"},
		"another's":             {func(path string) { run(path, "CREATE TABLE users (name)") }, "no database of cluster-health"},
		"another's, with a WAL": {func(path string) { run(path, "PRAGMA journal_mode=wal; CREATE TABLE users (name)") }, "no database of cluster-health"},
		"cut short":             {func(path string) { write(path, sound[:len(sound)/2]) }, "damaged"},
		"overwritten": {func(path string) {
			write(path, append(bytes.Clone(sound[:len(sound)-4096]), bytes.Repeat([]byte{0xab}, 4096)...))
		}, "damaged"},
		"newer": {func(path string) {
			write(path, sound)
			run(path, "UPDATE cluster_health_state SET version = 99")
		}, "version 99"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "status.db")
			c.prepare(path)
			before := filesIn(t, dir)
			_, err := Open(t.Context(), locate(t, path))
			expectError(t, err, c.want)
			_, err = OpenExisting(t.Context(), locate(t, path))
			expectError(t, err, c.want)
			expect(t, filesIn(t, dir), before)
		})
	}
}

func TestACommandCreatesNoFile(t *testing.T) {
	dir := t.TempDir()
	_, err := OpenExisting(t.Context(), locate(t, filepath.Join(dir, "typo.db")))
	expectError(t, err, "no such file")
	_, err = Open(t.Context(), locate(t, dir))
	expectError(t, err, "it is a folder")
	expect(t, filesIn(t, dir), nil)
}

func TestABackupIsWholeAndPrivateWhileOthersWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "status.db")
	must(t, os.WriteFile(path, nil, 0o666))
	db := mustOpen(t, locate(t, path))
	expect(t, modeOf(t, path), 0o600)
	var writing sync.WaitGroup
	writing.Go(func() {
		for n := range int64(40) {
			save(t, db, "g", dayOf(2*n, "a"), dayOf(2*n+1, "a"))
		}
	})
	defer writing.Wait()

	for range 5 {
		backup := filepath.Join(t.TempDir(), "it's a copy.db")
		must(t, db.Backup(t.Context(), backup))
		expect(t, modeOf(t, backup), 0o600)
		expectError(t, db.Backup(t.Context(), backup), "exists")
		expect(t, len(filesIn(t, filepath.Dir(backup))), 1)

		restored := mustOpen(t, locate(t, backup))
		state, err := restored.State(t.Context())
		must(t, err)
		var want []status.Day
		for n := range 2 * state.Revision {
			want = append(want, dayOf(n, "a"))
		}
		expect(t, load(t, restored, "g", 0), want)
	}
}
