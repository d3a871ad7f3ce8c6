package healthapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/page"
	"github.com/cluster-health/cluster-health/internal/secretfile"
)

// addRoutes demands the token in tokenFile, unless that is empty.
func (l *nodeLoop) addRoutes(mux *http.ServeMux, tokenFile string) {
	policy := page.SecurityPolicy()
	for path := range l.site.Renderers() {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", policy)
			if tokenFile != "" && !l.hasToken(r, tokenFile) {
				w.Header()["Www-Authenticate"] = []string{`Basic realm="cluster-health", charset="UTF-8"`, `Bearer realm="cluster-health"`}
				sendJSONError(w, http.StatusUnauthorized, "give the admin token, as a bearer token or as the password")
				return
			}
			l.send(w, r, path)
		})
	}
}

func (l *nodeLoop) send(w http.ResponseWriter, r *http.Request, path string) {
	edition := l.published.Load()
	if edition == nil {
		sendJSONError(w, http.StatusServiceUnavailable, "no poll has ended yet")
		return
	}
	answer, err := edition.answers[path]()
	if err != nil {
		l.log.Error("node view", "error", err)
		sendJSONError(w, http.StatusInternalServerError, "the view cannot be rendered")
		return
	}
	answer.send(w, r)
}

// hasToken reads the file each time, so that it can rotate. While it cannot be read, nobody gets in.
func (l *nodeLoop) hasToken(r *http.Request, tokenFile string) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	token, err := secretfile.Token("ADMIN_TOKEN_FILE", tokenFile)
	if err != nil {
		l.log.Error("node view", "error", err)
		return false
	}
	// Hashed, so that not even the token's length shows in the time taken.
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(given))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1
}
