package promapi

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// redactor holds the forms in which a store or proxy might repeat our credentials.
type redactor []string

func newRedactor(user *url.Userinfo) redactor {
	password, _ := user.Password()
	secret := password
	if secret == "" {
		secret = user.Username() // a token, as some hosted stores take it
	}
	if secret == "" {
		return nil
	}
	quoted := strconv.Quote(secret)
	return redactor{
		base64.RawStdEncoding.EncodeToString([]byte(user.Username() + ":" + password)),
		url.User(secret).String(),
		url.QueryEscape(secret),
		quoted[1 : len(quoted)-1],
		secret,
	}
}

// excerpt makes the store's own text fit for a log.
func (r redactor) excerpt(text string) string {
	for _, secret := range r {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return safetext.Excerpt(text)
}
