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
// name says which token it is. A browser keeps one login for each.
func RequireToken(name string, token TokenFunc, onError func(error), next http.Handler) http.Handler {
	realm := `realm="cluster-health ` + name + `"`
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := token()
		if err != nil {
			onError(err)
		}
		// Compare hashes, so that not even the token's length shows in the time taken.
		want := sha256.Sum256([]byte(text))
		got := sha256.Sum256([]byte(givenToken(r)))
		if err != nil || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
			w.Header()["Www-Authenticate"] = []string{"Basic " + realm + `, charset="UTF-8"`, "Bearer " + realm}
			JSONError(w, http.StatusUnauthorized, "give the "+name+" token, as a bearer token or as the password")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// SameSite refuses a request that could change something, if another site has made it. A browser sends its login along with those too.
func SameSite(next http.Handler, refuse func(http.ResponseWriter)) http.Handler {
	guard := http.NewCrossOriginProtection()
	guard.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { refuse(w) }))
	return guard.Handler(next)
}

func givenToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}
