package safetext

import (
	"regexp"
	"strings"
)

// secretParam matches the start of a URL's parameter whose name says that it is a secret, such as ?api_key=.
const secretParam = `[?&;#][a-z0-9_.-]*(?:token|key|secret|pa?s*w(?:or)?d|pass|sig|signature|auth|jwt|credentials?)=`

// StripPattern matches the whole of any text. Replacing it with StripTemplate leaves a URL without its login and its
// secret parameters, and without any parameters between two of those. It has no quote or backslash, so it fits into a query.
const (
	StripPattern  = `(?is)(?:(.*?://)[^/?#]*@|[a-z0-9_.%~+-]+:[^/]+@)?(.*?)(?:` + secretParam + `[^&]*(.*?))*`
	StripTemplate = `$1$2$3`
)

var (
	loginInURL  = regexp.MustCompile(`(?i)(://)[^/?#\s"]+@|(^|")[a-z0-9_.%~+-]+:[^/\s"]+@`)
	secretInURL = regexp.MustCompile(`(?i)(` + secretParam + `)[^&\s"]+`)
)

// MaskSecrets replaces the login and the secret parameters of each URL in a text with ***.
// A row's name is often a probed URL, and may turn up in any message.
func MaskSecrets(text string) string {
	if !strings.ContainsAny(text, "@=") {
		return text
	}
	return secretInURL.ReplaceAllString(loginInURL.ReplaceAllString(text, "$1$2***@"), "$1***")
}

var wholeURL = regexp.MustCompile(`^(?:` + StripPattern + `)$`)

// StripSecrets does to a name what a store does with StripPattern and StripTemplate.
func StripSecrets(name string) string { return wholeURL.ReplaceAllString(name, StripTemplate) }
