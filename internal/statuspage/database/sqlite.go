package database

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	// applicationID marks a SQLite file as ours. It reads "chsp".
	applicationID = 0x63687370
	ownerOnly     = 0o600

	// The journal is SQLite's plain one, and not a WAL, so that one file is the whole database: to copy, to restore, and on a network volume.
	fileOptions = "mode=rw&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=secure_delete(on)&_pragma=temp_store(memory)"
)

var errForeign = errors.New("the file is no database of cluster-health, so nothing is written to it; give the path of one, or of a file that does not exist yet")

// openFile opens a file that is ours and is sound, or is empty.
func openFile(ctx context.Context, path string, mayCreate bool) (*sql.DB, error) {
	err := checkHeader(path, mayCreate)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: fileOptions}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // Go then hands it on fairly. SQLite would let a busy outbox keep the desk waiting.
	var verdict string
	err = db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = errDamaged
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	if mayCreate {
		_ = os.Chmod(path, ownerOnly) // A copy or a volume may have widened it. Only its owner can mend that.
	}
	return db, nil
}

// checkHeader looks at a file before SQLite does, since that may write to a database merely on opening and closing it.
func checkHeader(path string, mayCreate bool) error {
	flags := os.O_RDONLY
	if mayCreate {
		flags = os.O_RDWR | os.O_CREATE
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // Opening the file tells of any failure.
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return errors.New("it is a folder or a device; give the path of a file, such as one named status.db in that folder")
	}
	file, err := os.OpenFile(path, flags, ownerOnly)
	if err != nil {
		return fmt.Errorf("cannot open it (%w); check the path, and that this user may write to the file and its folder", errors.Unwrap(err))
	}
	defer file.Close()

	const idOffset = 68 // in SQLite's file format
	var header [idOffset + 4]byte
	_, err = io.ReadFull(file, header[:])
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case binary.BigEndian.Uint32(header[idOffset:]) != applicationID:
		return errForeign
	}
	return nil
}

// withRemedy says what to do about those errors of SQLite that an operator can mend.
func withRemedy(err error) error {
	failure, isOfSQLite := errors.AsType[*sqlite.Error](err)
	if !isOfSQLite {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return errDamaged
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		return fmt.Errorf("%w; check that its disk has room", err)
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; check that this user may write to the file and its folder", err)
	case codes.SQLITE_BUSY:
		return fmt.Errorf("%w; end the program that holds it", err)
	}
	return err
}

// Backup writes a consistent copy of a SQLite database to a new file, while others go on using it.
func (db *DB) Backup(ctx context.Context, path string) error {
	return db.withCopy(ctx, filepath.Dir(path), func(whole *os.File) error {
		_, err := os.Lstat(path)
		if err == nil {
			return fmt.Errorf("%s exists, and is left as it is; give the path of a new file", path)
		}
		return os.Rename(whole.Name(), path)
	})
}

// BackupTo is Backup for a pipe. It needs room for a copy beside the database meanwhile.
func (db *DB) BackupTo(ctx context.Context, w io.Writer) error {
	return db.withCopy(ctx, filepath.Dir(db.location.path), func(whole *os.File) error {
		_, err := io.Copy(w, whole)
		return err
	})
}

// withCopy calls use with a temporary copy in a folder, so that no part of a copy is ever taken for a backup.
func (db *DB) withCopy(ctx context.Context, folder string, use func(*os.File) error) error {
	if db.location.postgres != nil {
		return errors.New("backup copies only a SQLite file; for PostgreSQL, run pg_dump --table 'cluster_health_*'")
	}
	file, err := os.CreateTemp(folder, ".backup-*") // which is for its owner alone
	if err != nil {
		return fmt.Errorf("cannot write to the folder %s (%w); give one that exists, and that this user may write to", folder, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	defer file.Close()
	target, err := filepath.Abs(file.Name()) // or SQLite could take it for a URI
	if err != nil {
		return err
	}
	_, err = db.sql.ExecContext(ctx, `VACUUM INTO $1`, target)
	if err != nil {
		return fmt.Errorf("cannot copy the database to %s: %w", folder, withRemedy(err))
	}
	err = file.Sync()
	if err != nil {
		return err
	}
	return use(file)
}
