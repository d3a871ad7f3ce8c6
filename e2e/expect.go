package e2e

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func ExpectError(t testing.TB, got Response, status int, text string) {
	t.Helper()
	const fixstr = 0xa0
	want := append([]byte{fixstr | byte(len(text))}, text...)
	if got.Status != status || string(got.Body) != string(want) {
		t.Errorf("got %d %q, want %d %q", got.Status, got.Body, status, want)
	}
	ExpectHeaders(t, got, "Content-Type", "application/msgpack", "Cache-Control", "no-store", "Access-Control-Allow-Origin", PageOrigin, "ETag", "")
}

func ExpectHeaders(t testing.TB, got Response, namesAndValues ...string) {
	t.Helper()
	for i := 0; i < len(namesAndValues); i += 2 {
		name := namesAndValues[i]
		want := namesAndValues[i+1]
		if value := strings.Join(got.Header.Values(name), ", "); value != want {
			t.Errorf("%s of the %d is %q, want %q", name, got.Status, value, want)
		}
	}
}

func ExpectText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// ExpectNoSecret looks for each secret as it is, and in base64.
func ExpectNoSecret(t testing.TB, got string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(got, secret) || strings.Contains(got, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("the secret %q is in:\n%s", secret, got)
		}
	}
}

func ExpectEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func Patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}
