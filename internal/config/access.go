package config

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/cluster-health/cluster-health/internal/promapi"
)

// loadAccess checks the settings for a secured store. It tries the files too, so that a wrong path is found at start.
func loadAccess(s settings, found *findings) promapi.Access {
	access := promapi.Access{
		Headers:   http.Header(s.Headers),
		Params:    url.Values(s.Params),
		TokenFile: s.TokenFile,
		CAFile:    s.CAFile,
		CertFile:  s.CertFile,
		KeyFile:   s.KeyFile,
	}
	var logins []string
	if s.MetricsURL.url != nil && s.MetricsURL.url.User != nil {
		logins = append(logins, "METRICS_URL")
	}
	if s.TokenFile != "" {
		logins = append(logins, "METRICS_TOKEN_FILE")
	}
	if access.Headers["Authorization"] != nil {
		logins = append(logins, "METRICS_HEADERS")
	}
	if len(logins) > 1 {
		found.fault(strings.Join(logins, " and "), errors.New("each sets the Authorization header, which a request has once; keep the login in one of them"))
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		found.fault("METRICS_CERT_FILE and METRICS_KEY_FILE", errors.New("only one is set; set both, to the same path if one file holds both"))
	}
	isPlainHTTP := s.MetricsURL.url != nil && s.MetricsURL.url.Scheme == "http"
	if isPlainHTTP && (s.CAFile != "" || s.CertFile != "") {
		found.warn("METRICS_URL", "starts with http://, so METRICS_CA_FILE and METRICS_CERT_FILE do nothing for the store; write https://")
	}
	found.add(access.Check())
	return access
}

// checkProxies warns about a proxy variable that is not a URL, which net/http would silently ignore or misread.
// It is only a warning, since the variable may be meant for another program.
func checkProxies(variables map[string]string, found *findings) {
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"} {
		text := variables[name]
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.User == nil && strings.Contains(text, "@") {
			found.warn(name, "not a URL, so it will not work; write one such as http://proxy:3128 ("+escapeHint+")")
		}
	}
}

// headers is the JSON object in METRICS_HEADERS.
type headers http.Header

// UnmarshalText parses the headers. They may hold secrets, so its errors never repeat a value or an invalid name.
func (h *headers) UnmarshalText(text []byte) error {
	members, err := parseMembers(text, `{"X-Scope-OrgID": "team-a"}`)
	if err != nil {
		return err
	}
	all := http.Header{}
	for i, member := range members {
		name := http.CanonicalHeaderKey(member.key)
		value, isText := jsonText(member.value)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("key #%d is not a header name; write one such as X-Scope-OrgID, with no colon or space", i+1)
		case !isText:
			return notText("value of " + name)
		case !httpguts.ValidHeaderFieldValue(value), name == "Host" && !httpguts.ValidHostHeader(value):
			return fmt.Errorf("the value of %s has a line break or another character that it cannot have; remove that", name)
		case all[name] != nil:
			return fmt.Errorf("%s comes twice; keep one", name)
		case shapesRequest(name):
			return fmt.Errorf("%s belongs to the request itself; remove it", name)
		}
		all.Set(name, strings.TrimSpace(value))
	}
	*h = headers(all)
	return nil
}

// shapesRequest reports whether a header describes the request itself, so that setting it would break the query.
func shapesRequest(header string) bool {
	switch header {
	case "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Transfer-Encoding":
		return true
	}
	return false
}

// params is the JSON object in METRICS_PARAMS. A value is text, or a list of texts for a parameter that is repeated.
type params url.Values

// UnmarshalText parses the parameters. They may hold secrets, so its errors name a key only by its place.
func (p *params) UnmarshalText(text []byte) error {
	members, err := parseMembers(text, `{"extra_label": "team=a"}`)
	if err != nil {
		return err
	}
	all := url.Values{}
	for i, member := range members {
		name := member.key
		place := fmt.Sprintf("key #%d", i+1)
		items := []jsontext.Value{member.value}
		if member.value.Kind() == '[' {
			_ = json.Unmarshal(member.value, &items, jsontext.AllowInvalidUTF8(true)) // It is valid.
		}
		switch {
		case name == "" || strings.ContainsAny(name, "=&? "):
			return fmt.Errorf("%s is not the name of a parameter; write one such as extra_label, with no =, &, ? or space", place)
		case promapi.IsOwnParam(name):
			return fmt.Errorf("%s is set by the service itself; remove it", name)
		case all.Has(name):
			return fmt.Errorf(`%s repeats an earlier key; give that one a list, as in {"extra_label": ["team=a", "env=b"]}`, place)
		}
		for _, item := range items {
			value, isText := jsonText(item)
			if !isText {
				return notText("value of " + place)
			}
			all.Add(name, value)
		}
	}
	*p = params(all)
	return nil
}
