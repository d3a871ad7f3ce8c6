package safetext

import (
	"regexp"
	"strings"
)

// secretName matches the name of a parameter that says that it is a secret, and secretParam the start of one in a URL, such as ?api_key=.
const (
	secretName  = `[a-z0-9_.-]*(?:token|key|secret|pa?s*w(?:or)?d|pass|sig|signature|auth|jwt|credentials?)`
	secretParam = `[?&;#]` + secretName + `=`
)

// notALogin matches the start of what only has the shape of a login: an image with its digest, or a person's address.
const notALogin = `[^@]*@sha[0-9]+:|(?:mailto|sips?|xmpp):[^:@]+@`

// StripPattern matches the whole of any text. Replacing it with StripTemplate leaves a URL without its login and its
// secret parameters, and without any parameters between two of those. It has no quote or backslash, so it fits into a query.
const (
	StripPattern  = `(?is)(?:(.*?://)[^/?#]*@|(` + notALogin + `)|[a-z0-9_.%~+-]+:[^/]+@)?(.*?)(?:` + secretParam + `[^&]*(.*?))*`
	StripTemplate = `$1$2$3$4`
)

// Mask stands in the place of a secret.
const Mask = "***"

var (
	word = regexp.MustCompile(`[^\s"]+`)
	// loginInURL also finds a password with an unescaped /, ? or #, which it tells from a port by what is not a digit.
	loginInURL = regexp.MustCompile(`(://)(?:[^/?#@:\[]*:\d*[^\d/?#@][^@]*@(?:[^/?#]*@)?|[^/?#]+@)`)
	// spacedLogin finds a password with a space or a quote in it, which would end a word.
	spacedLogin = regexp.MustCompile(`(://)[^/?#@:\[\s"]*:\d*\pL[^/@\s"]*[ "][^/@]*@`)
	// bareLogin finds user:password@ in an address with no scheme, which may follow another label.
	bareLogin = regexp.MustCompile(`(?i)(^|[/(])[a-z0-9_.%~+-]+:[^/]+@`)
	lookalike = regexp.MustCompile(`(?i)^(?:` + notALogin + `)`)
	// secretValue also finds a part of a connection string, as in host=db password=abc.
	secretValue = regexp.MustCompile(`(?i)(` + secretParam + `|(?:^|[\s"])(?:password|passwd|pwd|token|secret)=)[^&\s"]+`)
	// These find the same in a URL that is percent-encoded inside another, as a prober's target is.
	encodedLogin = regexp.MustCompile(`(?i)(%3A%2F%2F)(?:[^%&\s"]|%2[^F3]|%3[^F]|%[^23])+%40`)
	encodedValue = regexp.MustCompile(`(?i)(%(?:3F|26)` + secretName + `%3D)(?:[^%&\s"]|%2[^6]|%[^2])+`)
)

// MaskSecrets replaces the login and the secret parameters of each URL in a text with Mask.
// A row's name is often a probed URL, and may turn up in any message. Masking twice changes nothing more.
func MaskSecrets(text string) string {
	// Every name of every result comes here, so the patterns run only where they could match.
	if strings.Contains(text, "@") {
		text = spacedLogin.ReplaceAllString(text, "${1}"+Mask+"@")
		text = word.ReplaceAllStringFunc(text, maskLogin)
	}
	if strings.Contains(text, "=") {
		text = secretValue.ReplaceAllString(text, "${1}"+Mask)
	}
	if strings.Contains(text, "%3") {
		text = encodedLogin.ReplaceAllString(text, "${1}"+Mask+"%40")
		text = encodedValue.ReplaceAllString(text, "${1}"+Mask)
	}
	return text
}

func maskLogin(text string) string {
	// After a scheme, user:password@ is a part of the path.
	before, _, _ := strings.Cut(text, "://")
	rest := text[len(before):]
	if !lookalike.MatchString(before) {
		before = bareLogin.ReplaceAllString(before, "${1}"+Mask+"@")
	}
	return before + loginInURL.ReplaceAllString(rest, "${1}"+Mask+"@")
}

// HasSecret reports whether MaskSecrets would change a text.
func HasSecret(text string) bool { return MaskSecrets(text) != text }

var wholeURL = regexp.MustCompile(`^(?:` + StripPattern + `)$`)

// StripSecrets does to a name what a store does with StripPattern and StripTemplate.
func StripSecrets(name string) string { return wholeURL.ReplaceAllString(name, StripTemplate) }
