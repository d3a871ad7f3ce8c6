package promapi

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// shortestHeaderSecret spares a tenant such as 0 or 42, which would blot out every status and address.
const shortestHeaderSecret = 4

// redactor holds the forms in which a store or proxy might repeat our credentials.
type redactor []string

// newRedactor takes every header's value for a secret, since any of them may be an API key.
func newRedactor(headers http.Header, urls ...*url.URL) redactor {
	var secrets []string
	for _, u := range urls {
		if u != nil {
			password, _ := u.User.Password()
			secrets = append(secrets, loginSecrets(u.User.Username(), password)...)
		}
	}
	for name := range headers {
		secrets = append(secrets, headerSecrets(name, headers.Get(name))...)
	}
	var forms redactor
	for _, secret := range secrets {
		forms = append(append(forms, escapedForms(secret)...), base64Forms(secret)...)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func loginSecrets(user, password string) []string {
	switch {
	case password != "":
		return []string{password, user + ":" + password}
	case user != "":
		return []string{user, user + ":"} // a token, as some hosted stores take it
	}
	return nil
}

// headerSecrets includes the parts of a value that a server takes out and may name alone.
func headerSecrets(name, value string) []string {
	secrets := []string{value}
	if _, credential, hasScheme := strings.Cut(value, " "); hasScheme {
		secrets = append(secrets, strings.TrimSpace(credential))
	}
	request := http.Request{Header: http.Header{"Authorization": {value}, name: {value}}}
	for _, cookie := range request.Cookies() {
		secrets = append(secrets, cookie.Value)
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestHeaderSecret })
	user, password, _ := request.BasicAuth()
	return append(secrets, loginSecrets(user, password)...)
}

func escapedForms(secret string) []string {
	inGo := strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret) // a string always encodes
	return []string{
		secret, url.User(secret).String(), url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`),
		inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]),
	}
}

// base64Forms finds a secret also inside a longer encoded text, where it may start at any byte of a group of three.
func base64Forms(secret string) (forms []string) {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
			// The characters at either end have bits of the neighbours in them.
			first, end := (8*before+5)/6, 8*(before+len(secret))/6
			if end-first >= 4 {
				forms = append(forms, encoded[first:end], encoded[first:])
			}
		}
	}
	return forms
}

// excerpt makes the store's own text fit for a log.
func (r redactor) excerpt(text string) string {
	// Marked first and replaced later, since replacing one secret could break up another that overlaps it.
	hidden := make([]bool, len(text))
	for _, form := range r {
		for _, rest, found := strings.Cut(text, form); found; _, rest, found = strings.Cut(rest, form) {
			for i := range len(form) {
				hidden[len(text)-len(rest)-1-i] = true
			}
		}
	}
	var out strings.Builder
	for i, isHidden := range hidden {
		if !isHidden {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString("***")
		}
	}
	return safetext.Excerpt(out.String())
}
