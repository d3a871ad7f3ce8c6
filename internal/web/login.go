package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// TokenFunc returns the token that a request must carry. It is called for each request, so that the token can rotate.
type TokenFunc func() (string, error)

// RequireToken lets through only the requests that carry the token, as a bearer token or as the password of basic auth.
// While the token cannot be read, nobody gets in, and onError is told why.
func RequireToken(token TokenFunc, onError func(error), next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := token()
		if err != nil {
			onError(err)
		}
		// Compare hashes, so that not even the token's length shows in the time taken.
		want := sha256.Sum256([]byte(text))
		got := sha256.Sum256([]byte(givenToken(r)))
		if err != nil || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
			w.Header()["Www-Authenticate"] = []string{`Basic realm="cluster-health", charset="UTF-8"`, `Bearer realm="cluster-health"`}
			JSONError(w, http.StatusUnauthorized, "give the admin token, as a bearer token or as the password")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func givenToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}
