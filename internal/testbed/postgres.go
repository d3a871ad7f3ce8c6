package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// PostgresPassword is that of the server's one user.
const PostgresPassword = "s3cret-of-the-database"

// Postgres is a server of Debian's PostgreSQL, with its data in a temporary folder.
type Postgres struct {
	*Process
	URL string

	programs, dir, host, port string
	user                      *syscall.SysProcAttr
}

// StartPostgres makes a database and serves it on loopback. The caller must Remove it.
func StartPostgres(ctx context.Context) (*Postgres, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if found == nil {
		return nil, errors.New("PostgreSQL is missing; run .ci/install-tools, or install Debian's package postgresql")
	}
	// No other socket here uses this loopback address, so none takes the port before the server does.
	listener, err := net.Listen("tcp", "127.0.0.3:0")
	if err != nil {
		return nil, err
	}
	_ = listener.Close()
	p := &Postgres{programs: found[len(found)-1], user: childAttributes()}
	p.host, p.port, _ = net.SplitHostPort(listener.Addr().String())
	p.URL = fmt.Sprintf("postgres://page:%s@%s/postgres?sslmode=disable", PostgresPassword, listener.Addr())
	p.dir, err = os.MkdirTemp("", "cluster-health-postgres-")
	if err != nil {
		return nil, err
	}
	err = p.initialize()
	if err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) initialize() error {
	passwordFile := filepath.Join(p.dir, "password")
	err := os.WriteFile(passwordFile, []byte(PostgresPassword), 0o644)
	if err == nil && os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		const nobody = 65534
		p.user.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		err = os.Chown(p.dir, nobody, nobody)
	}
	if err != nil {
		return err
	}
	initdb, err := start(p.user, filepath.Join(p.programs, "initdb"), nil,
		"--no-sync", "--encoding=UTF8", "--username=page", "--auth=scram-sha-256", "--pwfile="+passwordFile, filepath.Join(p.dir, "data"))
	if err != nil {
		return err
	}
	<-initdb.Exited()
	if initdb.exitErr != nil {
		return fmt.Errorf("initdb: %w; it printed:\n%s", initdb.exitErr, initdb.Output())
	}
	return nil
}

// Start serves the database again, at the same address, after a Stop.
func (p *Postgres) Start(ctx context.Context) (err error) {
	p.Process, err = start(p.user, filepath.Join(p.programs, "postgres"), nil, "-D", filepath.Join(p.dir, "data"), "-h", p.host, "-p", p.port, "-k", "")
	if err != nil {
		return err
	}
	_, err = p.Await(ctx, "ready to accept connections")
	return err
}

// Remove stops the server, and deletes its data.
func (p *Postgres) Remove() {
	if p.Process != nil {
		_ = p.Stop(syscall.SIGQUIT) // which also ends its children
	}
	os.RemoveAll(p.dir)
}
