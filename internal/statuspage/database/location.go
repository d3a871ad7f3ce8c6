package database

import (
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Location says where a database is. Its zero value is none. It prints no password.
type Location struct {
	path     string          // of a SQLite file
	postgres *pgx.ConnConfig // or else this
}

// ParseLocation reads the path of a SQLite file, or the URL of a PostgreSQL database. Its errors never repeat the text.
func ParseLocation(text string) (Location, error) {
	switch {
	case text == "":
		return Location{}, nil
	case strings.HasPrefix(text, "postgres://"), strings.HasPrefix(text, "postgresql://"):
		return parseURL(text)
	case !filepath.IsAbs(text) && strings.ContainsAny(text, `:="'~`):
		// As a path, a URL with a slip would name a new file after its password.
		return Location{}, errors.New("neither a plain path nor a postgres:// URL; write one such as /var/lib/cluster-health/status.db " +
			"or postgres://user:password@host/name, with no quotes")
	}
	path, err := filepath.Abs(text)
	return Location{path: path}, err
}

func parseURL(text string) (Location, error) {
	if !isUnambiguousURL(text) {
		return Location{}, errors.New("not a valid URL; write postgres://user:password@host/name, and percent-encode any of @ / ? # % in the password")
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		return Location{}, errors.New("PostgreSQL's driver refuses the URL; check its port, its parameters such as sslmode, and the files that they name")
	}
	return Location{postgres: config}, nil
}

// isUnambiguousURL reports whether a text is a URL in which the password can end at only one place.
// A parser may take an @, /, ? or # in a password for its end, and the rest would be printed as a name.
func isUnambiguousURL(text string) bool {
	address, err := url.Parse(text)
	if err != nil {
		return false
	}
	afterHost := address.EscapedPath() + address.RawQuery
	hasStrayParameter := strings.Contains(address.Host+address.Path, "=") // as with & for ?, which makes a password a part of the name
	return !hasStrayParameter && !strings.Contains(afterHost, "@") && strings.Count(text, "@") <= 1 && !strings.Contains(text, "#")
}

// IsSet reports whether there is a database.
func (l Location) IsSet() bool { return l != Location{} }

func (l Location) String() string {
	if l.postgres != nil {
		return "the PostgreSQL database " + l.postgres.Database + " on " + l.postgres.Host
	}
	return l.path
}
