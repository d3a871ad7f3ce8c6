package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// WithMail returns the settings that turn mail on, for a page with a database.
func WithMail(smtpURL string) []string {
	return []string{"SMTP_URL=" + smtpURL, "MAIL_FROM=Example status <status@example.com>", "PAGE_URL=" + PageOrigin}
}

// UnusedMailServer is for a service that sends no mail.
const UnusedMailServer = "smtp://127.0.0.2:1"

// ImportSubscribers gives a database some made-up ones.
func ImportSubscribers(t testing.TB, database string, count int) {
	t.Helper()
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "customer%d@example.com\n", i)
	}
	got := Run(t, []string{"DATABASE=" + database}, PlainProgram, "subscribers", "import", TempFile(t, list.String()))
	ExpectText(t, got.Stdout+got.Stderr, fmt.Sprint("Imported ", count))
}
