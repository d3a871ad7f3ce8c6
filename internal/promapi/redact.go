package promapi

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	// shortestValueSecret is the length from which the value of a header or parameter counts as a secret.
	// Hiding a shorter one, such as the tenant 0 or 42, would blot out every status and address.
	shortestValueSecret = 4
	// shortestUserSecret is the length from which a user name counts as a secret.
	// Some stores take a token as the user name, beside a dummy password.
	shortestUserSecret = 12
	// pieceRunes is the length of the pieces into which a long secret is split.
	// That keeps each pattern small, and also finds a token that is repeated only in part.
	pieceRunes = 64
)

// redactor finds our credentials in the forms in which a store or proxy might repeat them.
type redactor []*regexp.Regexp

// redactorCache keeps the redactor of the latest secrets, because that of a long token is costly to compile.
type redactorCache struct {
	mu       sync.Mutex
	secrets  []string
	redactor redactor
}

func (c *redactorCache) get(secrets []string) redactor {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(secrets, c.secrets) {
		c.secrets = secrets
		c.redactor = newRedactor(secrets)
	}
	return c.redactor
}

// secretsIn returns, sorted, the logins in the URLs and the value of every header and parameter, since any may hold an API key.
func secretsIn(headers http.Header, params url.Values, urls ...*url.URL) (secrets []string) {
	for _, u := range urls {
		if u != nil {
			password, _ := u.User.Password()
			secrets = append(secrets, loginSecrets(u.User.Username(), password)...)
		}
	}
	for name := range headers {
		secrets = append(secrets, headerSecrets(name, headers.Get(name))...)
	}
	for _, values := range params {
		for _, value := range values {
			secrets = append(secrets, paramSecrets(value)...)
		}
	}
	slices.Sort(secrets)
	return secrets
}

func newRedactor(secrets []string) (r redactor) {
	for _, secret := range splitLong(secrets) {
		for _, pattern := range append(base64Forms(secret), escapedForms(secret)) {
			compiled := regexp.MustCompile(pattern)
			compiled.Longest()
			r = append(r, compiled)
		}
	}
	return r
}

// splitLong splits each long secret into overlapping pieces, and keeps the short ones whole.
func splitLong(secrets []string) (all []string) {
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
	isUserAlone := user != "" && password == ""
	if isUserAlone || len(user) >= shortestUserSecret {
		secrets = append(secrets, user)
	}
	if secrets != nil {
		secrets = append(secrets, user+":"+password)
	}
	return secrets
}

// headerSecrets returns a header's value, and the parts of it that a server may repeat by themselves, such as a cookie.
func headerSecrets(name, value string) []string {
	secrets := []string{value}
	if _, credential, hasScheme := strings.Cut(value, " "); hasScheme {
		secrets = append(secrets, strings.TrimSpace(credential))
	}
	request := http.Request{Header: http.Header{"Authorization": {value}, name: {value}}}
	for _, cookie := range request.Cookies() {
		secrets = append(secrets, cookie.Value)
	}
	user, password, _ := request.BasicAuth()
	return append(slices.DeleteFunc(secrets, isTooShort), loginSecrets(user, password)...)
}

var labelValue = regexp.MustCompile(`[=~]\s*(?:"([^"]*)|'([^']*)|([^~"']+))`)

// paramSecrets returns a parameter's value, and the label values in it. A store prints team=a or {team='a'} in a form of its own.
func paramSecrets(value string) []string {
	secrets := []string{value}
	for _, match := range labelValue.FindAllStringSubmatch(value, -1) {
		secrets = append(secrets, match[1:]...)
	}
	return slices.DeleteFunc(secrets, isTooShort)
}

func isTooShort(value string) bool { return len(value) < shortestValueSecret }

// escapedForms returns a pattern that finds a secret even if its punctuation is escaped for a URL, HTML, JSON or Go.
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

// base64Forms returns patterns that find a secret in base64. Inside a longer text, the secret
// may start at any byte of a group of three, and each start encodes differently.
func base64Forms(secret string) (forms []string) {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
			// Leave out the characters at either end, which depend on the neighbouring bytes too.
			first := (8*before + 5) / 6
			end := 8 * (before + len(secret)) / 6
			if end-first >= 4 {
				forms = append(forms, regexp.QuoteMeta(encoded[first:end])+"(?:"+regexp.QuoteMeta(encoded[end:])+")?")
			}
		}
	}
	return forms
}

// excerpt returns text from the store as one short line for the log, with each secret replaced by ***.
func (r redactor) excerpt(text string) string {
	// Mark every match before replacing any, since replacing one secret could break up another that overlaps it.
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
