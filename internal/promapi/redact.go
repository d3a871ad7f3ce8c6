package promapi

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	// shortestHeaderSecret spares a tenant such as 0 or 42, which would blot out every status and address.
	shortestHeaderSecret = 4
	// shortestUserSecret tells a token in the user's place, beside a dummy password, from a user's name.
	shortestUserSecret = 12
	// pieceRunes keeps a pattern small. It also finds a long token that is repeated only in part.
	pieceRunes = 64
)

// redactor finds our credentials in the forms in which a store or proxy might repeat them.
type redactor []*regexp.Regexp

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
	var r redactor
	for _, secret := range pieces(secrets) {
		for _, pattern := range append(base64Forms(secret), escapedForms(secret)) {
			compiled := regexp.MustCompile(pattern)
			compiled.Longest()
			r = append(r, compiled)
		}
	}
	return r
}

// pieces splits each long secret into overlapping parts of one length.
func pieces(secrets []string) (all []string) {
	for _, secret := range secrets {
		runes := []rune(secret)
		if len(runes) <= pieceRunes {
			all = append(all, secret)
			continue
		}
		for end := pieceRunes; end < len(runes)+pieceRunes/2; end += pieceRunes / 2 {
			last := min(end, len(runes))
			all = append(all, string(runes[last-pieceRunes:last]))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func loginSecrets(user, password string) (secrets []string) {
	if password != "" {
		secrets = append(secrets, password)
	}
	if password == "" && user != "" || len(user) >= shortestUserSecret {
		secrets = append(secrets, user)
	}
	if secrets != nil {
		secrets = append(secrets, user+":"+password)
	}
	return secrets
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

// escapedForms is a pattern in which each character but a letter or digit may be escaped for a URL, HTML, JSON or Go.
func escapedForms(secret string) string {
	const escape = `(?:%[[:xdigit:]]{2}){1,4}|&#?\w+;|(?:\\+u[[:xdigit:]]{4}){1,2}|(?:\\+x[[:xdigit:]]{2}){1,4}|\\+.|\+`
	var pattern strings.Builder
	for _, r := range secret {
		if r < unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit) {
			pattern.WriteRune(r)
		} else {
			pattern.WriteString("(?:" + escape + "|" + regexp.QuoteMeta(string(r)) + ")")
		}
	}
	return pattern.String()
}

// base64Forms are patterns that find a secret also inside a longer encoded text, where it may start at any byte of a group of three.
func base64Forms(secret string) (forms []string) {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
			// The characters at either end have bits of the neighbours in them.
			first, end := (8*before+5)/6, 8*(before+len(secret))/6
			if end-first >= 4 {
				forms = append(forms, regexp.QuoteMeta(encoded[first:end])+"(?:"+regexp.QuoteMeta(encoded[end:])+")?")
			}
		}
	}
	return forms
}

// excerpt makes the store's own text fit for a log.
func (r redactor) excerpt(text string) string {
	// Marked first and replaced later, since replacing one secret could break up another that overlaps it.
	hidden := make([]bool, len(text))
	for _, pattern := range r {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			for i := match[0]; i < match[1]; i++ {
				hidden[i] = true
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
