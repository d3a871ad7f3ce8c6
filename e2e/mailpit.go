//go:build system

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// Mailpit is a real SMTP server, which keeps what it gets.
type Mailpit struct {
	*testbed.Process
	Address string // for SMTP
	t       testing.TB
	api     string
}

func StartMailpit(t testing.TB, args ...string) Mailpit {
	t.Helper()
	m := Mailpit{Address: FreeAddress(t), t: t, api: FreeAddress(t)}
	m.Process = StartProgram(t, FromConda(t, "mailpit", "mailpit"), "", append(args, "--smtp="+m.Address, "--listen="+m.api, "--max=0", "--quiet",
		"--disable-version-check", "--smtp-disable-rdns", "--database="+filepath.Join(t.TempDir(), "mail.db"))...)
	awaitListening(t, "mailpit", m.Address)
	awaitListening(t, "mailpit", m.api)
	return m
}

func (m Mailpit) get(path string, into any) {
	m.t.Helper()
	Must(m.t, json.Unmarshal(Request(m.t, http.MethodGet, "http://"+m.api+"/api/v1/"+path, "Origin", "http://"+m.api).Body, into))
}

func (m Mailpit) Count() int {
	var list struct{ Total int }
	m.get("messages?limit=1", &list)
	return list.Total
}

// Mail is one as Mailpit has parsed it. Only Read gives its parts and headers.
type Mail struct {
	ID, MessageID, Subject, Snippet string
	To, Bcc                         []struct{ Address string }
	Text, HTML                      string
	Header                          http.Header
}

// Await returns the mails, newest first, once there are some.
func (m Mailpit) Await(count int) []Mail {
	m.t.Helper()
	Eventually(m.t, fmt.Sprint(count, " mails"), func() bool { return m.Count() >= count })
	var list struct{ Messages []Mail }
	m.get("messages?limit=100000", &list)
	return list.Messages
}

func (m Mailpit) Read(mail Mail) Mail {
	m.get("message/"+mail.ID, &mail)
	m.get("message/"+mail.ID+"/headers", &mail.Header)
	return mail
}
