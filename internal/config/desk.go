package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/cluster-health/cluster-health/internal/secretfile"
)

const (
	deskVariable = "DESK_TOKEN_FILE"
	minDeskToken = 16
)

// Desk holds the settings of the desk.
type Desk struct{ tokenFile, adminTokenFile string }

// Token reads the desk's token. That must not be the admin token too, since whoever may only read could then post.
func (d Desk) Token() (string, error) {
	token, err := secretfile.Token(deskVariable, d.tokenFile)
	if err != nil {
		return "", err
	}
	const remedy = "; write a new one into the file, such as with: openssl rand -hex 16"
	if utf8.RuneCountInString(token) < minDeskToken {
		return "", fmt.Errorf("%s: the token has under %d characters%s", deskVariable, minDeskToken, remedy)
	}
	admin, _ := secretfile.Token("ADMIN_TOKEN_FILE", d.adminTokenFile) // With none, it is not the same.
	if token == admin {
		return "", errors.New(deskVariable + ": the token is that of ADMIN_TOKEN_FILE, which only reads" + remedy)
	}
	return token, nil
}

// loadDesk returns the settings of the desk, or nil if it is off.
func loadDesk(s settings, variables map[string]string, found *findings) *Desk {
	if s.DeskTokenFile == "" {
		return nil
	}
	requireFor(deskVariable, "the desk", s, variables, found, "ADMIN_LISTEN")
	desk := &Desk{tokenFile: s.DeskTokenFile, adminTokenFile: s.AdminTokenFile}
	_, err := desk.Token()
	found.add(err)
	return desk
}

// DeskClient holds the settings of the notice command.
type DeskClient struct {
	URL   *url.URL // of the admin port
	Token string
}

// LoadDeskClient is Load for the notice command.
func LoadDeskClient(environ []string) (DeskClient, error) {
	variables := toVariables(environ)
	var found findings
	address, ok := parseHTTPURL(variables["ADMIN_URL"])
	if !ok || address.User != nil || address.RawQuery != "" {
		found.fault("ADMIN_URL", errors.New("not set to the address of the admin port; give one such as http://127.0.0.1:9090, with no login"))
	} else {
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), "/admin") // The desk's own address will do too.
	}
	token, err := secretfile.Token(deskVariable, variables[deskVariable])
	if variables[deskVariable] == "" {
		found.fault(deskVariable, errors.New("not set; give the path of a file with the desk's token"))
	} else {
		found.add(err)
	}
	return DeskClient{URL: address, Token: token}, found.err()
}
